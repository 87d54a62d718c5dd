//! Corpus files in, documents out: one streaming reader per format.

mod archive;
mod bioc;
mod document;
mod files;
mod format;
mod jats;
mod json;
mod nbib;
mod pubmed;
pub(crate) mod pubtator;
pub(crate) mod rows;
mod skipper;
mod table;
mod text;
mod unit;

pub(crate) use document::{Document, Record};
pub(crate) use files::{CorpusFile, CorpusSettings, PathPattern};
pub(crate) use table::Columns;
pub(crate) use unit::Unit;
use unit::stem;

use crate::error::Result;

pub(crate) trait Reader: Send {
    /// The next record, or `None` once the whole file has been found sound.
    fn next_record(&mut self) -> Result<Option<Record>>;

    /// How much of the file on disk has been read.
    fn file_bytes(&self) -> u64;

    /// Whether its records revise those of other files.
    fn is_pubmed(&self) -> bool {
        false
    }
}
