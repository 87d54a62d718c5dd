//! Users' tables as rows of text: delimited files, spreadsheets and Parquet.

mod delimited;
mod typed;

use std::path::{Path, PathBuf};

use super::Input;
use crate::error::{Error, Result};

/// Titles and comments may stand above the header.
const HEADER_SEARCH_ROWS: usize = 50;
const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];

enum Rows {
    Delimited(Box<delimited::Lines>),
    Typed(typed::Rows),
}

pub(crate) struct Table {
    path: PathBuf,
    rows: Rows,
    pub header: Vec<String>,
}

/// Whether the file is a spreadsheet or Parquet, which [`Input`] cannot open.
pub(crate) fn is_binary(path: &Path) -> bool {
    typed::Format::of(path).is_some()
}

/// The position of the first of `titles` that the header has. Case, spaces and punctuation play no part.
pub(crate) fn column<S: AsRef<str>>(header: &[String], titles: &[S]) -> Option<usize> {
    let plain =
        |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    titles.iter().find_map(|title| header.iter().position(|cell| plain(cell) == plain(title.as_ref())))
}

impl Table {
    /// The header is the first row that `is_header` accepts. Without one, the first row is returned instead.
    pub fn open(
        path: &Path,
        sheet: Option<&str>,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Result<Result<Self, Vec<String>>> {
        let Some(format) = typed::Format::of(path) else { return Self::delimited(Input::open(path)?, is_header) };
        let mut first = None;
        for mut rows in format.open(path, sheet)? {
            for _ in 0..HEADER_SEARCH_ROWS {
                let Some(header) = rows.next()? else { break };
                if is_header(&header) {
                    return Ok(Ok(Self { path: path.to_owned(), rows: Rows::Typed(rows), header }));
                }
                first.get_or_insert(header);
            }
        }
        Ok(Err(first.unwrap_or_default()))
    }

    pub fn delimited(mut input: Input, is_header: impl Fn(&[String]) -> bool) -> Result<Result<Self, Vec<String>>> {
        let (mut bytes, mut first) = (Vec::new(), None);
        for _ in 0..HEADER_SEARCH_ROWS {
            if !input.read_line(&mut bytes)? {
                break;
            }
            let line = input.decode_line(&bytes);
            let line = line.trim_start_matches(['#', '\u{feff}']);
            let mut readings = SEPARATORS.map(|separator| (separator, delimited::cells(line, separator)));
            readings.sort_by_key(|(_, cells)| std::cmp::Reverse(cells.len()));
            if let Some((separator, header)) = readings.iter().find(|(_, cells)| is_header(cells)) {
                // One column has no separator, and its cells may hold commas.
                let separator = if header.len() == 1 { '\t' } else { *separator };
                let (path, lines) = (input.path.clone(), delimited::Lines::new(input, separator));
                return Ok(Ok(Self { path, rows: Rows::Delimited(Box::new(lines)), header: header.clone() }));
            }
            first = first.or(Some(readings[0].1.clone()).filter(|_| !line.trim().is_empty()));
        }
        Ok(Err(first.unwrap_or_default()))
    }

    /// The next row that holds anything, with a cell for each column.
    pub fn next_row(&mut self) -> Result<Option<Vec<String>>> {
        loop {
            let row = match &mut self.rows {
                Rows::Delimited(lines) => lines.next(self.header.len())?,
                Rows::Typed(rows) => rows.next()?,
            };
            let Some(mut row) = row else { return Ok(None) };
            let filled = row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
            if filled > self.header.len() {
                let remedy = "a cell that holds the separator needs quotation marks";
                return Err(self.error(format_args!(
                    "the row has {filled} cells, but the header has {}: {remedy}",
                    self.header.len()
                )));
            }
            row.resize(self.header.len(), String::new());
            // Joined files repeat their header.
            let is_header =
                row.iter().zip(&self.header).all(|(a, b)| a.trim_start_matches('\u{feff}').eq_ignore_ascii_case(b));
            if filled > 0 && !is_header {
                return Ok(Some(row));
            }
        }
    }

    /// Fails if the spreadsheet has not kept what was typed in these columns of the last row.
    pub fn check_cells(&self, columns: impl IntoIterator<Item = usize>) -> Result<()> {
        let Rows::Typed(rows) = &self.rows else { return Ok(()) };
        match columns.into_iter().find(|column| rows.altered.contains(column)) {
            Some(column) => Err(self.error(format_args!(
                "the cell under `{}` holds a date or an error: format the column as text, and type it again",
                self.header[column]
            ))),
            None => Ok(()),
        }
    }

    /// An error at the row last read.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        match &self.rows {
            Rows::Delimited(lines) => Error::line(&self.path, lines.first_line, cause),
            Rows::Typed(rows) => Error::file(&self.path, format_args!("row {}: {cause}", rows.number)),
        }
    }

    /// How much of the file has been read.
    pub fn file_bytes(&self) -> u64 {
        match &self.rows {
            Rows::Delimited(lines) => lines.input.file_bytes(),
            Rows::Typed(rows) => rows.file_bytes(),
        }
    }
}
