//! The input of one shard: a file, or a group of small files.

use std::path::Path;
use std::sync::Arc;

use super::{Columns, CorpusFile, Reader, Record, format};
use crate::error::{Error, Result};
use crate::store::{FileHashes, Fingerprint};

#[derive(Clone)]
pub(crate) struct Unit {
    /// The file's source, or a name for the group.
    pub source: String,
    pub files: Vec<CorpusFile>,
    pub columns: Arc<Columns>,
}

impl CorpusFile {
    pub fn open(&self, columns: &Columns) -> Result<Box<dyn Reader>> {
        format::open(&self.path, columns)
    }

    /// Whether it reads to its end, and is no PubMed XML.
    pub fn can_join_group(&self, columns: &Columns) -> bool {
        let reads = |mut reader: Box<dyn Reader>| {
            std::iter::from_fn(|| reader.next_record().transpose()).all(|record| record.is_ok())
        };
        self.open(columns).is_ok_and(|reader| !reader.is_pubmed() && reads(reader))
    }

    pub fn bytes(&self) -> u64 {
        self.path.metadata().map_or(0, |metadata| metadata.len())
    }
}

impl Unit {
    pub fn is_group(&self) -> bool {
        self.files.first().is_none_or(|file| file.source != self.source)
    }

    /// The sources of a group's files. A single file has none.
    pub fn members(&self) -> Vec<String> {
        self.files.iter().filter(|_| self.is_group()).map(|file| file.source.clone()).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(CorpusFile::bytes).sum()
    }

    pub fn fingerprint(&self, hashes: &FileHashes) -> Result<Fingerprint> {
        let contents = self.files.iter().map(|file| hashes.of(&file.path)).collect::<Result<Vec<_>>>()?;
        Ok(match &contents[..] {
            [only] if !self.is_group() && *self.columns == Columns::default() => only.clone(),
            _ => Fingerprint::of(&(contents, self.members(), &*self.columns)),
        })
    }

    pub fn open(&self) -> Result<Box<dyn Reader>> {
        match &self.files[..] {
            [only] if !self.is_group() => only.open(&self.columns),
            _ => Ok(Box::new(GroupReader { unit: self.clone(), next: 0, open: None, bytes: 0 })),
        }
    }
}

struct GroupReader {
    unit: Unit,
    next: usize,
    open: Option<(Box<dyn Reader>, Arc<str>)>,
    bytes: u64,
}

impl Reader for GroupReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        loop {
            if let Some((reader, source)) = &mut self.open
                && let Some(mut record) = reader.next_record()?
            {
                if let Record::Document(document) = &mut record {
                    document.source = Some(source.clone());
                }
                return Ok(Some(record));
            }
            let Some(file) = self.unit.files.get(self.next) else { return Ok(None) };
            let reader = file.open(&self.unit.columns)?;
            if reader.is_pubmed() {
                return Err(Error::file(
                    &file.path,
                    "it was another format and is now PubMed XML: rename it, and run with --prune",
                ));
            }
            (self.open, self.next, self.bytes) =
                (Some((reader, file.source.as_str().into())), self.next + 1, self.bytes + file.bytes());
        }
    }

    fn file_bytes(&self) -> u64 {
        self.bytes
    }
}

/// The file's name without its endings for format and compression.
pub(super) fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
}
