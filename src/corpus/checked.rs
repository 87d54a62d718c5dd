//! Makes sure that the bytes that a reader saw are those that were fingerprinted.
//!
//! A slow copy can cut a file at the end of a line and restore it later, with its old size and time. The reader
//! would find nothing wrong, and half of the documents would be missing for good.

use std::path::{Path, PathBuf};

use super::{Columns, Reader, Record, format};
use crate::error::Error;
use crate::error::{AtPath, Result};
use crate::formats::{Input, ReadBytes, tabular};
use crate::store::{ChangeWatch, Fingerprint};

enum Evidence {
    /// A stream is hashed as it is read.
    Bytes(ReadBytes),
    /// Spreadsheets and Parquet are not read from start to end, so they are watched, and hashed afterwards.
    Watch(ChangeWatch),
}

/// A reader that fails at the end of its file, unless that file had the expected content.
pub(super) struct CheckedReader {
    reader: Box<dyn Reader>,
    path: PathBuf,
    expected: Fingerprint,
    evidence: Option<Evidence>,
}

impl CheckedReader {
    pub fn open(path: &Path, columns: &Columns, expected: Fingerprint) -> Result<Self> {
        let watch = ChangeWatch::start([path]);
        let (reader, evidence) = if tabular::is_binary(path) {
            (format::open_binary(path, columns)?, Evidence::Watch(watch))
        } else {
            let (input, bytes) = Input::open_hashed(path)?;
            (format::read(input, columns)?, Evidence::Bytes(bytes))
        };
        Ok(Self { reader, path: path.to_owned(), expected, evidence: Some(evidence) })
    }

    fn check(&mut self) -> Result<()> {
        let found = match self.evidence.take() {
            None => return Ok(()),
            Some(Evidence::Bytes(bytes)) => bytes.fingerprint().at(&self.path)?,
            Some(Evidence::Watch(watch)) => {
                Fingerprint::of_file(&self.path).and_then(|found| watch.check().map(|()| found))?
            }
        };
        if found == self.expected { Ok(()) } else { Err(Error::changed(&self.path)) }
    }
}

impl Reader for CheckedReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        match self.reader.next_record()? {
            None => self.check().map(|()| None),
            record => Ok(record),
        }
    }

    fn file_bytes(&self) -> u64 {
        self.reader.file_bytes()
    }

    fn is_pubmed(&self) -> bool {
        self.reader.is_pubmed()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_that_is_cut_and_restored_while_it_is_read_fails_at_its_end() {
        let file = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
        let rows: Vec<_> = (0..20_000).map(|id| format!("{{\"id\": {id}, \"text\": \"gout\"}}\n")).collect();
        let read = |rows_left: usize| {
            fs::write(&file, rows.concat()).unwrap();
            let expected = Fingerprint::of_file(file.path()).unwrap();
            let mut reader = CheckedReader::open(file.path(), &Columns::default(), expected).unwrap();
            fs::write(&file, rows[..rows_left].concat()).unwrap();
            // The inner reader sees the early end, and only then is the file restored.
            let count = std::iter::from_fn(|| reader.reader.next_record().unwrap()).count();
            fs::write(&file, rows.concat()).unwrap();
            (count, reader.check().is_ok())
        };
        assert_eq!([read(20_000), read(10_000)], [(20_000, true), (10_000, false)]);
    }
}
