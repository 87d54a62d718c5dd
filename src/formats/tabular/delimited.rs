//! CSV and TSV. Spreadsheets quote some cells, while exported vocabularies have bare quotation marks
//! (`"Flu" syndrome`) that a CSV parser would take for quoting. So a cell counts as quoted only if it
//! is quoted properly from end to end.

use std::collections::VecDeque;

use crate::error::{Error, Result};
use crate::formats::Input;

pub(super) struct Lines {
    pub input: Input,
    separator: char,
    /// Lines that were read ahead to find a closing quotation mark that never came. They are parsed again as rows.
    put_back: VecDeque<String>,
    /// The number of the line on which the last row read starts.
    pub first_line: u64,
}

impl Lines {
    pub fn new(input: Input, separator: char) -> Self {
        Self { first_line: input.line(), input, separator, put_back: VecDeque::new() }
    }

    fn line(&mut self) -> Result<Option<String>> {
        if !self.put_back.is_empty() {
            return Ok(self.put_back.pop_front());
        }
        let mut bytes = Vec::new();
        Ok(self.input.read_line(&mut bytes)?.then(|| self.input.decode_line(&bytes).into_owned()))
    }

    pub fn next(&mut self, columns: usize) -> Result<Option<Vec<String>>> {
        let Some(line) = self.line()? else { return Ok(None) };
        self.first_line = self.input.line() - self.put_back.len() as u64;
        if line == "#" || line.starts_with("# ") && !line.contains(self.separator) {
            return Ok(Some(Vec::new()));
        }
        let (mut is_open, mut lines, mut bytes) = (split(&line, self.separator, |_| {}), vec![line], 0);
        while is_open {
            // In a TSV, an unclosed quotation mark is plain text. Stop looking for its end if the row has all its tabs
            // already and the next line has as many.
            let is_row =
                |line: &String| self.separator == '\t' && columns > 1 && line.matches('\t').count() + 1 >= columns;
            let first_is_row = is_row(&lines[0]);
            let next = self.line()?;
            let is_next_row =
                next.as_ref().is_some_and(|next| first_is_row && next.matches('\t').count() + 1 >= columns);
            bytes += next.as_ref().map_or(0, String::len);
            if next.is_none() || is_next_row || bytes > Input::RECORD_LIMIT {
                if self.separator != '\t' || bytes > Input::RECORD_LIMIT {
                    return Err(Error::line(
                        &self.input.path,
                        self.first_line,
                        "a quotation mark opens a cell, and none closes it",
                    ));
                }
                lines.drain(1..).chain(next).rev().for_each(|line| self.put_back.push_front(line));
                break;
            }
            lines.extend(next);
            is_open = split(&format!("\"{}", lines[lines.len() - 1]), self.separator, |_| {});
        }
        Ok(Some(cells(&lines.join("\n"), self.separator)))
    }
}

/// Splits a row into its cells, and trims each.
pub(super) fn cells(row: &str, separator: char) -> Vec<String> {
    let mut cells = Vec::new();
    split(row, separator, |cell| cells.push(cell.trim().to_owned()));
    cells
}

/// Calls `visit` with each cell. Returns whether a cell opens a quotation that is not closed in `row`.
fn split(row: &str, separator: char, mut visit: impl FnMut(&str)) -> bool {
    let (mut rest, mut is_open) = (Some(row), false);
    while let Some(text) = rest.map(|text| text.trim_start_matches(' ')) {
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
