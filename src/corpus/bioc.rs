//! BioC, in XML and in JSON. Its annotations are not read.

use serde_json::{Map, Value};

use super::{Citation, Document, Reader, Record};
use crate::error::Result;
use crate::formats::Input;
use crate::formats::xml::{Element, Records};

/// The keys under which a passage may have its label, best first.
const LABELS: [&str; 2] = ["section_type", "type"];

/// The labels of the list of references, which is left out.
const REFERENCES: [&str; 2] = ["ref", "references"];

/// Builds a document from passages, each given as its label and its text. `about` looks up what is said of the article.
fn document(
    id: String,
    about: impl Fn(&str) -> Option<String>,
    passages: impl Iterator<Item = (Option<String>, String)>,
) -> Record {
    let first = |keys: &[&str]| keys.iter().filter_map(|key| about(key)).find(|value| !value.is_empty());
    let pmcid = first(&["pmcid", "article-id_pmc"]).and_then(|id| Citation::pmcid_in(&id));
    // PubTator gives a full text its PMC number without the prefix, where an abstract has its PMID.
    let id = pmcid.clone().filter(|pmcid| pmcid.strip_prefix("PMC") == Some(&id)).unwrap_or(id);
    let is_among = |label: &Option<String>, labels: [&str; 2]| {
        label.as_ref().is_some_and(|label| labels.contains(&&*label.to_lowercase()))
    };
    let mut passages = passages.filter(|(label, _)| !is_among(label, REFERENCES)).peekable();
    let title = passages.next_if(|(label, _)| is_among(label, ["title", "front"])).map(|(_, text)| text);
    let mut document = Document::new(id, 1, &title.unwrap_or_default());
    passages.for_each(|(label, text)| document.append(label.as_deref().unwrap_or(Document::TEXT), &text));
    let year = first(&["year"]).and_then(|year| Citation::year_in(&year));
    // In a passage, PubTator adds the date and the pages after a semicolon.
    let journal = first(&["journal"]).and_then(|journal| Some(journal.split(';').next()?.trim().to_owned()));
    document.citation =
        Some(Citation { year, journal, doi: first(&["article-id_doi", "doi"]), pmcid, ..Citation::default() });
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
        let passages = record.all("passage");
        let about = |key: &str| {
            let mut infons = [&record].into_iter().chain(passages.first().copied()).flat_map(|part| part.all("infon"));
            infons.find(|infon| infon.attribute("key") == key).map(Element::text)
        };
        Ok(Some(document(id, about, passages.iter().copied().map(passage))))
    }

    fn file_bytes(&self) -> u64 {
        self.0.input().file_bytes()
    }
}

/// Whether a key of BioC's JSON is read, given the number of objects around it.
pub(super) fn uses_key(key: &str, depth: usize) -> bool {
    match depth {
        1 => matches!(key, "id" | "passages" | "pmcid" | "journal"),
        _ => !matches!(key, "annotations" | "relations"),
    }
}

pub(super) fn from_json(id: String, record: &Map<String, Value>, passages: &[Value]) -> Record {
    let passage = |passage: &Value| {
        let label = LABELS.iter().find_map(|key| passage["infons"][key].as_str());
        let sentences =
            passage["sentences"].as_array().into_iter().flatten().filter_map(|sentence| sentence["text"].as_str());
        let text = passage["text"].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        (label.map(str::to_owned), text.unwrap_or_else(|| sentences.collect::<Vec<_>>().join(" ")))
    };
    let about = |key: &str| record.get(key).or(passages.first()?["infons"].get(key))?.as_str().map(str::to_owned);
    document(id, about, passages.iter().map(passage))
}
