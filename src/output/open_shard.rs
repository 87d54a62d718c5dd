//! Gathers one input's batches into its shard, and leaves out the records that are superseded.

use std::path::{Path, PathBuf};
use std::time::Instant;

use foldhash::HashSet;

use super::keys::{self, KeyRef, RecordKey};
use super::segments::{Deletion, Segment, Segments, TABLES};
use super::winners::keep_winners;
use super::{AnnotatedBatch, Digest, Manifest, Output, ShardTable, dropped, shard};
use crate::error::Result;
use crate::store::atomic::PendingFile;
use crate::store::table::TableWriter;
use crate::{parallel, progress, stop};

/// The keys of the open segment are in memory, so it ends at this many records.
const SEGMENT_RECORDS: usize = 250_000;

const DOCUMENTS: usize = ShardTable::Documents as usize;
const MENTIONS: usize = ShardTable::Mentions as usize;
const KEYS: usize = ShardTable::Keys as usize;
const DROPPED: usize = TABLES - 1;
/// The tables that lose the rows of a superseded record.
const ANNOTATED: [usize; 3] = [DOCUMENTS, MENTIONS, DROPPED];

/// What was read with a batch, apart from the documents' text.
#[derive(Default)]
pub(crate) struct Contents {
    /// Each with whether its document is in the batch.
    pub records: Vec<(RecordKey, bool)>,
    pub deletions: Vec<Deletion>,
    pub skipped: Vec<&'static str>,
}

pub(crate) struct OpenShard<'a> {
    output: &'a Output,
    manifest: Manifest,
    saved: Segments,
    /// The records since the last saved segment, with their keys and their tables.
    open: Segment,
    keys: Vec<RecordKey>,
    tables: Vec<TableWriter>,
    started: Instant,
    last_saved: Instant,
}

/// A shard whose files are complete, and only have to be committed.
pub(crate) struct FinishedShard<'a> {
    output: &'a Output,
    manifest: Manifest,
    saved: Segments,
    files: Vec<PendingFile>,
}

/// A stretch of one of the shard's tables.
enum Piece {
    Saved(PathBuf),
    New(PendingFile),
}

impl Piece {
    fn path(&self) -> &Path {
        match self {
            Self::Saved(path) => path,
            Self::New(file) => file.temporary_path(),
        }
    }
}

fn create_table(output: &Output, manifest: &Manifest, table: usize) -> Result<TableWriter> {
    match ShardTable::ALL.get(table) {
        Some(&table) => shard::create_table(output, manifest, table),
        None => dropped::create(output, manifest),
    }
}

impl<'a> OpenShard<'a> {
    pub const MOST_THREADS: usize = ANNOTATED.len();

    pub fn create(output: &'a Output, manifest: Manifest, saved: Segments) -> Result<Self> {
        let (open, keys, now) = (Segment::default(), Vec::new(), Instant::now());
        let mut this = Self { output, manifest, saved, open, keys, tables: Vec::new(), started: now, last_saved: now };
        this.tables = this.writers()?;
        Ok(this)
    }

    fn writer(&self, table: usize) -> Result<TableWriter> {
        create_table(self.output, &self.manifest, table)
    }

    fn writers(&self) -> Result<Vec<TableWriter>> {
        (0..TABLES).map(|table| self.writer(table)).collect()
    }

    pub fn add(&mut self, Contents { records, deletions, skipped }: Contents, rows: AnnotatedBatch) -> Result<()> {
        let mut counts = rows.counts.into_iter().map(|counts| counts.map(|count| count as u32));
        for (key, is_annotated) in records {
            self.open.counts.push(is_annotated.then(|| counts.next()).flatten());
            self.keys.push(key);
        }
        self.open.deletions.extend(deletions);
        skipped.into_iter().for_each(|reason| *self.open.skipped.entry(reason.into()).or_default() += 1);
        self.open.corrections.extend(rows.corrections);
        self.tables[DROPPED].write(rows.dropped)?;
        self.tables[DOCUMENTS].write(rows.documents)?;
        self.tables[MENTIONS].write(rows.mentions)
    }

    /// Whether it is time for [`Self::save_segment`]. After hours on one file the waits grow, so that there are few segments.
    pub fn is_due(&self, seconds: u64) -> bool {
        let seconds = seconds.max(self.started.elapsed().as_secs() / 40);
        self.keys.len() >= SEGMENT_RECORDS || self.last_saved.elapsed().as_secs() >= seconds
    }

    /// Puts all rows so far where a kill cannot lose them.
    pub fn save_segment(&mut self) -> Result<()> {
        self.tables[KEYS].write(keys::columns(&std::mem::take(&mut self.keys)))?;
        let next = self.writers()?;
        let files = std::mem::replace(&mut self.tables, next).into_iter().map(TableWriter::finish);
        self.saved.save(std::mem::take(&mut self.open), files.collect::<Result<_>>()?)?;
        self.last_saved = Instant::now();
        Ok(())
    }

    /// For an input that has turned out to be bad.
    pub fn abandon(self) -> Result<()> {
        self.saved.remove()
    }

