//! Reads and writes Parquet files, with this program's metadata in their footers.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;
use rayon::iter::Either;

use super::Fingerprint;
use super::atomic::PendingFile;
use crate::error::{AtPath, Error, Result};
use crate::versions;

const PREFIX: &str = "syngen.";
/// A row group is held in memory until it is this large once compressed, or has this much text.
const ROW_GROUP_BYTES: usize = 4 << 20;
const ROW_GROUP_TEXT: usize = 32 << 20;
/// How many rows are read at once. Release 1 had no limit on a row group's text, and a batch can hold only 2 GiB of it,
/// so one that is far larger is read in smaller batches.
const BATCH_ROWS: usize = 1024;
const BATCH_ROWS_OF_LARGE_GROUP: usize = 8;
/// Only these have their least and greatest values recorded, so that a query can pass over row groups.
const FILTERED_COLUMNS: [&str; 8] =
    ["doc_id", "source", "year", "published", "entity_type", "concept_id", "change", "run"];
/// The values of these seldom repeat, so a dictionary of them would only take time.
const UNIQUE_COLUMNS: [&str; 4] = ["text", "doi", "authors.list.item.name", "authors.list.item.affiliations.list.item"];

pub(crate) struct TableWriter {
    pub(super) writer: ArrowWriter<PendingFile>,
    schema: SchemaRef,
    pub(super) path: PathBuf,
    /// The bytes of text in the open row group.
    text_bytes: usize,
}

impl TableWriter {
    pub fn create(path: &Path, schema: SchemaRef, fingerprints: &[(&str, &Fingerprint)]) -> Result<Self> {
        Self::in_format(versions::FORMAT, path, schema, fingerprints)
    }

    /// Like [`Self::create`], but marks the table with the given format version. An output folder from an older release
    /// keeps its format.
    pub fn in_format(
        format: u32,
        path: &Path,
        schema: SchemaRef,
        fingerprints: &[(&str, &Fingerprint)],
    ) -> Result<Self> {
        let pair = |key: &str, value: String| KeyValue::new(format!("{PREFIX}{key}"), value);
        let mut metadata = vec![pair("format_version", format.to_string())];
        metadata.extend(fingerprints.iter().map(|(key, value)| pair(key, value.0.clone())));
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::None)
            .set_key_value_metadata(Some(metadata));
        for column in FILTERED_COLUMNS {
            properties = properties.set_column_statistics_enabled(column.into(), EnabledStatistics::Chunk);
        }
        for column in UNIQUE_COLUMNS {
            let path = ColumnPath::new(column.split('.').map(str::to_owned).collect());
            properties = properties.set_column_dictionary_enabled(path, false);
        }
        let writer =
            ArrowWriter::try_new(PendingFile::create(path)?, schema.clone(), Some(properties.build())).at(path)?;
        Ok(Self { writer, schema, path: path.to_owned(), text_bytes: 0 })
    }

    pub fn write(&mut self, columns: Vec<ArrayRef>) -> Result<()> {
        let batch = RecordBatch::try_new(self.schema.clone(), columns).at(&self.path)?;
        self.writer.write(&batch).at(&self.path)?;
        let offsets = batch.columns().iter().filter_map(|column| Some(column.as_string_opt::<i32>()?.value_offsets()));
        self.text_bytes += offsets.map(|offsets| (offsets[offsets.len() - 1] - offsets[0]) as usize).sum::<usize>();
        if self.writer.in_progress_size() > ROW_GROUP_BYTES || self.text_bytes > ROW_GROUP_TEXT {
            self.text_bytes = 0;
            self.writer.flush().at(&self.path)?;
        }
        Ok(())
    }

    /// Writes the rows of the batch that `keeps` accepts. It is asked about each, in order.
    pub fn write_some(&mut self, batch: &RecordBatch, keeps: impl FnMut(usize) -> bool) -> Result<()> {
        runs(batch, keeps).into_iter().try_for_each(|run| self.write(run.columns().into()))
    }

    /// Completes the file but leaves it under its temporary name, for the caller to commit.
    pub fn finish(self) -> Result<PendingFile> {
        self.writer.into_inner().at(&self.path)
    }

    pub fn commit(self) -> Result<()> {
        self.finish()?.commit()
    }
}

/// The stretches of rows that `keeps` accepts. It is asked about each row, in order.
pub(crate) fn runs(batch: &RecordBatch, keeps: impl FnMut(usize) -> bool) -> Vec<RecordBatch> {
    let (kept, mut end): (Vec<_>, _) = ((0..batch.num_rows()).map(keeps).collect(), 0);
    let if_kept = |run: &[bool]| {
        end += run.len();
        run[0].then(|| batch.slice(end - run.len(), run.len()))
    };
    kept.chunk_by(|a, b| a == b).filter_map(if_kept).collect()
}

