//! What the readers of all formats have in common.

use std::path::Path;

use super::Record;
use crate::error::Result;

pub(crate) trait Reader: Send {
    /// Returns the next record, or `None` once the whole file has been read without an error.
    fn next_record(&mut self) -> Result<Option<Record>>;

    /// How much of the file on disk has been read.
    fn file_bytes(&self) -> u64;

    /// Whether the file is PubMed XML, the only format whose records revise or delete those of other files.
    fn is_pubmed(&self) -> bool {
        false
    }
}

/// The file's name without its endings for format and compression.
pub(super) fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
}
