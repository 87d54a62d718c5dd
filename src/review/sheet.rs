//! Writes sheets as a workbook, or as CSV or TSV files, so that every text stays text.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rust_xlsxwriter::{Format, FormatAlign, Workbook, XlsxError};

use crate::annotate::corrections::CorrectionFiles;
use crate::error::{AtPath, Error, Result};
use crate::formats::cells::{guarded, write_row};
use crate::store::destination;

/// The columns that a curator fills in are coloured.
const TO_FILL: [&str; 2] = ["verdict", "correct"];

pub(super) enum Cell {
    Text(String),
    /// A workbook shows these bytes of it in bold.
    Sentence(String, Range<usize>),
    Number(u64),
}

pub(super) struct Sheet {
    pub name: &'static str,
    /// Each one's title and width.
    pub columns: &'static [(&'static str, u16)],
    pub rows: Vec<Vec<Cell>>,
}

/// Where the sheet of names and the sample go.
pub(crate) struct SheetFiles {
    /// One workbook, or a text file for each sheet.
    pub paths: Vec<PathBuf>,
    separator: Option<&'static str>,
}

impl SheetFiles {
    pub fn new(to: &Path) -> Result<Self> {
        let ending = to.extension().unwrap_or_default().to_string_lossy();
        let separator = match &*ending.to_lowercase() {
            "xlsx" => None,
            "csv" => Some(","),
            "tsv" => Some("\t"),
            _ => return Err(Error::Usage(format!("--to {} must end in .xlsx, .csv or .tsv", to.display()))),
        };
        let sample = separator.map(|_| to.with_extension(format!("sample.{ending}")));
        let files = Self { paths: [to.to_owned()].into_iter().chain(sample).collect(), separator };
        files.check_unused().map(|()| files)
    }

    /// Only a sheet that nobody has filled in may be replaced.
    fn check_unused(&self) -> Result<()> {
        for path in self.paths.iter().filter(|path| path.metadata().is_ok_and(|file| file.len() > 0)) {
            let cause = match CorrectionFiles::has_entries(path) {
                Ok(false) if path.is_file() => continue,
                Ok(true) => "has verdicts or answers",
                _ => "is not an empty review sheet",
            };
            return Err(Error::Usage(format!("{} {cause}, and is left as it is: name another file", path.display())));
        }
        Ok(())
    }

    pub(super) fn write(&self, sheets: &[Sheet; 2]) -> Result<()> {
        // Somebody may have saved their work while the output was read.
        self.check_unused()?;
        let Some(separator) = self.separator else {
            let bytes = workbook(sheets).at(&self.paths[0])?;
            return destination::write(Some(&self.paths[0]), |out| Ok(out.write_all(&bytes)));
        };
        self.paths
            .iter()
            .zip(sheets)
            .try_for_each(|(path, sheet)| destination::write(Some(path), |out| Ok(write_text(out, sheet, separator))))
    }
}

fn write_text(out: &mut dyn std::io::Write, sheet: &Sheet, separator: &str) -> std::io::Result<()> {
    // The byte order mark tells Excel that it is UTF-8.
    write!(out, "\u{feff}")?;
    write_row(out, &sheet.columns.iter().map(|&(title, _)| title).collect::<Vec<_>>(), separator)?;
    sheet.rows.iter().try_for_each(|row| {
        let text = |cell: &Cell| match cell {
            Cell::Text(text) | Cell::Sentence(text, _) => guarded(text),
            Cell::Number(number) => number.to_string(),
        };
        let cells: Vec<_> = row.iter().map(text).collect();
        write_row(out, &cells.iter().map(String::as_str).collect::<Vec<_>>(), separator)
    })
}

fn workbook(sheets: &[Sheet]) -> Result<Vec<u8>, XlsxError> {
    let (mut workbook, plain, bold) = (Workbook::new(), Format::new(), Format::new().set_bold());
    let number = Format::new().set_align(FormatAlign::Top);
    // With the format `@`, what a curator types stays text too.
    let text = number.clone().set_num_format("@").set_text_wrap();
    let to_fill = text.clone().set_background_color(0xFFF8D6);
    for Sheet { name, columns, rows } in sheets {
        let sheet = workbook.add_worksheet().set_name(*name)?.set_freeze_panes(1, 2)?;
        for (column, &(title, width)) in (0..).zip(*columns) {
            sheet.set_column_width(column, width)?.set_column_format(column, &text)?;
            sheet.write_string_with_format(0, column, title, &bold)?;
        }
        for (row, cells) in (1..).zip(rows) {
            for ((column, cell), (title, _)) in (0..).zip(cells).zip(*columns) {
                match cell {
                    Cell::Number(value) => sheet.write_number_with_format(row, column, *value as f64, &number),
                    Cell::Text(value) => sheet.write_string_with_format(
                        row,
                        column,
                        value,
                        if TO_FILL.contains(title) { &to_fill } else { &text },
                    ),
                    Cell::Sentence(value, within) => {
                        let parts = [
                            (&plain, &value[..within.start]),
                            (&bold, &value[within.clone()]),
                            (&plain, &value[within.end..]),
                        ];
                        let parts: Vec<_> = parts.into_iter().filter(|(_, part)| !part.is_empty()).collect();
                        sheet.write_rich_string_with_format(row, column, &parts, &text)
                    }
                }?;
            }
        }
    }
    workbook.save_to_buffer()
}
