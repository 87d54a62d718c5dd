//! Writes the three Parquet files of one input as one commit.
//!
//! They are first written under staged names. A staged manifest entry commits them, and then all
//! four are renamed. If that is cut short, the next run finishes it without needing the input.

use std::path::{Path, PathBuf};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;

use super::table::{self, TableWriter};
use super::{Manifest, Output, Provenance, atomic, schema};
use crate::error::Result;

const STAGED: &str = ".staged";

#[derive(Clone, Copy)]
pub(crate) enum ShardTable {
    Documents,
    Mentions,
    Keys,
}

impl ShardTable {
    pub const ALL: [Self; 3] = [Self::Documents, Self::Mentions, Self::Keys];

    pub fn name(self) -> &'static str {
        ["documents", "mentions", "keys"][self as usize]
    }

    pub fn schema(self) -> SchemaRef {
        [schema::documents, schema::mentions, schema::keys][self as usize]()
    }
}

/// Dropping it leaves the output folder as it was.
pub(crate) struct ShardWriter<'a> {
    output: &'a Output,
    /// Its counts are for the caller to fill in.
    pub manifest: Manifest,
    /// A table that is never written to keeps its file.
    tables: [Option<TableWriter>; 3],
}

impl<'a> ShardWriter<'a> {
    pub fn create(output: &'a Output, manifest: Manifest, tables: &[ShardTable]) -> Result<Self> {
        let mut this = Self { output, manifest, tables: Default::default() };
        tables.iter().try_for_each(|&table| this.restart(table).map(drop))?;
        Ok(this)
    }

    /// Starts the table's file anew, and returns the one so far.
    fn restart(&mut self, table: ShardTable) -> Result<Option<TableWriter>> {
        let Provenance { input, model, settings } = &self.manifest.fingerprints;
        let metadata = [("commit", &self.manifest.commit), ("input", input), ("model", model), ("settings", settings)];
        let path = staged(&self.output.shard(table, &self.manifest.shard()));
        Ok(self.tables[table as usize].replace(TableWriter::create(&path, table.schema(), &metadata)?))
    }

    pub fn write(&mut self, table: ShardTable, columns: Vec<ArrayRef>) -> Result<()> {
        self.tables[table as usize].as_mut().expect("the table was asked for").write(columns)
    }

    /// Copies the rows of a file that `keeps` accepts, and counts them.
    pub fn copy(
        &mut self,
        table: ShardTable,
        from: &Path,
        mut keeps: impl FnMut(&RecordBatch, usize) -> bool,
    ) -> Result<u64> {
        let mut count = 0;
        for batch in table::read(from, &table.schema())? {
            let (batch, mut start) = (batch?, 0);
            let kept: Vec<_> = (0..batch.num_rows()).map(|row| keeps(&batch, row)).collect();
            for run in kept.chunk_by(|a, b| a == b) {
                if run[0] {
                    self.write(table, batch.slice(start, run.len()).columns().to_vec())?;
                    count += run.len() as u64;
                }
                start += run.len();
            }
        }
        Ok(count)
    }

    /// Takes back the rows written so far for which `kept` gives false.
    pub fn retain(&mut self, table: ShardTable, mut kept: impl Iterator<Item = bool>) -> Result<()> {
        let written = self.restart(table)?.expect("the table was asked for").finish()?;
        self.copy(table, written.temporary_path(), |_, _| kept.next() == Some(true)).map(drop)
    }

    pub fn commit(self) -> Result<()> {
        let shard = self.manifest.shard();
        self.tables.into_iter().flatten().try_for_each(TableWriter::commit)?;
        atomic::write_json(&staged(&self.output.manifest(&shard)), &self.manifest)?;
        publish(self.output, &shard)
    }
}

fn staged(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}{STAGED}", path.file_stem().unwrap_or_default().display()))
}

/// The manifest entry is last.
fn files(output: &Output, shard: &str) -> Vec<PathBuf> {
    ShardTable::ALL.iter().rev().map(|&table| output.shard(table, shard)).chain([output.manifest(shard)]).collect()
}

fn publish(output: &Output, shard: &str) -> Result<()> {
    let is_waiting = |file: &&PathBuf| staged(file).exists();
    files(output, shard).iter().filter(is_waiting).try_for_each(|file| atomic::rename(&staged(file), file))
}

/// Publishes the staged files that were committed, and removes the others.
pub(super) fn recover(output: &Output, is_ours: impl Fn(&str) -> bool) -> Result<()> {
    for folder in ["manifest"].into_iter().chain(ShardTable::ALL.map(ShardTable::name)) {
        for name in atomic::listing(&output.root.join(folder)) {
            match name.strip_prefix('.').and_then(|name| name.strip_suffix(STAGED)).filter(|shard| is_ours(shard)) {
                Some(shard) if folder == "manifest" => publish(output, shard)?,
                Some(_) => atomic::remove(&output.root.join(folder).join(name))?,
                None => {}
            }
        }
    }
    Ok(())
}

impl Output {
    /// The manifest entry goes last, so a removal that was cut short is still seen.
    pub fn remove_shard(&self, shard: &str) -> Result<()> {
        let mut files = files(self, shard);
        files[..ShardTable::ALL.len()].reverse();
        files.iter().try_for_each(|file| atomic::remove(file))
    }
}
