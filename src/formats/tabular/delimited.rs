//! CSV and TSV. Spreadsheets quote some cells, while exported vocabularies have bare quotation marks
//! (`"Flu" syndrome`) that a CSV parser would take for quoting. So a cell counts as quoted only if it
//! is quoted properly from end to end.

use crate::error::{Error, Result};
use crate::formats::Input;

/// As many as a spreadsheet can have.
pub(super) const COLUMN_LIMIT: usize = 16_384;

pub(super) fn too_wide() -> String {
    format!("the row has more than the limit of {COLUMN_LIMIT} cells")
}

pub(super) struct Lines {
    pub input: Input,
    separator: char,
    /// Lines that were read ahead to find a closing quotation mark that never came, each with its `\n`. Those from
    /// `position` on are parsed again as rows.
    ahead: String,
    position: usize,
    /// Whether a search for a closing quotation mark has reached the file's end, as any later one would.
    has_searched_to_end: bool,
    /// The number of the line on which the last row read starts, and of that on which it ends.
    pub first_line: u64,
    last_line: u64,
}

impl Lines {
    pub fn new(input: Input, separator: char) -> Self {
        let (ahead, line) = (String::new(), input.line());
        Self { input, separator, ahead, position: 0, has_searched_to_end: false, first_line: line, last_line: line }
    }

    /// The end of the line that starts at this place in `ahead`, which is read if need be.
    fn end_of_line(&mut self, start: usize) -> Result<Option<usize>> {
        let mut bytes = Vec::new();
        if start == self.ahead.len() && self.input.read_line(&mut bytes)? {
            self.ahead.extend([&*self.input.decode_line(&bytes), "\n"]);
        }
        Ok(self.ahead[start..].find('\n').map(|length| start + length))
    }

    pub fn next(&mut self, columns: usize) -> Result<Option<Vec<String>>> {
        if 2 * self.position >= self.ahead.len() {
            self.ahead.drain(..std::mem::take(&mut self.position));
        }
        let (start, separator) = (self.position, self.separator);
        let Some(mut end) = self.end_of_line(start)? else { return Ok(None) };
        let line = &self.ahead[start..end];
        let is_comment = line == "#" || line.starts_with("# ") && !line.contains(separator);
        self.first_line = self.last_line + 1;
        if !is_comment && !self.has_searched_to_end && line.contains('"') && split(line, separator, |_| {}) {
            end = self.end_of_quoted_row(end, columns)?;
        }
        let row = &self.ahead[start..end];
        self.last_line = self.first_line + memchr::memchr_iter(b'\n', row.as_bytes()).count() as u64;
        self.position = end + 1;
        let cells = if is_comment { Vec::new() } else { cells(row, separator) };
        if cells.len() > COLUMN_LIMIT { Err(self.error(too_wide())) } else { Ok(Some(cells)) }
    }

    /// The end of a row whose first line, which ends at `first_end`, leaves a quotation open.
    fn end_of_quoted_row(&mut self, first_end: usize, columns: usize) -> Result<usize> {
        // In a TSV, an unclosed quotation mark is plain text. Stop looking for its end if the row has all its tabs
        // already and the next line has as many.
        let is_tsv = self.separator == '\t';
        let is_row = |line: &str| is_tsv && columns > 1 && line.matches('\t').count() + 1 >= columns;
        let (first_is_row, mut end) = (is_row(&self.ahead[self.position..first_end]), first_end);
        while let Some(next_end) = self.end_of_line(end + 1)? {
            let line = &self.ahead[std::mem::replace(&mut end, next_end) + 1..next_end];
            if first_is_row && is_row(line) {
                return Ok(first_end);
            } else if end - self.position > Input::RECORD_LIMIT {
                return Err(self.error(format_args!("{}, in a quoted cell that starts here", Input::too_long())));
            } else if line.contains('"') && !split(&format!("\"{line}"), self.separator, |_| {}) {
                return Ok(end);
            }
        }
        self.has_searched_to_end = true;
        if is_tsv { Ok(first_end) } else { Err(self.error("a quotation mark opens a cell, and none closes it")) }
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::line(&self.input.path, self.first_line, cause)
    }
}

/// Splits a row into its cells, and trims each. It gives at most one more than [`COLUMN_LIMIT`].
pub(crate) fn cells(row: &str, separator: char) -> Vec<String> {
    let mut cells = Vec::new();
    split(row, separator, |cell| cells.push(cell.trim().to_owned()));
    cells
}

/// Calls `visit` with each cell. Returns whether a cell opens a quotation that is not closed in `row`.
fn split(row: &str, separator: char, mut visit: impl FnMut(&str)) -> bool {
    let (mut rest, mut is_open) = (Some(row), false);
    for _ in 0..=COLUMN_LIMIT {
        let Some(text) = rest.map(|text| text.trim_start_matches(' ')) else { break };
        let closed = quoted_length(text);
        is_open |= closed.is_none() && text.starts_with('"');
        let quoted =
            closed.filter(|&end| text[end..].trim_start_matches(' ').chars().next().is_none_or(|c| c == separator));
        let from = quoted.unwrap_or(0);
        let end = text[from..].find(separator).map_or(text.len(), |at| from + at);
        match quoted {
            Some(length) => visit(&text[1..length - 1].replace("\"\"", "\"")),
            None => visit(&text[..end]),
        }
        rest = text.get(end + 1..);
    }
    is_open
}

fn quoted_length(text: &str) -> Option<usize> {
    let mut rest = text.strip_prefix('"')?;
    loop {
        rest = rest.split_once('"')?.1;
        match rest.strip_prefix('"') {
            Some(after_pair) => rest = after_pair,
            None => return Some(text.len() - rest.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rows(text: &str, separator: char, columns: usize) -> Result<Vec<Vec<String>>> {
        let mut lines = Lines::new(Input::of_bytes("table".into(), text.into())?, separator);
        std::iter::from_fn(|| lines.next(columns).transpose()).collect()
    }

    #[test]
    fn bare_quotation_marks_are_text() {
        let expected = [["1", "\"Flu\" syndrome"], ["2", "\"open"], ["3", "5\""], ["4", "\"last"]];
        assert_eq!(rows("1\t\"Flu\" syndrome\n2\t\"open\n3\t5\"\n4\t\"last\n", '\t', 2).unwrap(), expected);
        assert!(rows("1,a\n2,\"open\n3,b\n", ',', 2).unwrap_err().to_string().contains("line 2: a quotation mark"));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn quoted_cells_come_back(table in prop::collection::vec(prop::array::uniform3("a[aβ\",\n;]{0,6}z"), 1..4), is_tsv: bool) {
            let separator = if is_tsv { '\t' } else { ',' };
            let line = |row: &[String; 3]| row.each_ref().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).join(&separator.to_string());
            prop_assert_eq!(rows(&table.iter().map(line).collect::<Vec<_>>().join("\r\n"), separator, 3).unwrap(), table);
        }
    }
}
