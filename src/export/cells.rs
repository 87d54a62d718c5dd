//! Rows of CSV and TSV that a spreadsheet shows as they are.

use std::io::{self, Write};

/// Writes one row. A cell that a spreadsheet would take for a formula gets an apostrophe in front.
pub(crate) fn write_row(out: &mut dyn Write, cells: &[&str], separator: &str) -> io::Result<()> {
    let cell = |text: &&str| {
        let is_formula = text.starts_with(['\t', '\r'])
            || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        let text = if is_formula { format!("'{text}") } else { (*text).to_owned() };
        // Some spreadsheets split at semicolons or tabs whatever the file's separator is, so those are quoted too.
        if text.contains(['"', ',', ';', '\t', '\r', '\n']) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text
        }
    };
    writeln!(out, "{}", cells.iter().map(cell).collect::<Vec<_>>().join(separator))
}
