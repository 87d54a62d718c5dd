//! Corpus files in, documents out: one streaming reader per format.

mod document;
mod files;
mod pubmed;
pub(crate) mod pubtator;
pub(crate) mod rows;
mod xml;

use std::path::Path;

pub(crate) use document::{Document, Record};
pub(crate) use files::{CorpusFile, CorpusSettings, PathPattern};

use crate::error::{Error, Result};
use crate::store::Input;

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

/// Opens a file in the format that its content shows.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Reader>> {
    let input = Input::open(path)?;
    let head = input.head.trim_start();
    if head.is_empty() {
        Err(Error::file(path, "the file is empty"))
    } else if head.starts_with('<') {
        Ok(Box::new(pubmed::PubmedReader::new(input)))
    } else if pubtator::is_pubtator(head) {
        Ok(Box::new(pubtator::PubtatorReader::new(input)))
    } else {
        let start: String = head.chars().take(40).collect();
        Err(Error::line(path, 1, format_args!("neither PubMed XML nor PubTator: it starts with {start:?}")))
    }
}
