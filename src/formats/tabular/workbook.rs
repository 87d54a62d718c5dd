//! Spreadsheets in the `.xlsx` format.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use calamine::{Data, DataRef, Reader, Xlsx};
use jiff::civil::DateTime;
use zip::ZipArchive;

use super::typed::{Row, RowIterator, Sheet, Use, moment_text};
use crate::error::{AtPath, Error, Result};
use crate::formats::Input;

/// A sheet is held in memory. A larger table is better saved as CSV.
const SHEET_LIMIT: usize = 512 << 20;
/// So are the texts that all sheets share, and the styles.
const SHARED_LIMIT: u64 = 256 << 20;
const SHARED_PARTS: [&str; 4] =
    ["xl/sharedstrings.xml", "xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"];

struct Worksheet {
    book: Arc<Mutex<Xlsx<BufReader<File>>>>,
    path: PathBuf,
    name: String,
}

fn archive(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path).at(path)?)).at(path)
}

pub(super) fn is_workbook(path: &Path) -> bool {
    archive(path).is_ok_and(|zip| zip.file_names().any(|name| name.eq_ignore_ascii_case("xl/workbook.xml")))
}

/// The sizes that an archive declares may be false, so its parts are unpacked to be measured.
fn check_sizes(path: &Path) -> Result<()> {
    let (mut zip, most) = (archive(path)?, Input::most_expanded(path.metadata().at(path)?.len()));
    for index in 0..zip.len() {
        let part = zip.by_index(index).at(path)?;
        let name = part.name().to_lowercase();
        let (limit, cause) = match SHARED_PARTS.contains(&&*name) {
            true if SHARED_LIMIT < most => {
                (SHARED_LIMIT, format!("it is past the limit of {} MiB", SHARED_LIMIT >> 20))
            }
            false if !name.starts_with("xl/worksheets/") => continue,
            _ => (most, Input::too_expanded()),
        };
        if io::copy(&mut part.take(limit + 1), &mut io::sink()).at(path)? > limit {
            return Err(Error::file(path, format_args!("{name}: {cause}: save the sheet as CSV")));
        }
    }
    Ok(())
}

pub(super) fn open(path: &Path, sheet: Option<&str>) -> Result<Vec<Box<dyn Sheet>>> {
    check_sizes(path)?;
    let book = Xlsx::new(BufReader::new(File::open(path).at(path)?)).at(path)?;
    let tables = book.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let (all, book): (Vec<_>, _) = (tables.map(|sheet| sheet.name.clone()).collect(), Arc::new(Mutex::new(book)));
    let names = all.iter().filter(|name| sheet.is_none_or(|sheet| sheet.eq_ignore_ascii_case(name)));
    let sheets: Vec<_> = names
        .map(|name| Box::new(Worksheet { book: book.clone(), path: path.into(), name: name.clone() }) as _)
        .collect();
    if sheets.is_empty() {
        return Err(Error::file(path, format_args!("it has no such sheet, only {}", all.join(", "))));
    }
    Ok(sheets)
}

impl Worksheet {
    /// Reads cell by cell. A full grid would take enormous memory if one stray cell lay far out.
    fn read(&self, most_rows: usize) -> Result<Vec<Row>> {
        let (path, mut book) = (&self.path, self.book.lock().unwrap_or_else(PoisonError::into_inner));
        let (mut cells, mut rows, mut bytes) =
            (book.worksheet_cells_reader(&self.name).at(path)?, Vec::<Row>::new(), 0);
        while let Some(cell) = cells.next_cell().at(path)? {
            let (row, column) = cell.get_position();
            let (number, column) = (u64::from(row) + 1, column as usize);
            let (text, is_altered) =
                (cell_text(cell.get_value()), matches!(cell.get_value(), DataRef::DateTime(_) | DataRef::Error(_)));
            if text.is_empty() {
                continue;
            } else if text.len() > Input::RECORD_LIMIT {
                return Err(Error::file(path, format_args!("row {number} of `{}`: {}", self.name, Input::too_long())));
            } else if rows.last().is_none_or(|last| last.number != number) {
                if rows.len() == most_rows {
                    break;
                }
                bytes += size_of::<Row>();
                rows.push(Row { number, ..Row::default() });
            }
            let Row { cells, altered, .. } = rows.last_mut().expect("a row was added");
            bytes += text.len() + (column + 1).saturating_sub(cells.len()) * size_of::<String>();
            if bytes > SHEET_LIMIT {
                let cause =
                    format!("the sheet `{}` is past the limit of {} MiB: save it as CSV", self.name, SHEET_LIMIT >> 20);
                return Err(Error::file(path, cause));
            }
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = text;
            altered.extend(is_altered.then_some(column));
        }
        Ok(rows)
    }
}

impl Sheet for Worksheet {
    fn name(&self) -> &str {
        &self.name
    }

    fn first_rows(&self, count: usize) -> Result<Vec<Row>> {
        self.read(count)
    }

    fn rows_after(&self, header: u64, _: &[Use]) -> Result<(RowIterator, u64)> {
        let rows = self.read(usize::MAX)?;
        let count = rows.len() as u64;
        Ok((Box::new(rows.into_iter().skip_while(move |row| row.number != header).skip(1).map(Ok)), count))
    }
}

fn cell_text(value: &DataRef) -> String {
    let date = match value {
        DataRef::SharedString(text) => return text.trim().replace("\r\n", "\n"),
        DataRef::String(text) => return text.trim().replace("\r\n", "\n"),
        DataRef::DateTime(date) if date.is_datetime() => date,
        other => return Data::from(other.clone()).to_string(),
    };
    let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
    // A time of day alone is stored as a fraction of the calendar's first day.
    match DateTime::new(year as i16, month as i8, day as i8, hour as i8, minute as i8, second as i8, 0) {
        _ if date.as_f64() < 1.0 => format!("{hour:02}:{minute:02}:{second:02}"),
        Ok(moment) => moment_text(moment),
        Err(_) => date.to_string(),
    }
}
