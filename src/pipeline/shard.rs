//! Gathers one input's batches into its shard, and leaves out the records that the file itself supersedes.

use arrow_array::ArrayRef;
use foldhash::HashMap;

use crate::corpus::rows::{self, Key};
use crate::error::Result;
use crate::store::{Counts, ShardTable, ShardWriter};

/// The output for a batch of documents.
pub(super) struct Rows {
    pub documents: Vec<ArrayRef>,
    pub mentions: Vec<ArrayRef>,
    /// Each document's key and how many mentions it has.
    pub keys: Vec<(Key, usize)>,
}

pub(super) struct OpenShard<'a> {
    writer: ShardWriter<'a>,
    source: &'a str,
    records: Vec<(Key, usize)>,
}

impl<'a> OpenShard<'a> {
    pub fn new(writer: ShardWriter<'a>, source: &'a str) -> Self {
        Self { writer, source, records: Vec::new() }
    }

    pub fn add(&mut self, rows: Rows) -> Result<()> {
        self.records.extend(rows.keys);
        self.writer.write(ShardTable::Documents, rows.documents)?;
        self.writer.write(ShardTable::Mentions, rows.mentions)
    }

    pub fn commit(mut self, deletions: Vec<Key>) -> Result<Counts> {
        let (mut keys, mention_counts): (Vec<_>, Vec<_>) = self.records.into_iter().unzip();
        let (mut dropped_documents, mut dropped_mentions, mut mentions) = (Vec::new(), Vec::new(), 0);
        for (row, (is_current, count)) in current(&keys, &deletions).into_iter().zip(mention_counts).enumerate() {
            if !is_current {
                dropped_documents.push(row);
                dropped_mentions.extend(mentions..mentions + count);
            }
            mentions += count;
        }
        let counts = Counts {
            records: keys.len() as u64,
            documents: (keys.len() - dropped_documents.len()) as u64,
            superseded: dropped_documents.len() as u64,
            deletions: deletions.len() as u64,
            mentions: (mentions - dropped_mentions.len()) as u64,
        };
        keys.extend(deletions);
        self.writer.write(ShardTable::Keys, rows::keys(&keys, self.source))?;
        self.writer.commit(counts, &dropped_documents, &dropped_mentions).map(|()| counts)
    }
}

/// For each record, whether it is the last one of its id's highest version that is not deleted.
fn current(records: &[Key], deletions: &[Key]) -> Vec<bool> {
    let deleted: foldhash::HashSet<_> = deletions.iter().map(|key| (&key.id, key.version)).collect();
    let mut best: HashMap<&str, (i32, usize)> = HashMap::default();
    for (row, key) in records.iter().enumerate().filter(|(_, key)| !deleted.contains(&(&key.id, key.version))) {
        let entry = best.entry(&key.id).or_insert((key.version, row));
        *entry = (key.version, row).max(*entry);
    }
    let mut is_current = vec![false; records.len()];
    best.into_values().for_each(|(_, row)| is_current[row] = true);
    is_current
}
