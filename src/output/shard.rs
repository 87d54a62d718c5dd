//! Writes the three Parquet files of one input as one commit.
//!
//! They are first written under staged names. A staged manifest entry commits them, and then all
//! four are renamed. If that is cut short, the next run finishes it without needing the input.

use std::path::{Path, PathBuf};

use arrow_array::{ArrayRef, RecordBatch, new_null_array};
use arrow_schema::Schema;

use super::{Manifest, Output, Provenance, ShardTable};
use crate::error::Result;
use crate::store::atomic::PendingFile;
use crate::store::table;
use crate::store::table::TableWriter;
use crate::store::{Fingerprint, atomic};

const STAGED: &str = ".staged";

/// Writes one shard. Dropping it without a commit leaves the output folder as it was.
pub(crate) struct ShardWriter<'a> {
    output: &'a Output,
    /// The shard's manifest entry. The caller fills in its counts before the commit.
    pub manifest: Manifest,
    /// A writer for each table that is being rewritten. A table without one keeps its present file.
    tables: [Option<TableWriter>; 3],
}

impl<'a> ShardWriter<'a> {
    pub fn create(output: &'a Output, manifest: Manifest, tables: &[ShardTable]) -> Result<Self> {
        let mut writers: [Option<TableWriter>; 3] = Default::default();
        for &table in tables {
            writers[table as usize] = Some(create_table(output, &manifest, table)?);
        }
        Ok(Self { output, manifest, tables: writers })
    }

    pub fn write(&mut self, table: ShardTable, columns: Vec<ArrayRef>) -> Result<()> {
        self.tables[table as usize].as_mut().expect("the table was asked for").write(columns)
    }

    /// Copies the rows that `keeps` accepts from the shard's present file, and returns their number. That file's
    /// checksum is verified first, so that damaged data never gets a fresh, valid checksum.
    pub fn copy_present(
        &mut self,
        table: ShardTable,
        mut keeps: impl FnMut(&RecordBatch, usize) -> bool,
    ) -> Result<u64> {
        self.manifest.verify_checksum(self.output, table)?;
        let (schema, mut count) = (self.manifest.schema(table), 0);
        for batch in table::read(&self.output.shard(table, &self.manifest.shard()), &table.schema(1))? {
            let batch = batch?;
            for run in table::runs(&batch, |row| keeps(&batch, row)) {
                self.write(table, widened(&run, &schema))?;
                count += run.num_rows() as u64;
            }
        }
        Ok(count)
    }

    pub fn commit(self) -> Result<Manifest> {
        let writers = ShardTable::ALL.into_iter().zip(self.tables).filter_map(|(table, writer)| Some((table, writer?)));
        let files = writers.map(|(table, writer)| Ok((table, writer.finish()?))).collect::<Result<Vec<_>>>()?;
        commit(self.output, self.manifest, files)
    }
}

/// A writer for one of the shard's tables, under its staged name.
pub(super) fn create_table(output: &Output, manifest: &Manifest, table: ShardTable) -> Result<TableWriter> {
    let Provenance { input, model, settings } = &manifest.fingerprints;
    let metadata = [("commit", &manifest.commit), ("input", input), ("model", model), ("settings", settings)];
    let path = staged(&output.shard(table, &manifest.shard()));
    TableWriter::in_format(manifest.format_version, &path, manifest.schema(table), &metadata)
}

/// Commits files that come from [`create_table`]. A table without one keeps its present file.
pub(super) fn commit(
    output: &Output,
    mut manifest: Manifest,
    files: impl IntoIterator<Item = (ShardTable, PendingFile)>,
) -> Result<Manifest> {
    for (table, file) in files {
        manifest.checksums.insert(table.name().into(), Fingerprint::of_file(file.temporary_path())?);
        file.commit()?;
    }
    let shard = manifest.shard();
    atomic::write_json(&staged(&output.manifest(&shard)), &manifest)?;
    publish(output, &shard).map(|()| manifest)
}

/// The batch's columns, and a column of nulls for each that only `schema` has.
fn widened(batch: &RecordBatch, schema: &Schema) -> Vec<ArrayRef> {
    let added = schema.fields().iter().skip(batch.num_columns());
    batch
        .columns()
        .iter()
        .cloned()
        .chain(added.map(|field| new_null_array(field.data_type(), batch.num_rows())))
        .collect()
}

fn staged(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}{STAGED}", path.file_stem().unwrap_or_default().display()))
}

/// Returns a shard's files in the order in which they are renamed into place, which ends with the manifest entry.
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
    /// Deletes a shard's files. The manifest entry goes last, so that the next run notices a removal that was cut
    /// short.
    pub fn remove_shard(&self, shard: &str) -> Result<()> {
        let mut files = files(self, shard);
        files[..ShardTable::ALL.len()].reverse();
        [self.doubts_of_shard(shard), self.dropped(shard)]
            .iter()
            .chain(&files)
            .try_for_each(|file| atomic::remove(file))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::Int32Array;
    use arrow_schema::{DataType, Field};

    use super::*;

    #[test]
    fn rows_of_an_older_format_get_nulls_in_the_later_columns() {
        let old = RecordBatch::try_from_iter([("old", Arc::new(Int32Array::from(vec![1, 2])) as ArrayRef)]).unwrap();
        let list = Field::new("new", DataType::new_list(DataType::Utf8, true), true);
        let schema = Schema::new(vec![old.schema().field(0).clone(), list]);
        let new = RecordBatch::try_new(Arc::new(schema.clone()), widened(&old, &schema)).unwrap();
        assert_eq!((new.column(0), new.column(1).null_count()), (old.column(0), 2));
    }
}
