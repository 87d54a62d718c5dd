//! Which columns of a table make a document, and how.

use std::borrow::Cow;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reference::{Reference, prose};
use super::{Citation, Document, Record};
use crate::error::Error;
use crate::formats::tabular::{Use, column, is_titled};

pub(super) const ONLY_TITLES: &str =
    "only titles are read: name the column of the text under `corpus.columns`, if there is one";

/// `documents` has these columns of text already, so a kept column with such a title fills that one.
const FILLED: [&str; 3] = ["journal", "doi", "pmcid"];

/// The usual titles of columns, the likeliest first. Those after the plain ones are from the exports of PubMed, Scopus,
/// Web of Science, Embase, Zotero and Rayyan.
const TITLES: [&str; 3] = ["title", "article_title", "document_title"];
const TEXTS: [&str; 6] = ["abstract", "text", "body", "content", "full_text", "abstract_note"];
const YEARS: [&str; 3] = ["year", "publication_year", "issued"];
const USUAL_FILLED: [&[&str]; 3] = [
    &["journal", "source_title", "publication_title", "journal_book", "container_title"],
    &["doi"],
    &["pmcid", "pmc_id"],
];
/// A database's own ids, which stand in for a missing PMID. Zotero and Rayyan call theirs `key`, but that title is too
/// common to count without one of their others.
const ACCESSIONS: [&str; 5] = ["eid", "UT (Unique WOS ID)", "pui", "embase_accession_id", "key"];
const BESIDE_KEY: [&str; 3] = ["item_type", "issn", "pubmed_id"];
const EMBASE_PMID: &str = "medline_pmid";
/// Zotero has the PMID in a note with this title.
const ZOTERO_NOTE: &str = "extra";
/// Web of Science's tab-delimited export has its tags for titles.
const WEB_OF_SCIENCE: [(&str, &str); 7] = [
    ("TI", "title"),
    ("AB", "abstract"),
    ("PY", "year"),
    ("SO", "journal"),
    ("DI", "doi"),
    ("PM", "pmid"),
    ("UT", "UT (Unique WOS ID)"),
];

/// Which columns of a table, or keys of a JSON object, make a document.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Columns {
    /// Default: doc_id, pmid, pubmed_id, id or record_id, or else an export's own id, or else the row's number.
    pub id: Option<String>,
    /// Default: title or article_title.
    pub title: Option<String>,
    /// The columns of text. Each becomes a section. Default: whichever of abstract, text, body, content and full_text
    /// are present.
    pub text: Vec<String>,
    /// Default: year or publication_year.
    pub year: Option<String>,
    /// Further columns to copy into `documents`, as text. They are null for a file that lacks them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keep: Vec<String>,
}

pub(super) struct Positions {
    pub id: Option<usize>,
    /// Where an export has the PMID among other text, and its own id.
    pmid_note: Option<usize>,
    accession: Option<usize>,
    title: Option<usize>,
    /// Each with the label of its section.
    text: Vec<(usize, String)>,
    year: Option<usize>,
    filled: [Option<usize>; FILLED.len()],
    added: Vec<Option<usize>>,
}

impl Columns {
    /// The usual titles of a column of ids, the likeliest first.
    pub const IDS: [&str; 5] = ["doc_id", "pmid", "pubmed_id", "id", "record_id"];

    /// Finds the columns in a header. Returns `None` if there is neither a title nor a text column.
    ///
    /// With `is_whole`, every column that the user named must be there too. That suits a table's header, but not the
    /// keys of one JSON object, which may lack some.
    pub(super) fn find(&self, header: &[String], is_whole: bool) -> Option<Positions> {
        if is_whole && self.named().any(|title| column(header, &[title]).is_none()) {
            return None;
        }
        let is_web_of_science = ["PT", "TI"].iter().all(|tag| header.iter().any(|title| title == tag));
        let spelt_out = |title: &String| {
            WEB_OF_SCIENCE.iter().find(|(tag, _)| tag == title).map_or(title.clone(), |(_, usual)| (*usual).to_owned())
        };
        let usual_header: Cow<[_]> =
            if is_web_of_science { header.iter().map(spelt_out).collect() } else { header.into() };
        let usual = |titles: &[&str]| column(&usual_header, titles);
        let find = |given: &Option<String>, titles: &[&str]| {
            given.as_ref().map_or_else(|| usual(titles), |title| column(header, &[title]))
        };
        let text: Vec<_> = match &self.text[..] {
            [] => TEXTS.iter().filter_map(|title| usual(&[title])).collect(),
            given => given.iter().filter_map(|title| column(header, &[title])).collect(),
        };
        let label = |at: usize| {
            if is_titled(&header[at], "abstract_note") {
                Document::ABSTRACT.into()
            } else {
                usual_header[at].to_lowercase()
            }
        };
        let accessions = &ACCESSIONS[..ACCESSIONS.len() - usize::from(usual(&BESIDE_KEY).is_none())];
        let accession = usual(accessions).filter(|_| self.id.is_none());
        let positions = Positions {
            id: find(&self.id, &Self::IDS),
            pmid_note: usual(&[EMBASE_PMID]).or(accession.and(usual(&[ZOTERO_NOTE]))).filter(|_| self.id.is_none()),
            accession,
            title: find(&self.title, &TITLES),
            text: text.into_iter().map(|at| (at, label(at))).collect(),
            year: find(&self.year, &YEARS),
            filled: USUAL_FILLED.map(usual),
            added: self.added().map(|title| exact_column(header, title)).collect(),
        };
        (positions.title.is_some() || !positions.text.is_empty()).then_some(positions)
    }

