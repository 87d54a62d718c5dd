//! Rewrites a shard with new mentions for some of its documents. The rows of the others are copied.

use arrow_array::{ArrayRef, RecordBatch};

use super::keys::{self, KeyRef, KeySet};
use super::shard::ShardWriter;
use super::{AnnotatedBatch, Manifest, Output, Provenance, ShardTable, dropped, rows};
use crate::annotate::Annotator;
use crate::corpus::Document;
use crate::error::{Error, Result};
use crate::stop;
use crate::store::{Fingerprint, table};

/// Whether the shard has all that [`patch`] needs.
pub(crate) fn can_patch(output: &Output, shard: &Manifest) -> bool {
    shard.format_version == output.format && dropped::exists(output, shard)
}

/// Gives the shard other `settings`, which must decide the same as its own for every document that `is_touched` rejects.
/// Returns the new manifest entry, and the number of documents that were annotated.
pub(crate) fn patch(
    output: &Output,
    old: &Manifest,
    settings: &Fingerprint,
    annotator: &Annotator,
    is_touched: impl Fn(&Document) -> bool,
) -> Result<(Manifest, u64)> {
    let fingerprints = Provenance { settings: settings.clone(), ..old.fingerprints.clone() };
    let new = Manifest { commit: Fingerprint::of(&(&old.source, &fingerprints)), fingerprints, ..old.clone() };
    let (mut dropped, mut writer) =
        (dropped::create(output, &new)?, ShardWriter::create(output, new, &ShardTable::ALL)?);
    let read = |table: ShardTable| {
        old.verify_checksum(output, table)?;
        table::read(&output.shard(table, &old.shard()), &table.schema(output.format))
    };
    let mut mentions = OldMentions { batches: read(ShardTable::Mentions)?, batch: None, unwritten: 0, next: 0 };
    let (mut touched, mut touched_count) = (KeySet::default(), 0);
    for batch in read(ShardTable::Documents)? {
        let batch = batch?;
        stop::check()?;
        let all = (0..batch.num_rows()).map(|row| (row, rows::document(&batch, row)));
        let (places, documents): (Vec<_>, Vec<_>) = all.filter(|(_, document)| is_touched(document)).unzip();
        let annotated = AnnotatedBatch::new(annotator, &documents, &old.source, output.format, 0);
        let (mut replacements, mut start) = (places.into_iter().zip(annotated.counts).peekable(), 0);
        for row in 0..batch.num_rows() {
            let key = keys::at(&batch, row);
            let Some((_, [count, _])) = replacements.next_if(|&(place, _)| place == row) else {
                mentions.pass(key, true, &mut writer)?;
                continue;
            };
            let removed = mentions.pass(key, false, &mut writer)?;
            let slice = |column: &ArrayRef| column.slice(start, count);
            writer.write(ShardTable::Mentions, annotated.mentions.iter().map(slice).collect())?;
            writer.manifest.counts.mentions = writer.manifest.counts.mentions + count as u64 - removed;
            touched.insert(key);
            start += count;
        }
        touched_count += documents.len() as u64;
        dropped.write(annotated.dropped)?;
        writer.manifest.corrections.extend(annotated.corrections);
        writer.write(ShardTable::Documents, batch.columns().into())?;
    }
    mentions.flush(&mut writer)?;
    if mentions.has_row(&mut writer)? {
        return Err(Error::file(&output.manifest(&old.shard()), "its shard has mentions of documents that it lacks"));
    }
    for batch in dropped::batches(output, old)? {
        let batch = batch?;
        dropped.write_some(&batch, |row| !touched.contains(keys::at(&batch, row)))?;
    }
    writer.copy_present(ShardTable::Keys, |_, _| true)?;
    writer.manifest.corrections.retain(|id| annotator.rules.ids.contains(id));
    dropped.commit()?;
    Ok((writer.commit()?, touched_count))
}

/// Goes through the old mentions, document by document. It writes those that are kept in stretches, which is far faster
/// than writing each document's.
struct OldMentions<Batches> {
    batches: Batches,
    batch: Option<RecordBatch>,
    /// The first row that is kept and not yet written, and the first that has not been passed.
    unwritten: usize,
    next: usize,
}

impl<Batches: Iterator<Item = Result<RecordBatch>>> OldMentions<Batches> {
    /// Passes the document's rows, and returns their number.
    fn pass(&mut self, key: KeyRef, keeps: bool, writer: &mut ShardWriter) -> Result<u64> {
        let mut count = 0;
        if !keeps {
            self.flush(writer)?;
        }
        while self.has_row(writer)? && self.batch.as_ref().is_some_and(|batch| keys::at(batch, self.next) == key) {
            (self.next, count) = (self.next + 1, count + 1);
            self.unwritten = if keeps { self.unwritten } else { self.next };
        }
        Ok(count)
    }

    fn has_row(&mut self, writer: &mut ShardWriter) -> Result<bool> {
        if self.batch.as_ref().is_none_or(|batch| self.next == batch.num_rows()) {
            self.flush(writer)?;
            (self.batch, self.unwritten, self.next) = (self.batches.next().transpose()?, 0, 0);
        }
        Ok(self.batch.is_some())
    }

    fn flush(&mut self, writer: &mut ShardWriter) -> Result<()> {
        let start = std::mem::replace(&mut self.unwritten, self.next);
        let Some(batch) = self.batch.as_ref().filter(|_| start < self.next) else { return Ok(()) };
        writer.write(ShardTable::Mentions, batch.slice(start, self.next - start).columns().into())
    }
}
