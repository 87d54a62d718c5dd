//! Gathers one input's batches into its shard, and leaves out the records that are superseded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use arrow_array::ArrayRef;
use foldhash::HashMap;

use super::columns::{AnnotatedDocuments, DOCUMENTS, MENTIONS};
use super::keys::{self, KeySet, RecordKey};
use super::shard::ShardWriter;
use super::{Counts, Digest, Manifest, Output, ShardTable, dropped};
use crate::annotate::Annotator;
use crate::corpus::Document;
use crate::error::Result;
use crate::progress;
use crate::store::Fingerprint;
use crate::store::table::TableWriter;

/// The columns for a batch of documents.
pub(crate) struct AnnotatedBatch {
    documents: Vec<ArrayRef>,
    pub(super) mentions: Vec<ArrayRef>,
    pub(super) dropped: Vec<ArrayRef>,
    /// How many mentions and dropped names each document has.
    pub(super) counts: Vec<[usize; 2]>,
    /// The ids of the corrections that matched.
    pub(super) corrections: Vec<Fingerprint>,
}

impl AnnotatedBatch {
    /// Annotates the documents. `source` is the shard's, and `kept` the number of the user's own columns.
    pub fn new(annotator: &Annotator, documents: &[Document], source: &str, format: u32, kept: usize) -> Self {
        let (found, dictionary) = (annotator.annotate_in_full(documents), &annotator.model.lexicon.dictionary);
        let counts = found.iter().map(|found| [found.mentions.len(), found.dropped.len()]).collect();
        let rows: BTreeSet<_> = found.iter().flat_map(|found| &found.corrections).collect();
        let corrections = rows.into_iter().map(|&row| annotator.rules.ids[row].clone()).collect();
        let dropped = dropped::columns(documents, &found, dictionary, source);
        let mentions: Vec<_> = found.into_iter().map(|found| found.mentions).collect();
        let batch = AnnotatedDocuments::new(documents, &mentions, dictionary, source);
        let [mut documents, mentions] = [&DOCUMENTS, &MENTIONS].map(|columns| columns.values(format, &batch));
        documents.extend(batch.kept_columns(kept));
        Self { documents, mentions, dropped, counts, corrections }
    }
}

/// What reading an input has found, apart from the documents' text.
#[derive(Default)]
pub(crate) struct Contents {
    pub source: Arc<str>,
    pub records: Vec<RecordKey>,
    pub deletions: Vec<RecordKey>,
    pub skipped: BTreeMap<String, u64>,
    /// If set, only these keys are annotated, because other files supersede the rest. `None` means all of them.
    pub wanted: Option<KeySet>,
}

impl Contents {
    pub fn is_wanted(&self, key: &RecordKey) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted.contains(key.get()))
    }

    /// Returns, for each record, whether the shard keeps it. Among an id's records that are wanted and not deleted, the
    /// one with the highest version is kept, and of several such the last.
    fn kept(&self) -> Vec<bool> {
        let deleted: KeySet = self.deletions.iter().collect();
        let mut best: HashMap<_, (i32, usize)> = HashMap::default();
        for (row, key) in self.records.iter().enumerate() {
            if self.is_wanted(key) && !deleted.contains(key.get()) {
                let entry = best.entry((&key.source, &key.id)).or_insert((key.version, row));
                *entry = (key.version, row).max(*entry);
            }
        }
        let mut kept = vec![false; self.records.len()];
        best.into_values().for_each(|(_, row)| kept[row] = true);
        kept
    }
}

pub(crate) struct OpenShard<'a> {
    output: &'a Output,
    writer: ShardWriter<'a>,
    dropped: TableWriter,
    row_counts: Vec<[usize; 2]>,
    started: Instant,
}

impl<'a> OpenShard<'a> {
    pub fn create(output: &'a Output, manifest: Manifest) -> Result<Self> {
        let dropped = dropped::create(output, &manifest)?;
        let writer = ShardWriter::create(output, manifest, &ShardTable::ALL)?;
        Ok(Self { output, writer, dropped, row_counts: Vec::new(), started: Instant::now() })
    }

    pub fn add(&mut self, rows: AnnotatedBatch) -> Result<()> {
        self.row_counts.extend(rows.counts);
        self.writer.manifest.corrections.extend(rows.corrections);
        self.dropped.write(rows.dropped)?;
        self.writer.write(ShardTable::Documents, rows.documents)?;
        self.writer.write(ShardTable::Mentions, rows.mentions)
    }

    pub fn commit(self, contents: Contents) -> Result<Manifest> {
        let (Self { output, mut writer, mut dropped, row_counts, started }, kept) = (self, contents.kept());
        let annotated = contents.records.iter().zip(&kept).filter(|(key, _)| contents.is_wanted(key));
        let written: Vec<_> = annotated.map(|(_, &is_kept)| is_kept).zip(row_counts).collect();
        if written.iter().any(|(is_kept, _)| !is_kept) {
            let rows = |table: usize| {
                written.iter().flat_map(move |&(is_kept, counts)| std::iter::repeat_n(is_kept, counts[table]))
            };
            writer.retain(ShardTable::Documents, written.iter().map(|&(is_kept, _)| is_kept))?;
            writer.retain(ShardTable::Mentions, rows(0))?;
            dropped = dropped::retain(dropped, output, &writer.manifest, rows(1))?;
        }
        dropped.commit()?;
        let Contents { records, deletions, skipped, .. } = contents;
        let mentions = written.iter().filter(|(is_kept, _)| *is_kept).map(|&(_, [count, _])| count as u64);
        let documents = mentions.clone().count() as u64;
        let counts = Counts {
            records: records.len() as u64 + skipped.values().sum::<u64>(),
            documents,
            superseded: records.len() as u64 - documents,
            skipped,
            deletions: deletions.len() as u64,
            mentions: mentions.sum(),
        };
        if counts.superseded > 0 && !writer.manifest.is_pubmed {
            let (source, count) = (&writer.manifest.source, counts.superseded);
            progress::warn(format_args!(
                "{source}: {count} records are left out, because a later one in their file has the same id"
            ));
        }
        for keys in [records, deletions] {
            writer.write(ShardTable::Keys, keys::columns(&keys))?;
        }
        let manifest = &mut writer.manifest;
        (manifest.counts, manifest.holds, manifest.seconds) =
            (counts, Digest::of(&kept), started.elapsed().as_secs_f64());
        writer.commit()
    }
}
