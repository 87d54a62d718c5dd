//! One entry of a citation export, whichever database or reference manager wrote it.

use super::{Author, Citation, Document, Record};
use crate::formats::without_markup;

/// Scopus writes this in place of an abstract.
const NO_ABSTRACT: &str = "[No abstract available]";

pub(super) struct Reference {
    pub pmid: Option<String>,
    pub accession: Option<String>,
    pub title: String,
    pub summary: String,
    pub date: String,
    pub journal: Option<String>,
    pub doi: Option<String>,
    pub authors: Vec<String>,
    pub keywords: Vec<String>,
}

fn leading_digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

/// An exported title or abstract, as text to annotate.
pub(super) fn prose(text: &str) -> std::borrow::Cow<'_, str> {
    without_markup(if text == NO_ABSTRACT { "" } else { text })
}

impl Reference {
    /// A field that is a PMID. Embase may put a link straight after it.
    pub fn pmid(field: &str) -> Option<String> {
        let number = leading_digits(field);
        let rest = field[number.len()..].trim_start();
        ((1..10).contains(&number.len()) && (rest.is_empty() || rest.starts_with("http"))).then(|| number.to_owned())
    }

    /// Zotero writes `PMID: 123` in a note, and others only link to PubMed.
    pub fn pmid_in_note(note: &str) -> Option<String> {
        let starts = ["PMID:", "pubmed.ncbi.nlm.nih.gov/", "ncbi.nlm.nih.gov/pubmed/"];
        // A note may also cite another article: `Comment in: ... PMID: 456`.
        let of_line = |line: &str| {
            let line =
                line.trim().trim_start_matches("https://").trim_start_matches("http://").trim_start_matches("www.");
            Self::pmid(leading_digits(starts.iter().find_map(|start| line.strip_prefix(start))?.trim_start()))
        };
        note.lines().find_map(of_line)
    }

    /// Scopus's RIS has the record's id only in its link.
    pub fn scopus_id_in(link: &str) -> Option<String> {
        let rest = link.split_once("eid=2-s2.0-")?.1;
        Some(format!("2-s2.0-{}", leading_digits(rest)))
    }

    /// A DOI that is written bare, or as a link.
    pub fn doi_in(field: &str) -> Option<String> {
        let field = field.split_once("doi.org/").map_or(field, |(_, doi)| doi);
        let doi = field.trim_start_matches("doi:").trim_start_matches("DOI:").split_whitespace().next()?;
        (doi.starts_with("10.") && doi.contains('/')).then(|| doi.to_owned())
    }

    /// `number` counts the file's records from 1. A DOI is never the id, because a meeting's abstracts may share one.
    pub fn record(self, number: u64) -> Record {
        let id = Document::id_of_row(Some(&self.pmid.or(self.accession).unwrap_or_default()), number);
        let mut document = Document::new(id, 1, &prose(&self.title));
        document.append(Document::ABSTRACT, &prose(&self.summary));
        document.citation = Some(Citation {
            year: Citation::year_in(&self.date),
            journal: self.journal,
            doi: self.doi,
            authors: Some(self.authors.into_iter().map(|name| Author { name, ..Author::default() }).collect()),
            keywords: Some(self.keywords),
            ..Citation::default()
        });
        if document.text.is_empty() { Record::WITHOUT_TEXT } else { Record::Document(Box::new(document)) }
    }
}
