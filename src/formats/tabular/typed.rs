//! Spreadsheets and Parquet, whose cells have types.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use calamine::{Data, Reader, Xlsx};
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;
use parquet::basic::LogicalType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use crate::error::{AtPath, Error, Result};

/// A sheet is held in memory. A larger table is better saved as CSV.
const SHEET_LIMIT: usize = 512 << 20;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Parquet,
    Xlsx,
}

/// A row's number, its cells, and the columns that hold a date or an error.
type Row = (u64, Vec<String>, Vec<usize>);

pub(super) struct Rows {
    rows: Box<dyn Iterator<Item = Result<Row>> + Send>,
    pub number: u64,
    pub altered: Vec<usize>,
    bytes_per_row: f64,
}

impl Rows {
    fn new(path: &Path, count: u64, rows: impl Iterator<Item = Result<Row>> + Send + 'static) -> Self {
        let bytes_per_row = path.metadata().map_or(0, |metadata| metadata.len()) as f64 / count.max(1) as f64;
        Self { rows: Box::new(rows), number: 0, altered: Vec::new(), bytes_per_row }
    }

    pub fn next(&mut self) -> Result<Option<Vec<String>>> {
        let Some((number, cells, altered)) = self.rows.next().transpose()? else { return Ok(None) };
        (self.number, self.altered) = (number, altered);
        Ok(Some(cells))
    }

    pub fn file_bytes(&self) -> u64 {
        (self.number as f64 * self.bytes_per_row) as u64
    }
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let mut magic = [0; 4];
        File::open(path).ok()?.read_exact(&mut magic).ok()?;
        match &magic {
            // A text file may start with `PAR1` too, since that is also a gene's name.
            b"PAR1" => SerializedFileReader::try_from(path).is_ok().then_some(Self::Parquet),
            b"PK\x03\x04" => workbook(path).is_ok_and(|book| !book.sheet_names().is_empty()).then_some(Self::Xlsx),
            _ => None,
        }
    }

    /// Each table in the file with its name, or only the named sheet.
    pub fn open(self, path: &Path, sheet: Option<&str>) -> Result<Vec<(String, Rows)>> {
        let Self::Xlsx = self else { return Ok(vec![(String::new(), parquet(path)?)]) };
        let mut book = workbook(path)?;
        let all = book.sheet_names();
        let names: Vec<_> =
            all.iter().filter(|name| sheet.is_none_or(|sheet| sheet.eq_ignore_ascii_case(name))).collect();
        if names.is_empty() {
            return Err(Error::file(path, format_args!("it has no such sheet, only {}", all.join(", "))));
        }
        names.into_iter().map(|name| Ok((name.clone(), worksheet(path, &mut book, name)?))).collect()
    }
}

fn workbook(path: &Path) -> Result<Xlsx<BufReader<File>>> {
    Xlsx::new(BufReader::new(File::open(path).at(path)?)).at(path)
}

/// Reads a sheet cell by cell. Reading it as a full grid would take enormous memory if one stray cell lay far out.
fn worksheet(path: &Path, book: &mut Xlsx<BufReader<File>>, name: &str) -> Result<Rows> {
    let (mut cells, mut rows, mut bytes) = (book.worksheet_cells_reader(name).at(path)?, Vec::<Row>::new(), 0);
    while let Some(cell) = cells.next_cell().at(path)? {
        let ((row, column), value) = (cell.get_position(), Data::from(cell.get_value().clone()));
        let (text, column) = (cell_text(&value).trim().replace("\r\n", "\n"), column as usize);
        if text.is_empty() {
            continue;
        }
        if rows.last().is_none_or(|last| last.0 != u64::from(row) + 1) {
            rows.push((u64::from(row) + 1, Vec::new(), Vec::new()));
        }
        let (_, row, altered) = rows.last_mut().expect("a row was added");
        bytes += text.len() + (column + 1).saturating_sub(row.len()) * size_of::<String>();
        if bytes > SHEET_LIMIT {
            return Err(Error::file(
                path,
                format_args!("the sheet is past the limit of {} MiB: save it as CSV", SHEET_LIMIT >> 20),
            ));
        }
        row.resize(row.len().max(column + 1), String::new());
        row[column] = text;
        altered.extend(matches!(value, Data::DateTime(_) | Data::Error(_)).then_some(column));
    }
    Ok(Rows::new(path, rows.len() as u64, rows.into_iter().map(Ok)))
}

fn cell_text(value: &Data) -> String {
    let Data::DateTime(date) = value else { return value.to_string() };
    let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
    // A time of day alone is stored as a fraction of the calendar's first day.
    match DateTime::new(year as i16, month as i8, day as i8, hour as i8, minute as i8, second as i8, 0) {
        _ if date.is_datetime() && date.as_f64() < 1.0 => format!("{hour:02}:{minute:02}:{second:02}"),
        Ok(moment) if date.is_datetime() => moment_text(moment),
        _ => value.to_string(),
    }
}

/// Spreadsheets and pandas store a date as its midnight.
fn moment_text(moment: DateTime) -> String {
    if moment.time() == Time::midnight() {
        moment.date().to_string()
    } else {
        format!("{} {}", moment.date(), moment.time())
    }
}

fn timestamp_text(nanoseconds: i128) -> String {
    let moment = Timestamp::from_nanosecond(nanoseconds).map(|time| Offset::UTC.to_datetime(time));
    moment.map_or_else(|_| nanoseconds.to_string(), moment_text)
}

fn parquet(path: &Path) -> Result<Rows> {
    let (reader, owned) = (SerializedFileReader::try_from(path).at(path)?, PathBuf::from(path));
    let metadata = reader.metadata().file_metadata();
    let header = metadata.schema().get_fields().iter().map(|field| field.name().to_owned()).collect();
    // The reader gives a timestamp in nanoseconds, as pandas writes them, as a plain number.
    let types = metadata.schema().get_fields().iter().map(|field| field.get_basic_info().logical_type_ref());
    let is_time: Vec<_> = types.map(|kind| matches!(kind, Some(LogicalType::Timestamp { .. }))).collect();
    let count = metadata.num_rows() as u64;
    let rows = (1..).zip(reader).map(move |(number, row)| {
        let cell = |((_, field), &is_time): ((_, &Field), &bool)| match field {
            &Field::Long(nanoseconds) if is_time => timestamp_text(nanoseconds.into()),
            field => text(field),
        };
        Ok((number, row.at(&owned)?.get_column_iter().zip(&is_time).map(cell).collect(), Vec::new()))
    });
    Ok(Rows::new(path, count, [Ok((0, header, Vec::new()))].into_iter().chain(rows)))
}

fn text(field: &Field) -> String {
    match field {
        Field::Null => String::new(),
        Field::Str(text) => text.trim().to_owned(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).trim().to_owned(),
        // pandas stores whole numbers as floats if the column has an empty cell, which becomes NaN.
        Field::Double(number) if number.is_nan() => String::new(),
        Field::Double(number) => number.to_string(),
        &Field::TimestampMillis(time) => timestamp_text(i128::from(time) * 1_000_000),
        &Field::TimestampMicros(time) => timestamp_text(i128::from(time) * 1000),
        Field::ListInternal(list) => list.elements().iter().map(text).collect::<Vec<_>>().join("|"),
        other => other.to_string(),
    }
}
