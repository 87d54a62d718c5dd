//! Users' tables as rows of text: delimited files, spreadsheets and Parquet.

mod delimited;
mod typed;

use std::path::{Path, PathBuf};

use super::Input;
use crate::error::{Error, Result};
use crate::progress;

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
    /// Whether the last row of a text file had too few separators.
    pub was_short: bool,
}

/// Whether the file is a spreadsheet or Parquet, which [`Input`] cannot open.
pub(crate) fn is_binary(path: &Path) -> bool {
    typed::Format::of(path).is_some()
}

/// Case, spaces and punctuation play no part in a title. But `Name:` introduces a remark, and is none.
pub(crate) fn is_titled(cell: &str, title: &str) -> bool {
    let plain =
        |text: &str| text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    cell == title || !cell.contains(':') && plain(cell) == plain(title)
}

/// The position of the first of `titles` that the header has.
pub(crate) fn column<S: AsRef<str>>(header: &[String], titles: &[S]) -> Option<usize> {
    titles.iter().find_map(|title| header.iter().position(|cell| is_titled(cell, title.as_ref())))
}

/// A single known title could be any word of a list or a text, so it makes a header only of the first row.
fn is_header(known_titles: usize, is_first: bool) -> bool {
    known_titles > usize::from(!is_first)
}

impl Table {
    /// `known` counts the titles in a row that a reader can use. If no row is a header, the first is returned instead.
    pub fn open(
        path: &Path,
        sheet: Option<&str>,
        known: impl Fn(&[String]) -> usize,
    ) -> Result<Result<Self, Vec<String>>> {
        let Some(format) = typed::Format::of(path) else { return Self::delimited(Input::open(path)?, known) };
        let (mut first, mut table) = (None, None);
        for (name, mut rows) in format.open(path, sheet)? {
            for position in 0..HEADER_SEARCH_ROWS {
                let Some(header) = rows.next()? else { break };
                if !is_header(known(&header), position == 0) {
                    first.get_or_insert(header);
                    continue;
                } else if table.is_some() {
                    progress::warn(Error::file(
                        path,
                        format_args!("only one sheet is read, and not `{name}`, which has such columns too"),
                    ));
                }
                table.get_or_insert(Self { path: path.to_owned(), rows: Rows::Typed(rows), header, was_short: false });
                break;
            }
        }
        Ok(table.ok_or(first.unwrap_or_default()))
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
                // One column has no separator, and its cells may hold commas.
                let separator = if header.len() == 1 { '\t' } else { *separator };
                let (path, lines) = (input.path.clone(), delimited::Lines::new(input, separator));
                return Ok(Ok(Self {
                    path,
                    rows: Rows::Delimited(Box::new(lines)),
                    header: header.clone(),
                    was_short: false,
                }));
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
            self.was_short = row.len() < self.header.len() && matches!(self.rows, Rows::Delimited(_));
            row.resize(self.header.len(), String::new());
            // Joined files repeat their header.
            let is_repeat =
                row.iter().zip(&self.header).all(|(a, b)| a.trim_start_matches('\u{feff}').eq_ignore_ascii_case(b));
            if filled > 0 && !is_repeat {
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
