//! Tells corpus formats apart by their content, and opens the right reader.

use std::path::Path;

use super::endnote::EndNoteReader;
use super::exports::{self, Export, ExportReader};
use super::table::TableReader;
use super::{Columns, Reader, Record, archive, bioc, jats, json, nbib, pubmed, pubtator, text};
use crate::error::{Error, Result};
use crate::formats::tabular::{self, Table};
use crate::formats::{Input, xml};

/// Any content could pass for plain text, so a file is read as plain text only if it has one of these endings.
const TEXT_ENDINGS: [&str; 3] = ["txt", "text", "md"];
const TABLE_ENDINGS: [&str; 3] = ["csv", "tsv", "tab"];

pub(super) fn open(path: &Path, columns: &Columns) -> Result<Box<dyn Reader>> {
    if tabular::is_binary(path) { open_binary(path, columns) } else { read(Input::open(path)?, columns) }
}

/// Opens a spreadsheet or a Parquet file.
pub(super) fn open_binary(path: &Path, columns: &Columns) -> Result<Box<dyn Reader>> {
    match Table::open(path, None, |header| columns.known(header))? {
        Ok(table) => Ok(Box::new(TableReader::new(table, columns))),
        Err(first_row) => Err(columns.not_found(path, &first_row)),
    }
}

pub(super) fn read(input: Input, columns: &Columns) -> Result<Box<dyn Reader>> {
    let (head, path) = (input.head.trim_start().to_owned(), input.path.clone());
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ending = name.trim_end_matches(".gz").trim_end_matches(".zst").rsplit('.').next().unwrap_or_default();
    let (is_text, root) = (TEXT_ENDINGS.contains(&ending), xml::root_name(&head));
    let is_json = head.trim_start_matches(|c: char| c == '[' || c.is_whitespace()).starts_with('{');
    // Plain text may have a line that says `Abstract`, so a table's header must have at least two known column titles.
    let is_header = |line: &str| {
        columns.known(
            &line.split(['\t', ',', ';']).map(|cell| cell.trim().trim_matches('"').to_owned()).collect::<Vec<_>>(),
        ) > 1
    };
    let has_header = head.lines().take(5).any(is_header);
    Ok(match root.as_deref() {
        _ if input.is_tar => Box::new(archive::ArchiveReader::new(input, read)),
        _ if head.is_empty() && !is_text => return Err(Error::file(&path, "the file is empty")),
        Some("article" | "articles" | "pmc-articleset") => Box::new(jats::JatsReader::new(input)),
        Some("collection") => Box::new(bioc::BiocReader::new(input)),
        Some("xml") if head.contains("<records>") => Box::new(EndNoteReader::new(input)),
        _ if head.starts_with('<')
            && !head.starts_with("<1>")
            && (!is_text || head.starts_with("<?xml") || root.as_ref().is_some_and(|root| root.ends_with("Set"))) =>
        {
            Box::new(pubmed::PubmedReader::new(input))
        }
        _ if is_json && (!is_text || head.contains("\":")) => Box::new(json::JsonReader::new(input, columns.clone())),
        _ if nbib::is_nbib(&head) => Box::new(nbib::NbibReader::new(input)),
        _ if let Some(export) = Export::of(&head) => Box::new(ExportReader::new(input, export)),
        _ if pubtator::is_pubtator(&head) => Box::new(pubtator::PubtatorReader::new(input)),
        _ if let Some(kind) = exports::unsupported(&head).filter(|_| !has_header) => {
            let remedy = "export the references as RIS or CSV, or from PubMed in its own format";
            return Err(Error::file(&path, format_args!("this looks like {kind}, which is not read: {remedy}")));
        }
        _ if is_text && !has_header && !is_tabulated(&head) => Box::new(Some(text::read(input)?)),
        _ => match Table::delimited(input, |header| {
            if header.len() > 1 || TABLE_ENDINGS.contains(&ending) { columns.known(header) } else { 0 }
        })? {
            Ok(table) => Box::new(TableReader::new(table, columns)),
            Err(first_row) if is_text || TABLE_ENDINGS.contains(&ending) => {
                return Err(columns.not_found(&path, &first_row));
            }
            Err(_) => {
                let start: String = head.chars().take(40).collect();
                let cause = format!("no known format starts with {start:?}. Plain text needs the ending .txt");
                return Err(Error::line(&path, 1, cause));
            }
        },
    })
}

/// Whether the first lines all have the same number of tabs, and the first is like a header.
fn is_tabulated(head: &str) -> bool {
    let mut lines =
        head.split(['\r', '\n']).filter(|line| !line.is_empty()).map(|line| line.split('\t').collect::<Vec<_>>());
    let titles = lines.next().unwrap_or_default();
    let is_title = |title: &&str| title.len() < 40 && title.starts_with(char::is_alphabetic) && !title.ends_with(':');
    let widths: Vec<_> = lines.take(2).map(|cells| cells.len()).collect();
    titles.len() > 3 && titles.iter().all(is_title) && widths == [titles.len(); 2]
}

/// The reader of a file that holds a single record, which has been read already.
impl Reader for Option<Record> {
    fn next_record(&mut self) -> Result<Option<Record>> {
        Ok(self.take())
    }

    fn file_bytes(&self) -> u64 {
        0
    }
}
