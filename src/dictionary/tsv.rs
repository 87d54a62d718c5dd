//! A table with the columns `id` and `name`. A concept's first row gives its preferred name.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::{Entry, Reader};
use crate::error::{Error, Result};
use crate::store::Input;

/// Titles and comments may stand above the header.
const HEADER_SEARCH_LINES: usize = 50;

pub(super) struct TsvReader<'a> {
    pub path: &'a Path,
}

struct Header {
    separator: char,
    id: usize,
    name: usize,
    columns: usize,
}

impl Header {
    fn parse(line: &str) -> Option<Self> {
        ['\t', ',', ';'].into_iter().find_map(|separator| {
            let cells = cells(line.trim_start_matches(['#', '\u{feff}']), separator);
            let column = |title| cells.iter().position(|cell| cell.trim().eq_ignore_ascii_case(title));
            Some(Self { separator, id: column("id")?, name: column("name")?, columns: cells.len() })
        })
    }
}

impl Reader for TsvReader<'_> {
    fn files(&self) -> Vec<PathBuf> {
        vec![self.path.to_owned()]
    }

    fn read(&self, emit: &mut dyn FnMut(Entry)) -> Result<()> {
        let mut input = Input::open(self.path)?;
        let mut bytes = Vec::new();
        let mut header = None;
        for _ in 0..HEADER_SEARCH_LINES {
            if header.is_none() && input.read_line(&mut bytes)? {
                header = Header::parse(&String::from_utf8_lossy(&bytes));
            }
        }
        let missing = "no header was found: the first line must name the columns `id` and `name`, with a tab between";
        let header = header.ok_or_else(|| Error::line(self.path, 1, missing))?;
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        let source = file.split('.').next().unwrap_or_default();
        while input.read_line(&mut bytes)? {
            let line = input.decode_line(&bytes);
            let cells = cells(&line, header.separator);
            let is_blank = |cells: &[Cow<str>]| cells.iter().all(|cell| cell.trim().is_empty());
            let cell = |column: usize| cells.get(column).map_or("", |cell| cell.trim());
            match (cell(header.id), cell(header.name)) {
                _ if is_blank(&cells) || line.starts_with("# ") => {}
                _ if !is_blank(cells.get(header.columns..).unwrap_or_default()) => {
                    let (found, expected) = (cells.len(), header.columns);
                    return Err(input.error(format_args!("the row has {found} cells, but the header has {expected}")));
                }
                ("", _) => return Err(input.error("the row has no id")),
                (_, "") => return Err(input.error("the row has no name")),
                (id, name)
                    if id.trim_start_matches('\u{feff}').eq_ignore_ascii_case("id")
                        && name.eq_ignore_ascii_case("name") => {}
                (id, name) => emit(Entry { id: id.into(), name: name.into(), preferred: false, source: source.into() }),
            }
        }
        Ok(())
    }
}

/// Splits a line. Spreadsheets quote some cells, while exported vocabularies have bare quotation
/// marks (`"Flu" syndrome`) that a CSV parser would take for quoting. So a cell counts as quoted
/// only if it is quoted properly from end to end.
fn cells(line: &str, separator: char) -> Vec<Cow<'_, str>> {
    let mut cells = Vec::new();
    let mut rest = Some(line);
    while let Some(text) = rest {
        let quoted = quoted_length(text).filter(|&end| text[end..].chars().next().is_none_or(|c| c == separator));
        let end = quoted.or_else(|| text.find(separator)).unwrap_or(text.len());
        cells.push(if quoted.is_some() { text[1..end - 1].replace("\"\"", "\"").into() } else { text[..end].into() });
        rest = text.get(end + 1..);
    }
    cells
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

    fn read(bytes: &[u8]) -> Result<Vec<String>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        let mut rows = Vec::new();
        TsvReader { path: file.path() }.read(&mut |entry| rows.push(format!("{}={}", entry.id, entry.name)))?;
        Ok(rows)
    }

    #[test]
    fn files_as_people_save_them_give_the_same_rows() {
        for file in [
            &b"id\tname\n007\tSj\xc3\xb6gren, primary\n"[..],
            b"\xef\xbb\xbfMy terms\r\n\r\nName\tID\tnote\r\n\"Sj\xc3\xb6gren, primary\"\t007\t\r\n\t\t\r\n",
            b"id;name\r007; Sj\xf6gren, primary",
        ] {
            assert_eq!(read(file).unwrap(), ["007=Sjögren, primary"]);
        }
    }

    #[test]
    fn bare_quotation_marks_are_text() {
        assert_eq!(read(b"id\tname\n1\t\"Flu\" syndrome\n2\t\"open\n").unwrap(), ["1=\"Flu\" syndrome", "2=\"open"]);
    }

    #[test]
    fn a_broken_row_is_named() {
        for file in ["id\tname\n1\ta\n2 b\n", "id,name\n1,a\n2,Leukemia, acute\n"] {
            assert!(read(file.as_bytes()).unwrap_err().to_string().contains("line 3"));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn quoted_cells_come_back(row in prop::collection::vec("[aβ\",\t]{0,6}", 1..4)) {
            let quoted: Vec<_> = row.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
            let line = quoted.join("\t");
            prop_assert_eq!(cells(&line, '\t'), row);
        }
    }
}
