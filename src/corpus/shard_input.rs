//! The input of one shard: a file, or a group of small files.

use std::sync::Arc;

use super::checked::CheckedReader;
use super::{Columns, CorpusFile, Reader, Record, format};
use crate::error::{Error, Result};
use crate::store::{FileHashes, Fingerprint};

#[derive(Clone)]
pub(crate) struct ShardInput {
    /// The file's source, or a name for the group.
    pub source: String,
    pub files: Vec<CorpusFile>,
    pub columns: Arc<Columns>,
}

impl CorpusFile {
    pub fn open(&self, columns: &Columns) -> Result<Box<dyn Reader>> {
        format::open(&self.path, columns)
    }

    /// Whether the file may share a shard with other small files: it must read to its end without an error, and must
    /// not be PubMed XML.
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

impl ShardInput {
    pub fn is_group(&self) -> bool {
        self.files.first().is_none_or(|file| file.source != self.source)
    }

    /// Returns the sources of a group's files, or an empty list for an input that is a single file.
    pub fn members(&self) -> Vec<String> {
        self.files.iter().filter(|_| self.is_group()).map(|file| file.source.clone()).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(CorpusFile::bytes).sum()
    }

    pub fn fingerprint(&self, hashes: &FileHashes) -> Result<Fingerprint> {
        Ok(self.combine(&self.contents(hashes)?))
    }

    /// The fingerprint of the input, and a reader that fails unless it reads exactly that content.
    pub fn open(&self, hashes: &FileHashes) -> Result<(Fingerprint, Box<dyn Reader>)> {
        let contents = self.contents(hashes)?;
        let fingerprint = self.combine(&contents);
        let reader: Box<dyn Reader> = match &self.files[..] {
            [only] if !self.is_group() => {
                Box::new(CheckedReader::open(&only.path, &self.columns, contents[0].clone())?)
            }
            _ => Box::new(GroupReader { input: self.clone(), contents, next: 0, open: None, bytes: 0 }),
        };
        Ok((fingerprint, reader))
    }

    fn contents(&self, hashes: &FileHashes) -> Result<Vec<Fingerprint>> {
        self.files.iter().map(|file| hashes.of(&file.path)).collect()
    }

    fn combine(&self, contents: &[Fingerprint]) -> Fingerprint {
        match contents {
            [only] if !self.is_group() && *self.columns == Columns::default() => only.clone(),
            _ => Fingerprint::of(&(contents, self.members(), &*self.columns)),
        }
    }
}

struct GroupReader {
    input: ShardInput,
    /// The fingerprint that each file must have.
    contents: Vec<Fingerprint>,
    next: usize,
    open: Option<(CheckedReader, Arc<str>)>,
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
            let Some(file) = self.input.files.get(self.next) else { return Ok(None) };
            let reader = CheckedReader::open(&file.path, &self.input.columns, self.contents[self.next].clone())?;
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
