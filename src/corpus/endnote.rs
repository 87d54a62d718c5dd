//! EndNote's XML export, which Zotero and Mendeley write too.

use super::jats_front::collapse;
use super::reference::Reference;
use super::{Reader, Record};
use crate::error::Result;
use crate::formats::Input;
use crate::formats::xml::Records;

pub(super) struct EndNoteReader {
    records: Records,
    count: u64,
}

impl EndNoteReader {
    pub fn new(input: Input) -> Self {
        Self { records: Records::new(input, "record"), count: 0 }
    }
}

impl Reader for EndNoteReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        let Some(record) = self.records.next()? else { return Ok(None) };
        let first =
            |paths: &[&str]| paths.iter().find_map(|path| record.texts(path).next()).map(|text| collapse(&text));
        let mut notes = record.texts("notes").chain(record.texts("urls/related-urls/url"));
        let reference = Reference {
            pmid: notes.find_map(|note| Reference::pmid_in_note(&note)),
            accession: first(&["accession-num", "rec-number"]),
            title: first(&["titles/title"]).unwrap_or_default(),
            summary: first(&["abstract"]).unwrap_or_default(),
            date: first(&["dates/year", "dates/pub-dates/date"]).unwrap_or_default(),
            journal: first(&["periodical/full-title", "titles/secondary-title"]),
            doi: record.texts("electronic-resource-num").find_map(|field| Reference::doi_in(&field)),
            authors: record.texts("contributors/authors/author").collect(),
            keywords: record.texts("keywords/keyword").collect(),
        };
        self.count += 1;
        Ok(Some(reference.record(self.count)))
    }

    fn file_bytes(&self) -> u64 {
        self.records.input().file_bytes()
    }
}
