//! Reads and writes Parquet files, with this program's metadata in their footers.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::Fingerprint;
use super::atomic::PendingFile;
use crate::error::{AtPath, Error, Result};
use crate::versions;

const PREFIX: &str = "syngen.";
/// A row group is held in memory until it is this large.
const ROW_GROUP_BYTES: usize = 8 << 20;

pub(crate) struct TableWriter {
    writer: ArrowWriter<PendingFile>,
    schema: SchemaRef,
    path: PathBuf,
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
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_column_dictionary_enabled("text".into(), false)
            .set_column_statistics_enabled("text".into(), EnabledStatistics::None)
            .set_key_value_metadata(Some(metadata))
            .build();
        let writer = ArrowWriter::try_new(PendingFile::create(path)?, schema.clone(), Some(properties)).at(path)?;
        Ok(Self { writer, schema, path: path.to_owned() })
    }

    pub fn write(&mut self, columns: Vec<ArrayRef>) -> Result<()> {
        let batch = RecordBatch::try_new(self.schema.clone(), columns).at(&self.path)?;
        self.writer.write(&batch).at(&self.path)?;
        if self.writer.in_progress_size() > ROW_GROUP_BYTES {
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

fn open(path: &Path) -> Result<ParquetRecordBatchReaderBuilder<File>> {
    ParquetRecordBatchReaderBuilder::try_new(File::open(path).at(path)?).map_err(|error| damaged(path, error))
}

fn batches(
    builder: ParquetRecordBatchReaderBuilder<File>,
    path: &Path,
) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
    let (reader, path) = (builder.build().map_err(|error| damaged(path, error))?, path.to_owned());
    Ok(reader.map(move |batch| batch.map_err(|error| damaged(&path, error))))
}

/// Streams a table that this program wrote. Its first columns must be those of `schema`; later formats add more.
pub(crate) fn read(path: &Path, schema: &SchemaRef) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
    let builder = open(path)?;
    if !builder.schema().fields().starts_with(schema.fields()) {
        return Err(Error::file(path, "its columns are not the ones that syngen-pipeline writes"));
    }
    batches(builder, path)
}

/// Streams only the named columns. Names that the table lacks are ignored.
pub(crate) fn read_columns(path: &Path, names: &[&str]) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
    let builder = open(path)?;
    let positions = names.iter().filter_map(|name| builder.schema().index_of(name).ok());
    let mask = ProjectionMask::roots(builder.parquet_schema(), positions);
    batches(builder.with_projection(mask), path)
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
