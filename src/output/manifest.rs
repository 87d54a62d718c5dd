//! A shard's manifest entry: what it was made from, and what it holds.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::shard_name;
use super::{Output, ShardTable};
use crate::error::Error;
use crate::error::Result;
use crate::store::table;
use crate::store::{FileHashes, Fingerprint, atomic};
use crate::versions::Versions;

/// All that a shard's rows depend on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub input: Fingerprint,
    pub model: Fingerprint,
    pub settings: Fingerprint,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    /// Records read: `documents` + `superseded` + all of `skipped`.
    pub records: u64,
    pub documents: u64,
    /// Records that a later record, a higher version or a deletion replaces.
    pub superseded: u64,
    /// Records that are no document, by the reason.
    pub skipped: BTreeMap<String, u64>,
    pub deletions: u64,
    pub mentions: u64,
}

impl std::ops::AddAssign<&Self> for Counts {
    fn add_assign(&mut self, other: &Self) {
        self.records += other.records;
        self.documents += other.documents;
        self.superseded += other.superseded;
        other.skipped.iter().for_each(|(reason, count)| *self.skipped.entry(reason.clone()).or_default() += count);
        self.deletions += other.deletions;
        self.mentions += other.mentions;
    }
}

/// Stands for a set of documents of one input, in any order.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Digest(u64);

impl Digest {
    /// Adds the document in this row of the input's keys.
    pub fn add(&mut self, row: usize) {
        // The finaliser of SplitMix64.
        let mut mixed = (row as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.0 = self.0.wrapping_add(mixed ^ (mixed >> 31));
    }

    pub fn of(rows: &[bool]) -> Self {
        let mut digest = Self::default();
        rows.iter().enumerate().filter(|(_, is_in)| **is_in).for_each(|(row, _)| digest.add(row));
        digest
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format_version: u32,
    /// The version of the rules that made it.
    #[serde(default = "rules_of_format_1")]
    pub rules_version: u32,
    pub source: String,
    /// For a group of small files: their sources.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<String>,
    /// The user's own columns in its `documents`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_columns: Vec<String>,
    /// Whether its records revise those of other PubMed files, and are revised by them.
    pub is_pubmed: bool,
    pub commit: Fingerprint,
    pub fingerprints: Provenance,
    pub counts: Counts,
    /// The documents that the shard holds now.
    pub holds: Digest,
    /// The input's size and how long it took, for estimates.
    pub input_bytes: u64,
    pub seconds: f64,
    /// Of each table's file. Format 1 had none, and gets them from the first run that sees the shard.
    #[serde(default)]
    pub checksums: BTreeMap<String, Fingerprint>,
    /// The ids of the corrections that matched in it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub corrections: BTreeSet<Fingerprint>,
}

fn rules_of_format_1() -> u32 {
    Versions::of_format_1().rules
}

impl Manifest {
    pub fn load(output: &Output, shard: &str) -> Option<Self> {
        atomic::read_json(&output.manifest(shard)).ok()
    }

    pub fn shard(&self) -> String {
        shard_name(&self.source)
    }

    /// The sources of the files that it was made from.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.members.iter().chain(self.members.is_empty().then_some(&self.source))
    }

    /// Stands for the shard's rows. Unlike the commit, it changes with a compaction.
    pub fn state(&self) -> Fingerprint {
        Fingerprint::of(&(&self.commit, self.holds))
    }

    /// Whether the table's file opens, belongs to this commit, and has the rows that were counted.
    pub fn matches(&self, output: &Output, table: ShardTable) -> bool {
        let Counts { documents, superseded, deletions, mentions, .. } = self.counts;
        let rows = [documents, mentions, documents + superseded + deletions][table as usize];
        let footer = table::footer(&output.shard(table, &self.shard()));
        footer.is_some_and(|footer| footer.rows == rows && footer.fingerprint("commit").as_ref() == Some(&self.commit))
    }

    /// A quick check, which reads a whole file only if its size or time has changed.
    pub fn is_intact(&self, output: &Output, hashes: &FileHashes) -> bool {
        ShardTable::ALL.into_iter().all(|table| {
            let has_checksum = |checksum| hashes.confirms(&output.shard(table, &self.shard()), checksum);
            self.checksums.get(table.name()).is_none_or(has_checksum) && self.matches(output, table)
        })
    }

    /// For a shard that has just been written, so that [`Self::is_intact`] need not read these tables.
    pub fn remember(&self, output: &Output, hashes: &FileHashes, tables: &[ShardTable]) {
        for &table in tables {
            if let Some(checksum) = self.checksums.get(table.name()) {
                hashes.remember(&output.shard(table, &self.shard()), checksum.clone());
            }
        }
    }

    /// Reads the table's whole file, and fails unless it has the recorded checksum.
    pub fn verify_checksum(&self, output: &Output, table: ShardTable) -> Result<()> {
        let path = output.shard(table, &self.shard());
        match self.checksums.get(table.name()) {
            Some(recorded) if *recorded != Fingerprint::of_file(&path)? => Err(Error::file(
                &path,
                "the file is damaged: its checksum differs from the manifest's. Delete it, and `run` writes it again",
            )),
            _ => Ok(()),
        }
    }
}

impl Output {
    /// The entries that can be read, in order of their shards' names.
    pub fn manifests(&self) -> Vec<Manifest> {
        self.committed_shards().iter().filter_map(|shard| Manifest::load(self, shard)).collect()
    }
}
