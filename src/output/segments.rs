//! `work/segments/<shard>/`: the finished stretches of a file whose annotation takes long.
//!
//! A run that follows a kill goes on after the last of them. At the file's end they are joined into its shard.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Manifest, Output};
use crate::error::Result;
use crate::store::Fingerprint;
use crate::store::atomic::{self, PendingFile};

/// The tables of a segment: those of [`ShardTable::ALL`](super::ShardTable::ALL), and then the dropped names.
pub(super) const TABLES: usize = 4;

/// An id and a version.
pub(super) type Deletion = (String, i32);

/// What a stretch of an input holds, beside its tables.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Segment {
    /// For each record, its numbers of mentions and of dropped names. `None` if it was not annotated.
    pub counts: Vec<Option<[u32; 2]>>,
    pub deletions: Vec<Deletion>,
    pub skipped: BTreeMap<String, u64>,
    pub corrections: BTreeSet<Fingerprint>,
}

/// It is written after the segment's tables, and commits them.
#[derive(Serialize, Deserialize)]
struct Entry {
    made_from: Fingerprint,
    checksums: Vec<Fingerprint>,
    segment: Segment,
}

/// The saved segments of one input.
pub(crate) struct Segments {
    folder: PathBuf,
    made_from: Fingerprint,
    pub(super) count: usize,
    /// How many of the input's records they stand for, with its deletions and those that were skipped.
    pub records: u64,
}

impl Output {
    pub fn segments(&self) -> PathBuf {
        self.work("segments")
    }
}

impl Segments {
    pub fn none(output: &Output, shard: &Manifest) -> Self {
        let made_from = Fingerprint::of(&(&shard.commit, shard.format_version, shard.rules_version));
        Self { folder: output.segments().join(shard.shard()), made_from, count: 0, records: 0 }
    }

    /// Those that an earlier run has left, up to the first that is damaged or was made from anything else.
    pub fn find(output: &Output, shard: &Manifest) -> Self {
        let mut found = Self::none(output, shard);
        while let Ok(Entry { made_from, checksums, segment }) = atomic::read_json(&found.entry(found.count)) {
            let present = (0..TABLES).map(|table| Fingerprint::of_file(&found.table(found.count, table)).ok());
            if made_from != found.made_from || !present.eq(checksums.into_iter().map(Some)) {
                break;
            }
            found.add(&segment);
        }
        found
    }

    fn add(&mut self, segment: &Segment) {
        self.count += 1;
        self.records += (segment.counts.len() + segment.deletions.len()) as u64 + segment.skipped.values().sum::<u64>();
    }

    fn entry(&self, number: usize) -> PathBuf {
        self.folder.join(format!("{number}.json"))
    }

    pub(super) fn table(&self, number: usize, table: usize) -> PathBuf {
        self.folder.join(format!("{number}-{table}.rows"))
    }

    pub(super) fn load(&self, number: usize) -> Result<Segment> {
        atomic::read_json::<Entry>(&self.entry(number)).map(|entry| entry.segment)
    }

    pub(super) fn save(&mut self, segment: Segment, tables: Vec<PendingFile>) -> Result<()> {
        // An earlier run's later segments start elsewhere, and must not be taken to follow this one.
        atomic::remove(&self.entry(self.count + 1))?;
        let mut checksums = Vec::new();
        for (table, file) in tables.into_iter().enumerate() {
            checksums.push(Fingerprint::of_file(file.temporary_path())?);
            file.commit_as(&self.table(self.count, table))?;
        }
        let (path, entry) = (self.entry(self.count), Entry { made_from: self.made_from.clone(), checksums, segment });
        atomic::write(&path, &serde_json::to_vec(&entry).expect("it is plain data"))?;
        self.add(&entry.segment);
        Ok(())
    }

    pub fn remove(&self) -> Result<()> {
        atomic::remove(&self.folder)
    }
}
