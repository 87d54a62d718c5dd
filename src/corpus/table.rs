//! Documents from the rows of a table.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Citation, Document, Reader, Record};
use crate::error::{Error, Result};
use crate::formats::tabular::{Table, column, is_titled};
use crate::progress;

pub(super) const NO_TEXT: &str = "no text";
pub(super) const ONLY_TITLES: &str =
    "only titles are read: name the column of the text under `corpus.columns`, if there is one";

/// `documents` has these columns of text already, so a kept column with such a title fills that one.
const FILLED: [&str; 3] = ["journal", "doi", "pmcid"];

/// Which columns of a table, or keys of a JSON object, make a document.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Columns {
    /// Default: doc_id, pmid, pubmed_id, id or record_id, or else the row's number.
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
    id: Option<usize>,
    title: Option<usize>,
    text: Vec<usize>,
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
        let find = |given: &Option<String>, usual: &[&str]| {
            given.as_ref().map_or_else(|| column(header, usual), |title| column(header, &[title]))
        };
        let usual = ["abstract", "text", "body", "content", "full_text"].map(str::to_owned);
        let text = if self.text.is_empty() { &usual[..] } else { &self.text };
        let positions = Positions {
            id: find(&self.id, &Self::IDS),
            title: find(&self.title, &["title", "article_title"]),
            text: text.iter().filter_map(|title| column(header, &[title])).collect(),
            year: find(&self.year, &["year", "publication_year"]),
            filled: FILLED.map(|title| column(&self.keep, &[title]).and_then(|_| column(header, &[title]))),
            added: self.added().map(|title| exact_column(header, title)).collect(),
        };
        (positions.title.is_some() || !positions.text.is_empty()).then_some(positions)
    }

    /// Counts the columns of a row that could be used if it were the header. This is how the header is recognised.
    pub(super) fn known(&self, header: &[String]) -> usize {
        self.find(header, true)
            .map_or(0, |found| found.text.len() + [found.id, found.title, found.year].iter().flatten().count())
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
        self.id.into_iter().chain(self.title).chain(self.text.iter().copied())
    }

    /// The kept columns that have no other use.
    pub fn only_kept(&self) -> impl Iterator<Item = usize> {
        self.added.iter().flatten().copied().filter(|&at| !self.used().any(|used| used == at))
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.text.contains(&column)
    }

    /// Whether there is a column of text other than the title.
    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
    }

    /// Makes a document of one row. `number` counts the rows from 1.
    pub fn record(&self, header: &[String], row: &[String], number: u64) -> Record {
        let id = Document::id_of_row(self.id.map(|at| row[at].as_str()), number);
        let mut document = Document::new(id, 1, self.title.map_or("", |at| &row[at]));
        self.text.iter().for_each(|&at| document.append(&header[at].to_lowercase(), &row[at]));
        let year = self.year.and_then(|at| Citation::year_in(&row[at]));
        let cell = |at: &Option<usize>| Some(row[(*at)?].clone()).filter(|cell| !cell.is_empty());
        let [journal, doi, pmcid] = self.filled.each_ref().map(cell);
        document.citation = Some(Citation { year, journal, doi, pmcid, ..Citation::default() });
        document.kept = self.added.iter().map(cell).collect();
        if document.text.is_empty() { Record::Skipped(NO_TEXT) } else { Record::Document(Box::new(document)) }
    }
}

pub(super) struct TableReader {
    table: Table,
    positions: Positions,
    count: u64,
    has_warned: bool,
}

impl TableReader {
    pub fn new(table: Table, columns: &Columns) -> Self {
        let positions = columns.find(&table.header, true).expect("the header was accepted");
        if !positions.has_text() && table.header.len() > 1 + usize::from(positions.id.is_some()) {
            progress::warn(table.error(ONLY_TITLES));
        }
        for title in columns.keep.iter().filter(|title| column(&table.header, &[title]).is_none()) {
            progress::warn(table.error(lacks_kept(title)));
        }
        Self { positions, table, count: 0, has_warned: false }
    }
}

impl Reader for TableReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        let Some(row) = self.table.next_row()? else { return Ok(None) };
        self.table.check_cells(self.positions.id)?;
        if self.table.was_short && !std::mem::replace(&mut self.has_warned, true) {
            progress::warn(
                self.table.error("the row has too few cells: a cell with a line break needs quotation marks"),
            );
        }
        self.count += 1;
        Ok(Some(self.positions.record(&self.table.header, &row, self.count)))
    }

    fn file_bytes(&self) -> u64 {
        self.table.file_bytes()
    }
}
