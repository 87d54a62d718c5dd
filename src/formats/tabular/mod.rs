//! Users' tables as rows of text: delimited files, spreadsheets and Parquet.

mod delimited;
mod format;
mod parquet;
mod typed;
mod workbook;

use std::path::{Path, PathBuf};

use super::Input;
use crate::error::{Error, Result};
use crate::progress;
pub(crate) use delimited::cells as cells_of_line;
pub(crate) use typed::Use;

/// How many rows are searched for the header, since a caption or comments may stand above it.
const HEADER_SEARCH_ROWS: usize = 50;
const SEPARATORS: [char; 4] = ['\t', ',', ';', '|'];

enum Rows {
    Delimited(Box<delimited::Lines>),
    Typed(typed::Rows),
}

pub(crate) struct Table {
    path: PathBuf,
    file_size: u64,
    rows: Rows,
    pub header: Vec<String>,
    /// Whether the last row of a text file had too few separators.
    pub was_short: bool,
}

/// Whether the file is a spreadsheet or Parquet, which [`Input`] cannot open.
pub(crate) fn is_binary(path: &Path) -> bool {
    format::Format::of(path).is_some()
}

/// Whether a header cell is the given column title, ignoring case, spaces and punctuation. A cell with a colon must
/// match exactly, because `Name:` usually starts a remark above the table.
pub(crate) fn is_titled(cell: &str, title: &str) -> bool {
    fn plain(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    cell == title || plain(cell).eq(plain(title)) && !cell.contains(':')
}

/// The position of the first of `titles` that the header has.
pub(crate) fn column<S: AsRef<str>>(header: &[String], titles: &[S]) -> Option<usize> {
    titles.iter().find_map(|title| header.iter().position(|cell| is_titled(cell, title.as_ref())))
}

/// Whether a row is the header. The first row needs one known title. A later row needs two, because a single one could
/// be an ordinary word in a list or a text.
fn is_header(known_titles: usize, is_first: bool) -> bool {
    known_titles > usize::from(!is_first)
}

impl Table {
    /// Opens a table and finds its header. `known` counts the cells of a row that are column titles the caller can use.
    /// If no header is found, the inner `Err` holds the first row.
    pub fn open(
        path: &Path,
        sheet: Option<&str>,
        known: impl Fn(&[String]) -> usize,
    ) -> Result<Result<Self, Vec<String>>> {
        Ok(Self::open_all(path, sheet, known)?.map(|mut tables| {
            for other in &tables[1..] {
                let cause = format!("only one sheet is read, and not `{}`, which has such columns too", other.sheet());
                progress::warn(Error::file(path, cause));
            }
            tables.swap_remove(0)
        }))
    }

    /// The same for each sheet that has such a header. The list is never empty.
    pub fn open_all(
        path: &Path,
        sheet: Option<&str>,
        known: impl Fn(&[String]) -> usize,
    ) -> Result<Result<Vec<Self>, Vec<String>>> {
        let Some(format) = format::Format::of(path) else {
            return Ok(Self::delimited(Input::open(path)?, known)?.map(|table| vec![table]));
        };
        let (mut first, mut tables) = (None, Vec::new());
        let file_size = path.metadata().map_or(0, |metadata| metadata.len());
        for sheet in format.open(path, sheet)? {
            let rows = sheet.first_rows(HEADER_SEARCH_ROWS)?;
            // A stray cell far out makes a row of thousands of empty ones.
            let filled =
                |row: &typed::Row| row.cells.iter().filter(|cell| !cell.is_empty()).cloned().collect::<Vec<_>>();
            match rows.iter().enumerate().find(|(position, row)| is_header(known(&filled(row)), *position == 0)) {
                Some((_, header)) => {
                    let (rows, header) = (Rows::Typed(typed::Rows::new(sheet, header)), header.cells.clone());
                    tables.push(Self { path: path.to_owned(), file_size, rows, header, was_short: false });
                }
                None => first = first.or(rows.into_iter().next().map(|row| row.cells)),
            }
        }
        Ok(if tables.is_empty() { Err(first.unwrap_or_default()) } else { Ok(tables) })
    }

    pub fn delimited(mut input: Input, known: impl Fn(&[String]) -> usize) -> Result<Result<Self, Vec<String>>> {
        let (mut bytes, mut first) = (Vec::new(), None);
        for _ in 0..HEADER_SEARCH_ROWS {
            if !input.read_line(&mut bytes)? {
                break;
            }
            let line = input.decode_line(&bytes);
            let line = line.trim_start_matches(['#', '\u{feff}']);
            let mut readings = SEPARATORS.map(|separator| (separator, delimited::cells(line, separator)));
            readings.sort_by_key(|(_, cells)| std::cmp::Reverse(cells.len()));
            if let Some((separator, header)) =
                readings.iter().find(|(_, cells)| is_header(known(cells), first.is_none()))
            {
                if header.len() > delimited::COLUMN_LIMIT {
                    return Err(input.error(delimited::too_wide()));
                }
                // A table of one column has no separator. Split it at tabs, so that commas stay in its cells.
                let separator = if header.len() == 1 { '\t' } else { *separator };
                let (path, lines) = (input.path.clone(), delimited::Lines::new(input, separator));
                return Ok(Ok(Self {
                    path,
                    file_size: 0,
                    rows: Rows::Delimited(Box::new(lines)),
                    header: header.clone(),
                    was_short: false,
                }));
            }
            first = first.or(Some(readings[0].1.clone()).filter(|_| !line.trim().is_empty()));
        }
        Ok(Err(first.unwrap_or_default()))
    }

    /// Says which columns are needed, before the first row is read. The cells of the others may then be empty.
    pub fn select(&mut self, use_of: impl Fn(usize) -> Use) {
        if let Rows::Typed(rows) = &mut self.rows {
            rows.uses = (0..self.header.len()).map(use_of).collect();
        }
    }

    /// Empty unless it is a spreadsheet.
    fn sheet(&self) -> &str {
        if let Rows::Typed(rows) = &self.rows { rows.sheet.name() } else { "" }
    }

    /// Returns the next row that is not empty, padded to one cell for each column.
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
            self.was_short = row.len() < self.header.len() && matches!(self.rows, Rows::Delimited(_));
            row.resize(self.header.len(), String::new());
            // Files joined with `cat` repeat the header in the middle.
            let is_repeat =
                row.iter().zip(&self.header).all(|(a, b)| a.trim_start_matches('\u{feff}').eq_ignore_ascii_case(b));
            let may_have_more = matches!(&self.rows, Rows::Typed(rows) if rows.uses.contains(&Use::Nothing));
            if (filled > 0 || may_have_more) && !is_repeat {
                return Ok(Some(row));
            }
        }
    }

    /// Fails if any of these cells of the last row is a date or an error. Spreadsheets turn names such as `SEPT2` into
    /// dates, and what was typed is then lost.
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

    /// The file and the row last read, for a later message.
    pub fn place(&self) -> String {
        match &self.rows {
            Rows::Delimited(lines) => format!("{}: line {}", self.path.display(), lines.first_line),
            Rows::Typed(rows) if self.sheet().is_empty() => format!("{}: row {}", self.path.display(), rows.number),
            Rows::Typed(rows) => format!("{}: row {} of `{}`", self.path.display(), rows.number, self.sheet()),
        }
    }

    /// How much of the file has been read.
    pub fn file_bytes(&self) -> u64 {
        match &self.rows {
            Rows::Delimited(lines) => lines.input.file_bytes(),
            Rows::Typed(rows) => (rows.share_read() * self.file_size as f64) as u64,
        }
    }
}
