//! Parquet, as Spark, DuckDB, Polars and pandas write it. Only the columns that are used are read.

use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::Offset;
use parquet::basic::{ConvertedType, LogicalType};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};

use super::typed::{Row, RowIterator, Sheet, Use, moment_text};
use crate::error::{AtPath, Error, Result, catch_panic};
use crate::formats::Input;
use crate::progress;

/// About so many bytes of a column are decoded at once.
const BATCH_BYTES: i64 = 8 << 20;
const BATCH_ROWS: i64 = 1024;

struct ParquetFile {
    path: PathBuf,
    columns: Vec<TypePtr>,
}

fn reader(path: &Path) -> Result<SerializedFileReader<File>> {
    readable(path, || SerializedFileReader::try_from(path).at(path))
}

/// The library panics on some damage, and on some types.
fn readable<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_panic(read).map_err(|error| match error {
        Error::Panic(cause) => {
            Error::file(path, format_args!("it is damaged, or has a type that is not supported ({cause})"))
        }
        error => error,
    })
}

pub(super) fn is_parquet(path: &Path) -> bool {
    reader(path).is_ok()
}

pub(super) fn open(path: &Path) -> Result<Box<dyn Sheet>> {
    let columns = reader(path)?.metadata().file_metadata().schema().get_fields().to_vec();
    Ok(Box::new(ParquetFile { path: path.into(), columns }))
}

impl ParquetFile {
    /// Checks the used columns against the limits, and returns how many rows to decode at once.
    fn batch_rows(&self, reader: &impl FileReader, uses: &[Use]) -> Result<usize> {
        let (metadata, path, mut total, mut widest) = (reader.metadata(), &self.path, 0, 1);
        let schema = metadata.file_metadata().schema_descr();
        for group in metadata.row_groups() {
            for (_, chunk) in group
                .columns()
                .iter()
                .enumerate()
                .filter(|&(at, _)| uses[schema.get_column_root_idx(at)] != Use::Nothing)
            {
                let (name, row_bytes) =
                    (&chunk.column_path().parts()[0], chunk.uncompressed_size() / group.num_rows().max(1));
                if chunk.column_descr().converted_type() == ConvertedType::INTERVAL {
                    return Err(Error::file(path, format_args!("`{name}` has the type INTERVAL: save it as text")));
                } else if row_bytes > Input::RECORD_LIMIT as i64 + (1 << 20) {
                    return Err(Error::file(path, format_args!("`{name}`: {}", Input::too_long())));
                }
                (total, widest) = (chunk.uncompressed_size().saturating_add(total), widest.max(row_bytes));
            }
        }
        if total as u64 > Input::most_expanded(path.metadata().at(path)?.len()) {
            return Err(Error::file(path, Input::too_expanded()));
        }
        Ok((BATCH_BYTES / widest).clamp(1, BATCH_ROWS) as usize)
    }
}

impl Sheet for ParquetFile {
    fn name(&self) -> &str {
        ""
    }

    fn first_rows(&self, _: usize) -> Result<Vec<Row>> {
        Ok(vec![Row { cells: self.columns.iter().map(|column| column.name().into()).collect(), ..Row::default() }])
    }

