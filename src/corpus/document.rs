//! What every reader produces.

use std::sync::Arc;

use super::Citation;
use crate::text::{ByteSpan, Tokens};

pub(crate) enum Record {
    Document(Box<Document>),
    /// An order to delete a document that this or an earlier file holds.
    Deletion {
        id: String,
        version: i32,
    },
    /// A record that is no document, and why.
    Skipped(&'static str),
}

impl Record {
    pub(super) const WITHOUT_TEXT: Self = Self::Skipped("no text");
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Document {
    pub id: String,
    pub version: i32,
    /// The `source` of the file that it came from. It is set only where several files share a shard.
    pub source: Option<Arc<str>>,
    pub text: String,
    /// In order, the title first.
    pub sections: Vec<Section>,
    /// `None` where the format has no such fields.
    pub citation: Option<Citation>,
    /// The cells of the user's own columns. It is empty where the format has no columns.
    pub kept: Vec<Option<String>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub label: String,
    pub span: ByteSpan,
}

impl Document {
    pub const TITLE: &str = "title";
    /// The label of a part of the abstract that has none of its own.
    pub const ABSTRACT: &str = "abstract";
    /// The label of any other text that has none of its own.
    pub const TEXT: &str = "text";

    pub fn new(id: String, version: i32, title: &str) -> Self {
        let mut document = Self { id, version, ..Self::default() };
        document.push_section(Self::TITLE, title);
        document
    }

    /// The id of a table's row, given its cell if the table has a column of ids. The row's number stands in for a missing id.
    pub fn id_of_row(cell: Option<&str>, number: u64) -> String {
        match cell {
            None => number.to_string(),
            Some(id) if Self::is_missing(id) => format!("row-{number}"),
            Some(id) => id.to_owned(),
        }
    }

    /// R and pandas write these for an empty cell.
    pub(super) fn is_missing(id: &str) -> bool {
        matches!(id, "" | "NA" | "nan" | "NaN")
    }

    pub fn push_section(&mut self, label: &str, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        self.sections.push(Section { label: label.to_owned(), span: ByteSpan::new(start, self.text.len()) });
    }

    /// Adds a section after one space, unless it is empty.
    pub fn append(&mut self, label: &str, text: &str) {
        if !text.is_empty() {
            self.text.extend((!self.text.is_empty()).then_some(' '));
            self.push_section(label, text);
        }
    }

    pub fn tokens(&self) -> Tokens<'_> {
        Tokens::with_sections(&self.text, self.sections.iter().map(|section| section.span))
    }

    /// The label of the section that holds `span`.
    pub fn section_of(&self, span: ByteSpan) -> &str {
        &self.sections[self.sections.partition_point(|section| section.span.end <= span.start)].label
    }
}
