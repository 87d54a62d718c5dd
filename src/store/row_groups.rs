//! Makes a table from the row groups of others. A group that stays whole is copied without being decoded.

use std::fs::File;
use std::path::Path;

use arrow_array::BooleanArray;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::arrow::arrow_writer::{ArrowRowGroupWriterFactory, compute_leaves};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::writer::SerializedFileWriter;

use super::atomic::PendingFile;
use super::table::{self, TableWriter};
use crate::error::{AtPath, Result};

type FileWriter = SerializedFileWriter<PendingFile>;

impl TableWriter {
    /// Like [`Self::finish`], but first adds all rows of some tables with the same schema.
    pub fn concatenate<'a>(self, tables: impl IntoIterator<Item = &'a Path>) -> Result<PendingFile> {
        let (mut writer, _) = self.writer.into_serialized_writer().at(&self.path)?;
        for path in tables {
            let (file, metadata) = table::open(path)?;
            for group in metadata.metadata().row_groups() {
                copy(&file, group, &mut writer).at(&self.path)?;
            }
        }
        writer.into_inner().at(&self.path)
    }

    /// Like [`Self::finish`], but first adds some rows of a table with the same schema. `kept` has an item for each row.
    pub fn retain(self, path: &Path, mut kept: impl Iterator<Item = bool>) -> Result<PendingFile> {
        let (mut writer, encoders) = self.writer.into_serialized_writer().at(&self.path)?;
        let (file, metadata) = table::open(path)?;
        for (number, group) in metadata.metadata().row_groups().iter().enumerate() {
            let kept: Vec<_> = (0..group.num_rows()).map(|_| kept.next() == Some(true)).collect();
            if !kept.contains(&false) {
                copy(&file, group, &mut writer).at(&self.path)?;
            } else if kept.contains(&true) {
                let rows =
                    ParquetRecordBatchReaderBuilder::new_with_metadata(file.try_clone().at(path)?, metadata.clone())
                        .with_row_groups(vec![number])
                        .with_row_selection(RowSelection::from_filters(&[BooleanArray::from(kept)]));
                encode(rows.build().at(path)?, &encoders, &mut writer).at(&self.path)?;
            }
        }
        writer.into_inner().at(&self.path)
    }
}

fn copy(file: &File, group: &RowGroupMetaData, writer: &mut FileWriter) -> Result<(), ParquetError> {
    let mut copy = writer.next_row_group()?;
    for column in group.columns() {
        let chunk = ColumnCloseResult {
            bytes_written: column.compressed_size() as u64,
            rows_written: group.num_rows() as u64,
            metadata: column.clone(),
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        copy.append_column(file, chunk)?;
    }
    copy.close().map(drop)
}

/// Writes the rows as one group.
fn encode(
    rows: ParquetRecordBatchReader,
    encoders: &ArrowRowGroupWriterFactory,
    writer: &mut FileWriter,
) -> Result<(), ParquetError> {
    let mut columns = encoders.create_column_writers(writer.flushed_row_groups().len())?;
    for batch in rows {
        let (batch, mut columns) = (batch?, columns.iter_mut());
        for (field, array) in batch.schema().fields().iter().zip(batch.columns()) {
            compute_leaves(field, array)?.iter().zip(&mut columns).try_for_each(|(leaf, column)| column.write(leaf))?;
        }
    }
    let mut group = writer.next_row_group()?;
    columns.into_iter().try_for_each(|column| column.close()?.append_to_row_group(&mut group))?;
    group.close().map(drop)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::StringArray;
    use arrow_schema::DataType;

    use super::*;

    #[test]
    fn a_row_group_may_keep_all_some_or_none_of_its_rows() {
        let (folder, schema) = (tempfile::tempdir().unwrap(), table::schema([("text", DataType::Utf8)]));
        let [whole, part] = ["whole", "part"].map(|name| folder.path().join(name));
        let mut writer = TableWriter::create(&whole, schema.clone(), &[]).unwrap();
        for group in [["a", "b"], ["c", "d"], ["e", "f"], ["g", "h"]] {
            writer.write(vec![Arc::new(StringArray::from(group.to_vec()))]).unwrap();
            writer.writer.flush().unwrap();
        }
        writer.commit().unwrap();

        let kept = "abcdefgh".chars().map(|row| "bcdg".contains(row));
        TableWriter::create(&part, schema.clone(), &[]).unwrap().retain(&whole, kept).unwrap().commit().unwrap();
        let text = |batch: Result<_>| table::text(&batch.unwrap(), "text").iter().flatten().collect::<String>();
        assert_eq!(table::read(&part, &schema).unwrap().map(text).collect::<Vec<_>>(), ["b", "cd", "g"]);
    }
}
