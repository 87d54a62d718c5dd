//! Documents from the rows of a table.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Citation, Document, Reader, Record};
use crate::error::{Error, Result};
use crate::formats::tabular::{Table, column};
use crate::progress;

pub(super) const NO_TEXT: &str = "no text";
pub(super) const ONLY_TITLES: &str =
    "only titles are read: name the column of the text under `corpus.columns`, if there is one";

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
}

pub(super) struct Positions {
    id: Option<usize>,
    title: Option<usize>,
    text: Vec<usize>,
    year: Option<usize>,
}

impl Columns {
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
            id: find(&self.id, &["doc_id", "pmid", "pubmed_id", "id", "record_id"]),
            title: find(&self.title, &["title", "article_title"]),
            text: text.iter().filter_map(|title| column(header, &[title])).collect(),
            year: find(&self.year, &["year", "publication_year"]),
        };
        (positions.title.is_some() || !positions.text.is_empty()).then_some(positions)
    }

    /// Counts the columns of a row that could be used if it were the header. This is how the header is recognised.
    pub(super) fn known(&self, header: &[String]) -> usize {
        self.find(header, true)
            .map_or(0, |found| found.text.len() + [found.id, found.title, found.year].iter().flatten().count())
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

impl Positions {
    /// The columns of the id, the title and the text.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.id.into_iter().chain(self.title).chain(self.text.iter().copied())
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.text.contains(&column)
    }

    /// Whether there is a column of text other than the title.
    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
    }

    /// Makes a document of one row. `number` counts the rows from 1, and stands in for a missing id.
    pub fn record(&self, header: &[String], row: &[String], number: u64) -> Record {
        let id = match self.id.map(|at| row[at].as_str()) {
            None => number.to_string(),
            // R and pandas write these for an empty cell.
            Some("" | "NA" | "nan" | "NaN") => format!("row-{number}"),
            Some(id) => id.to_owned(),
        };
        let mut document = Document::new(id, 1, self.title.map_or("", |at| &row[at]));
        self.text.iter().for_each(|&at| document.append(&header[at].to_lowercase(), &row[at]));
        let year = self.year.and_then(|at| Citation::year_in(&row[at]));
        document.citation = year.map(|year| Citation { year: Some(year), ..Citation::default() });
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