    /// Visits the saved segments and then the open one.
    fn visit_segments(&self, mut visit: impl FnMut(usize, &Segment) -> Result<()>) -> Result<()> {
        for number in 0..self.saved.count {
            stop::check()?;
            visit(number, &self.saved.load(number)?)?;
        }
        visit(self.saved.count, &self.open)
    }

    fn visit_keys(&self, visit: &mut dyn FnMut(KeyRef)) -> Result<()> {
        for number in 0..self.saved.count {
            stop::check()?;
            keys::visit(&self.saved.table(number, KEYS), |key, _| visit(key))?;
        }
        self.keys.iter().for_each(|key| visit(key.get()));
        Ok(())
    }

    /// For each record whether the shard keeps it, and the input's deletions.
    fn kept(&self) -> Result<(Vec<bool>, Vec<Deletion>)> {
        let (mut kept, mut deletions) = (Vec::new(), Vec::new());
        self.visit_segments(|_, segment| {
            kept.extend(segment.counts.iter().map(Option::is_some));
            deletions.extend_from_slice(&segment.deletions);
            Ok(())
        })?;
        if !deletions.is_empty() {
            let deleted: HashSet<_> = deletions.iter().map(|(id, version)| (id.as_str(), *version)).collect();
            let mut rows = kept.iter_mut();
            self.visit_keys(&mut |key| {
                rows.next().into_iter().for_each(|is_kept| *is_kept &= !deleted.contains(&(key.id, key.version)))
            })?;
        }
        keep_winners(&mut kept, |visit| self.visit_keys(visit)).map(|()| (kept, deletions))
    }

    /// It can use up to [`Self::MOST_THREADS`].
    pub fn finish(mut self, threads: usize) -> Result<FinishedShard<'a>> {
        let ((kept, deletions), mut manifest) = (self.kept()?, self.manifest.clone());
        let source: std::sync::Arc<str> = manifest.source.as_str().into();
        let deletion = |(id, version)| RecordKey { id, version, source: source.clone(), deleted: true };
        let deletions: Vec<_> = deletions.into_iter().map(deletion).collect();
        [&self.keys, &deletions].into_iter().try_for_each(|keys| self.tables[KEYS].write(keys::columns(keys)))?;

        let mut pieces = Vec::new();
        for (table, open) in std::mem::take(&mut self.tables).into_iter().enumerate() {
            let saved = (0..self.saved.count).map(|number| Piece::Saved(self.saved.table(number, table)));
            pieces.push(saved.chain([Piece::New(open.finish()?)]).collect::<Vec<_>>());
        }
        let (counts, mut later) = (&mut manifest.counts, &kept[..]);
        self.visit_segments(|number, segment| {
            let own = later.split_off(..segment.counts.len()).expect("each record has an entry");
            let written = || own.iter().zip(&segment.counts).filter_map(|(&is_kept, &rows)| Some((is_kept, rows?)));
            if written().any(|(is_kept, _)| !is_kept) {
                let retain = |&table: &usize| {
                    let rows = |[mentions, dropped]: [u32; 2]| [1, mentions, 0, dropped][table] as usize;
                    let kept = written().flat_map(|(is_kept, counts)| std::iter::repeat_n(is_kept, rows(counts)));
                    create_table(self.output, &self.manifest, table)?.retain(pieces[table][number].path(), kept)
                };
                for (table, file) in ANNOTATED.into_iter().zip(parallel::map_on(threads, &ANNOTATED, retain)) {
                    pieces[table][number] = Piece::New(file?);
                }
            }
            for (_, [mentions, _]) in written().filter(|(is_kept, _)| *is_kept) {
                (counts.documents, counts.mentions) = (counts.documents + 1, counts.mentions + u64::from(mentions));
            }
            segment.skipped.iter().for_each(|(why, count)| *counts.skipped.entry(why.clone()).or_default() += count);
            manifest.corrections.extend(segment.corrections.iter().cloned());
            Ok(())
        })?;
        counts.records = kept.len() as u64 + counts.skipped.values().sum::<u64>();
        (counts.superseded, counts.deletions) = (kept.len() as u64 - counts.documents, deletions.len() as u64);
        if counts.superseded > 0 && !manifest.is_pubmed {
            progress::warn(format_args!(
                "{source}: {} records are left out, because a later one in their file has the same id",
                counts.superseded
            ));
        }
        let files = pieces.into_iter().enumerate().map(|(table, pieces)| self.join(table, pieces));
        let files = files.collect::<Result<_>>()?;
        (manifest.holds, manifest.seconds) = (Digest::of(&kept), self.started.elapsed().as_secs_f64());
        Ok(FinishedShard { output: self.output, manifest, saved: self.saved, files })
    }

    fn join(&self, table: usize, mut pieces: Vec<Piece>) -> Result<PendingFile> {
        match pieces.pop() {
            Some(Piece::New(only)) if pieces.is_empty() => Ok(only),
            last => self.writer(table)?.concatenate(pieces.iter().chain(&last).map(Piece::path)),
        }
    }
}

impl FinishedShard<'_> {
    /// It mostly waits for the disk.
    pub fn commit(mut self) -> Result<Manifest> {
        self.files.remove(DROPPED).commit()?;
        let manifest = shard::commit(self.output, self.manifest, ShardTable::ALL.into_iter().zip(self.files))?;
        self.saved.remove().map(|()| manifest)
    }
}