    fn rows_after(&self, _: u64, uses: &[Use]) -> Result<(RowIterator, u64)> {
        let (path, reader, uses) = (self.path.clone(), reader(&self.path)?, uses.to_vec());
        let used: Vec<_> =
            self.columns.iter().cloned().enumerate().filter(|&(at, _)| uses[at] != Use::Nothing).collect();
        let (metadata, batch_rows) = (reader.metadata().file_metadata(), self.batch_rows(&reader, &uses)?);
        let fields = used.iter().map(|(_, column)| column.clone()).collect();
        let projection = Type::group_type_builder(metadata.schema().name()).with_fields(fields).build().at(&path)?;
        let (count, mut has_warned, mut number) = (metadata.num_rows() as u64, false, 0);
        let rows = RowIter::from_file_into(Box::new(reader)).project(Some(projection)).at(&path)?;
        let mut rows = rows.with_batch_size(batch_rows);
        let mut next = move || {
            let Some(row) = readable(&path, || rows.next().transpose().at(&path))? else { return Ok(None) };
            number += 1;
            let (mut cells, at_row) =
                (vec![String::new(); uses.len()], |cause| Error::file(&path, format_args!("row {number}: {cause}")));
            for ((_, field), (at, column)) in row.into_columns().into_iter().zip(&used) {
                if is_rounded(&field) && !std::mem::replace(&mut has_warned, true) {
                    let cause = "holds floats that are too large to be exact, so their last digits may be wrong";
                    progress::warn(at_row(format!("`{}` {cause}", column.name())));
                }
                cells[*at] = match (field, column.get_basic_info().logical_type_ref()) {
                    // The reader gives a timestamp in nanoseconds, as pandas writes them, as a plain number.
                    (Field::Long(nanoseconds), Some(LogicalType::Timestamp { .. })) => timestamp(nanoseconds.into()),
                    (Field::Bytes(bytes), Some(LogicalType::Uuid)) if bytes.len() == 16 => {
                        [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hexadecimal(&bytes.data()[part])).join("-")
                    }
                    (field, _) => text(&field, if uses[*at] == Use::Prose { " " } else { "|" }),
                };
            }
            if cells.iter().map(String::len).sum::<usize>() > Input::RECORD_LIMIT {
                return Err(at_row(Input::too_long()));
            }
            Ok(Some(Row { number, cells, altered: Vec::new() }))
        };
        Ok((Box::new(std::iter::from_fn(move || next().transpose())), count))
    }
}

fn is_rounded(field: &Field) -> bool {
    match *field {
        Field::Float(number) => number.abs() > (1u64 << f32::MANTISSA_DIGITS) as f32,
        Field::Double(number) => number.abs() > (1u64 << f64::MANTISSA_DIGITS) as f64,
        _ => false,
    }
}

fn timestamp(nanoseconds: i128) -> String {
    let moment = Timestamp::from_nanosecond(nanoseconds).map(|time| Offset::UTC.to_datetime(time));
    moment.map_or_else(|_| nanoseconds.to_string(), moment_text)
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn text(field: &Field, separator: &str) -> String {
    match field {
        Field::Null => String::new(),
        Field::Str(text) => text.trim().to_owned(),
        // Older writers store text as plain bytes.
        Field::Bytes(bytes) => match str::from_utf8(bytes.data()) {
            Ok(text) => text.trim().to_owned(),
            Err(_) if bytes.len() > 64 => String::from_utf8_lossy(bytes.data()).trim().to_owned(),
            Err(_) => hexadecimal(bytes.data()),
        },
        // pandas stores whole numbers as floats if the column has an empty cell, which becomes NaN.
        Field::Double(number) if number.is_nan() => String::new(),
        Field::Double(number) => number.to_string(),
        &Field::Float(number) if number.fract() != 0.0 && !number.is_nan() => number.to_string(),
        &Field::Float(number) => text(&Field::Double(number.into()), separator),
        &Field::Float16(number) => text(&Field::Float(number.into()), separator),
        Field::Decimal(_) => {
            let written = field.to_string();
            let (whole, fraction) = written.split_once('.').unwrap_or((&written, ""));
            let whole = if whole.trim_start_matches('-').is_empty() { format!("{whole}0") } else { whole.to_owned() };
            if fraction.bytes().all(|digit| digit == b'0') { whole } else { format!("{whole}.{fraction}") }
        }
        &Field::TimestampMillis(time) => timestamp(i128::from(time) * 1_000_000),
        &Field::TimestampMicros(time) => timestamp(i128::from(time) * 1000),
        Field::ListInternal(list) => {
            let items = list.elements().iter().map(|item| text(item, separator));
            items.filter(|item| !item.is_empty()).collect::<Vec<_>>().join(separator)
        }
        other => other.to_string(),
    }
}
