//! Full texts in JATS, as PubMed Central publishes them.

use super::jats_front::{self, collapse};
use super::{Document, Reader, Record};
use crate::error::Result;
use crate::formats::Input;
use crate::formats::xml::{Element, Node, Records};

/// Elements whose text is no prose.
const LEFT_OUT: [&str; 9] = [
    "table",
    "tex-math",
    "disp-formula",
    "ref-list",
    "label",
    "object-id",
    "graphic",
    "supplementary-material",
    "permissions",
];
/// Each of these starts a section of the document, and ends the one before.
const BLOCKS: [&str; 6] = ["p", "title", "sec", "caption", "list-item", "term"];

pub(super) struct JatsReader(Records);

impl JatsReader {
    pub fn new(input: Input) -> Self {
        Self(Records::new(input, "article"))
    }
}

impl Reader for JatsReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        let Some(article) = self.0.next()? else { return Ok(None) };
        let citation = jats_front::citation(&article);
        let doc_id =
            jats_front::id(&article, &["pmc", "pmcid"]).map(|id| format!("PMC{}", id.trim_start_matches("PMC")));
        let doc_id = doc_id.or_else(|| jats_front::id(&article, &["pmid"])).or_else(|| citation.doi.clone());
        let doc_id = doc_id.unwrap_or_else(|| super::reader::stem(&self.0.input().path));
        let mut title = vec![String::new()];
        for part in ["article-title", "subtitle"]
            .map(|part| article.all(&format!("front/article-meta/title-group/{part}")))
            .concat()
        {
            gather(part, &mut title);
            title.push(String::new());
        }
        let mut document = Document::new(doc_id, 1, &collapse(&title.join(" ")));
        for element in article.all("front/article-meta/abstract") {
            add(&mut document, element, Document::ABSTRACT);
        }
        for node in article.all("body").into_iter().chain(article.all("floats-group")).flat_map(|body| &body.content) {
            if let Node::Element(element) = node {
                let title = element.texts("title").next().map(|title| collapse(&title));
                add(&mut document, element, title.as_deref().unwrap_or("body"));
            }
        }
        document.citation = Some(citation);
        Ok(Some(Record::Document(Box::new(document))))
    }

    fn file_bytes(&self) -> u64 {
        self.0.input().file_bytes()
    }
}

fn add(document: &mut Document, element: &Element, label: &str) {
    let mut blocks = vec![String::new()];
    gather(element, &mut blocks);
    blocks.iter().for_each(|block| document.append(label, &collapse(block)));
}

/// Whether the element points to the list of references, or is a superscript that does.
fn is_citation(element: &Element) -> bool {
    element.name == "xref" && element.attribute("ref-type") == "bibr"
        || element.name == "sup" && element.all("xref").into_iter().any(is_citation)
}

fn is_after_word(blocks: &[String]) -> bool {
    blocks.last().is_some_and(|block| block.ends_with(|c: char| c.is_alphanumeric() || c == '+'))
}

fn gather(element: &Element, blocks: &mut Vec<String>) {
    let is_block = BLOCKS.contains(&&*element.name);
    blocks.extend(is_block.then(String::new));
    for node in element.content.iter().filter(|_| !LEFT_OUT.contains(&&*element.name)) {
        match node {
            Node::Text(text) => blocks.last_mut().expect("there is a block").push_str(text),
            Node::Element(child) if child.name == "break" => blocks.push(String::new()),
            // A citation's number must become no part of the name before it, as it would in `IL-6` or in `vitamin B`.
            Node::Element(child) if is_citation(child) && is_after_word(blocks) => {
                blocks.last_mut().expect("there is a block").extend([
                    " [",
                    child.text().trim_matches(['[', ']', ' ']),
                    "]",
                ]);
            }
            Node::Element(child) if child.name == "xref" => {
                let space = is_after_word(blocks).then_some(' ');
                blocks.last_mut().expect("there is a block").extend(space);
                gather(child, blocks);
            }
            Node::Element(child) => gather(child, blocks),
        }
    }
    blocks.extend(is_block.then(String::new));
}