    /// Counts the columns of a row that could be used if it were the header. This is how the header is recognised.
    pub(super) fn known(&self, header: &[String]) -> usize {
        self.find(header, true).map_or(0, |found| {
            found.text.len() + [found.id.or(found.accession), found.title, found.year].iter().flatten().count()
        })
    }

    /// Whether [`Self::find`] may take a JSON key.
    pub(super) fn may_use(&self, key: &str) -> bool {
        let usual = [&Self::IDS[..], &TITLES, &TEXTS, &YEARS, &ACCESSIONS, &BESIDE_KEY, &[EMBASE_PMID, ZOTERO_NOTE]];
        let usual = usual.into_iter().chain(USUAL_FILLED).flatten().copied();
        usual.chain(self.named().chain(&self.keep).map(String::as_str)).any(|title| is_titled(key, title))
    }

    /// The kept columns that `documents` gains.
    pub fn added(&self) -> impl Iterator<Item = &String> {
        self.keep.iter().filter(|&kept| !FILLED.iter().any(|title| is_titled(kept, title)))
    }

    pub(super) fn named(&self) -> impl Iterator<Item = &String> {
        self.id.iter().chain(&self.title).chain(&self.text).chain(&self.year)
    }

    pub(super) fn not_found(&self, path: &Path, first_row: &[String]) -> Error {
        let named: Vec<_> = self.named().cloned().collect();
        let wanted = if named.is_empty() { "title, abstract or text".to_owned() } else { named.join(" and ") };
        let found: String = first_row.join(" | ").chars().take(200).collect();
        let found = if found.is_empty() { found } else { format!("; the first row is {found:?}") };
        Error::line(
            path,
            1,
            format_args!("no column is called {wanted}{found}. Name the right ones under `corpus.columns`"),
        )
    }
}

/// `dose (mg)` and `dose mg` count as one title, unless the header has both.
fn exact_column(header: &[String], title: &str) -> Option<usize> {
    header.iter().position(|cell| cell == title).or_else(|| column(header, &[title]))
}

/// A misspelt title would otherwise give nulls without a word.
pub(super) fn lacks_kept(title: &str) -> String {
    format!("it has no column `{title}`, which `corpus.columns.keep` names, so that is null for its documents")
}

impl Positions {
    /// The columns of the id, the title and the text.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.id.into_iter().chain(self.title).chain(self.text.iter().map(|(at, _)| *at))
    }

    pub fn use_of(&self, column: usize) -> Use {
        let others = [self.id, self.pmid_note, self.accession, self.year].into_iter().chain(self.filled);
        match () {
            _ if self.is_text(column) || self.title == Some(column) => Use::Prose,
            _ if others.chain(self.added.iter().copied()).any(|at| at == Some(column)) => Use::Values,
            _ => Use::Nothing,
        }
    }

    /// The kept columns that have no other use.
    pub fn only_kept(&self) -> impl Iterator<Item = usize> {
        self.added.iter().flatten().copied().filter(|&at| !self.used().any(|used| used == at))
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.text.iter().any(|(at, _)| *at == column)
    }

    /// Whether there is a column of text other than the title.
    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
    }

    /// Makes a document of one row. `number` counts the rows from 1.
    pub fn record(&self, row: &[String], number: u64) -> Record {
        let cell = |at: &Option<usize>| Some(row[(*at)?].clone()).filter(|cell| !cell.is_empty());
        let pmid =
            cell(&self.pmid_note).and_then(|note| Reference::pmid(&note).or_else(|| Reference::pmid_in_note(&note)));
        let id = cell(&self.id).filter(|id| !Document::is_missing(id)).or(pmid).or_else(|| cell(&self.accession));
        let has_ids = self.id.or(self.pmid_note).or(self.accession).is_some();
        let id = Document::id_of_row(has_ids.then(|| id.as_deref().unwrap_or_default()), number);
        let mut document = Document::new(id, 1, &prose(self.title.map_or("", |at| &row[at])));
        self.text.iter().for_each(|(at, label)| document.append(label, &prose(&row[*at])));
        let year = self.year.and_then(|at| Citation::year_in(&row[at]));
        let [journal, doi, pmcid] = self.filled.each_ref().map(cell);
        let doi = doi.map(|doi| Reference::doi_in(&doi).unwrap_or(doi));
        document.citation = Some(Citation { year, journal, doi, pmcid, ..Citation::default() });
        document.kept = self.added.iter().map(cell).collect();
        if document.text.is_empty() { Record::WITHOUT_TEXT } else { Record::Document(Box::new(document)) }
    }
}
