//! BioC, in XML and in JSON. Its annotations are not read.

use serde_json::Value;

use super::{Document, Reader, Record};
use crate::error::Result;
use crate::formats::Input;
use crate::formats::xml::{Element, Records};

/// The keys under which a passage may have its label, best first.
const LABELS: [&str; 2] = ["section_type", "type"];

/// Builds a document from passages, each given as its label and its text.
fn document(id: String, passages: impl IntoIterator<Item = (Option<String>, String)>) -> Record {
    let mut passages = passages.into_iter().peekable();
    let is_title = |label: &str| ["title", "front"].contains(&&*label.to_lowercase());
    let title = passages.next_if(|(label, _)| label.as_deref().is_some_and(is_title)).map(|(_, text)| text);
    let mut document = Document::new(id, 1, &title.unwrap_or_default());
    passages.for_each(|(label, text)| document.append(label.as_deref().unwrap_or(Document::TEXT), &text));
    Record::Document(Box::new(document))
}

pub(super) struct BiocReader(Records);

impl BiocReader {
    pub fn new(input: Input) -> Self {
        Self(Records::new(input, "document"))
    }
}

impl Reader for BiocReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        let Some(record) = self.0.next()? else { return Ok(None) };
        let id = record.texts("id").next().ok_or_else(|| self.0.error("a document has no id"))?;
        let passage = |passage: &Element| {
            let infons = passage.all("infon");
            let label = LABELS.iter().find_map(|key| infons.iter().find(|infon| infon.attribute("key") == *key));
            let text = passage.all("text").first().map(|text| text.text()).filter(|text| !text.is_empty());
            (
                label.map(|label| label.text()),
                text.unwrap_or_else(|| passage.texts("sentence/text").collect::<Vec<_>>().join(" ")),
            )
        };
        Ok(Some(document(id, record.all("passage").into_iter().map(passage))))
    }

    fn file_bytes(&self) -> u64 {
        self.0.input().file_bytes()
    }
}

pub(super) fn from_json(id: String, passages: &[Value]) -> Record {
    let passage = |passage: &Value| {
        let label = LABELS.iter().find_map(|key| passage["infons"][key].as_str());
        let sentences =
            passage["sentences"].as_array().into_iter().flatten().filter_map(|sentence| sentence["text"].as_str());
        let text = passage["text"].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        (label.map(str::to_owned), text.unwrap_or_else(|| sentences.collect::<Vec<_>>().join(" ")))
    };
    document(id, passages.iter().map(passage))
}