/// Builds a schema in which no column may be null.
pub(crate) fn schema<const N: usize>(columns: [(&str, DataType); N]) -> SchemaRef {
    Arc::new(Schema::new(columns.map(|(name, data_type)| Field::new(name, data_type, false)).to_vec()))
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    Error::DamagedTable { path: path.to_owned(), cause: cause.to_string() }
}

pub(super) fn open(path: &Path) -> Result<(File, ArrowReaderMetadata)> {
    let file = File::open(path).at(path)?;
    let metadata = ArrowReaderMetadata::load(&file, Default::default()).map_err(|error| damaged(path, error))?;
    Ok((file, metadata))
}

/// No batch goes past the end of its row group, which limits its bytes.
fn batches(
    (file, metadata): (File, ArrowReaderMetadata),
    mask: ProjectionMask,
    path: &Path,
) -> impl Iterator<Item = Result<RecordBatch>> + use<> {
    let (path, groups) = (path.to_owned(), metadata.metadata().num_row_groups());
    let of_group = move |group| -> Result<_, ParquetError> {
        let is_large = metadata.metadata().row_group(group).total_byte_size() > 2 * ROW_GROUP_TEXT as i64;
        ParquetRecordBatchReaderBuilder::new_with_metadata(file.try_clone()?, metadata.clone())
            .with_projection(mask.clone())
            .with_row_groups(vec![group])
            .with_batch_size(if is_large { BATCH_ROWS_OF_LARGE_GROUP } else { BATCH_ROWS })
            .build()
    };
    let all = (0..groups).map(of_group).flat_map(|reader| match reader {
        Ok(reader) => Either::Left(reader),
        Err(error) => Either::Right(std::iter::once(Err(error.into()))),
    });
    all.map(move |batch| batch.map_err(|error| damaged(&path, error)))
}

/// Streams a table that this program wrote. Its first columns must be those of `schema`; later formats add more.
pub(crate) fn read(path: &Path, schema: &SchemaRef) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
    let table = open(path)?;
    if !table.1.schema().fields().starts_with(schema.fields()) {
        return Err(Error::file(path, "its columns are not the ones that syngen-pipeline writes"));
    }
    Ok(batches(table, ProjectionMask::all(), path))
}

/// Streams only the named columns. Names that the table lacks are ignored.
pub(crate) fn read_columns(path: &Path, names: &[&str]) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
    let (file, metadata) = open(path)?;
    let positions = names.iter().filter_map(|name| metadata.schema().index_of(name).ok());
    let mask = ProjectionMask::roots(metadata.parquet_schema(), positions);
    Ok(batches((file, metadata), mask, path))
}

/// A string column of a batch that [`read`] gave.
pub(crate) fn text<'a>(batch: &'a RecordBatch, column: &str) -> &'a StringArray {
    batch[column].as_string()
}

pub(crate) struct Footer {
    pub rows: u64,
    metadata: BTreeMap<String, String>,
}

impl Footer {
    pub fn format_version(&self) -> Option<u32> {
        self.metadata.get("format_version")?.parse().ok()
    }

    pub fn fingerprint(&self, key: &str) -> Option<Fingerprint> {
        self.metadata.get(key).cloned().map(Fingerprint)
    }
}

/// Reads a table's row count and metadata. Returns `None` if the file is missing or damaged.
pub(crate) fn footer(path: &Path) -> Option<Footer> {
    let footer = ParquetMetaDataReader::new().parse_and_finish(&File::open(path).ok()?).ok()?;
    let pairs = footer.file_metadata().key_value_metadata()?.iter();
    let ours = pairs.filter_map(|pair| Some((pair.key.strip_prefix(PREFIX)?.to_owned(), pair.value.clone()?)));
    Some(Footer { rows: footer.file_metadata().num_rows() as u64, metadata: ours.collect() })
}

pub(crate) fn fingerprint(path: &Path, key: &str) -> Option<Fingerprint> {
    footer(path)?.fingerprint(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_texts_that_compress_well_are_read_back_in_batches_of_limited_size() {
        let folder = tempfile::tempdir().unwrap();
        let (path, schema) = (folder.path().join("table"), schema([("text", DataType::Utf8)]));
        let mut writer = TableWriter::create(&path, schema.clone(), &[]).unwrap();
        let row: ArrayRef = Arc::new(StringArray::from(vec!["a".repeat(ROW_GROUP_TEXT / 3)]));
        (0..9).for_each(|_| writer.write(vec![row.clone()]).unwrap());
        writer.commit().unwrap();
        let sizes: Vec<_> = read(&path, &schema).unwrap().map(|batch| batch.unwrap().num_rows()).collect();
        assert_eq!(sizes, [4, 4, 1]);
    }
}
