//! PubMed's own text export, which citation managers know as `.nbib` or MEDLINE.

use super::{Author, Citation, Document, Reader, Record};
use crate::error::Result;
use crate::formats::Input;

const FIRST_TAG: &str = "PMID-";

pub(super) fn is_nbib(head: &str) -> bool {
    head.starts_with(FIRST_TAG)
}

pub(super) struct NbibReader {
    input: Input,
    /// The tags and values read so far of the current record.
    fields: Vec<(String, String)>,
    bytes: usize,
}

impl NbibReader {
    pub fn new(input: Input) -> Self {
        Self { input, fields: Vec::new(), bytes: 0 }
    }
}

impl Reader for NbibReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        let mut bytes = Vec::new();
        while self.input.read_line(&mut bytes)? {
            let line = self.input.decode_line(&bytes);
            let line = line.trim_start_matches('\u{feff}');
            self.bytes =
                if line.starts_with(FIRST_TAG) { 0 } else { self.bytes + line.len() + size_of::<(String, String)>() };
            let tagged = line
                .split_at_checked(4)
                .and_then(|(tag, rest)| Some((tag.trim().to_owned(), rest.strip_prefix('-')?.trim().to_owned())));
            match (tagged, self.fields.last_mut()) {
                _ if self.bytes > Input::RECORD_LIMIT => return Err(self.input.error(Input::too_long())),
                _ if line.trim().is_empty() => {}
                (_, Some((_, value))) if line.starts_with([' ', '\t']) => value.extend([" ", line.trim()]),
                (Some((tag, value)), _) if tag == "PMID" && value.is_empty() => {
                    return Err(self.input.error("the PMID is empty"));
                }
                (Some(field), Some(_)) if field.0 == "PMID" => {
                    return Ok(record(&std::mem::replace(&mut self.fields, vec![field])));
                }
                (Some(field), _) => self.fields.push(field),
                (None, _) => return Err(self.input.error("expected a tag such as `AB  -`, or an indented line")),
            }
        }
        Ok(record(&std::mem::take(&mut self.fields)))
    }

    fn file_bytes(&self) -> u64 {
        self.input.file_bytes()
    }
}

fn record(fields: &[(String, String)]) -> Option<Record> {
    let all =
        |wanted: &'static str| fields.iter().filter(move |(tag, _)| tag == wanted).map(|(_, value)| value.clone());
    let mut document = Document::new(all("PMID").next()?, 1, &all("TI").chain(all("BTI")).next().unwrap_or_default());
    all("AB").for_each(|text| document.append(Document::ABSTRACT, &text));
    document.citation = Some(Citation {
        year: all("DP").find_map(|date| Citation::year_in(&date)),
        journal: all("JT").next(),
        doi: all("LID").chain(all("AID")).find_map(|id| id.strip_suffix(" [doi]").map(str::to_owned)),
        languages: Some(all("LA").collect()),
        publication_types: Some(all("PT").collect()),
        published: all("DP").find_map(|date| Citation::first_day_in(&date)),
        pmcid: all("PMC").find_map(|id| Citation::pmcid_in(&id)),
        keywords: Some(all("OT").map(|keyword| keyword.trim_start_matches('*').to_owned()).collect()),
        authors: Some(authors(fields)),
        // The format has the headings' names, but not their ids.
        mesh_ids: None,
        major_mesh_ids: None,
        retracted: Some(all("RIN").next().is_some() || all("PT").any(|kind| kind == Citation::RETRACTED)),
    });
    Some(Record::Document(Box::new(document)))
}

/// An author's fields follow their name, up to the next person. Old records have one affiliation, before all names.
fn authors(fields: &[(String, String)]) -> Vec<Author> {
    let name_tag = if fields.iter().any(|(tag, _)| tag == "FAU") { "FAU" } else { "AU" };
    let (mut authors, mut next, mut is_other_person) = (Vec::<Author>::new(), Author::default(), false);
    for (tag, value) in fields {
        match tag.as_str() {
            tag if tag == name_tag || tag == "CN" => {
                authors.push(Author { name: value.clone(), ..std::mem::take(&mut next) });
                is_other_person = false;
            }
            "FED" | "ED" | "FIR" | "IR" => is_other_person = true,
            _ if is_other_person => {}
            "AD" => authors.last_mut().unwrap_or(&mut next).affiliations.push(value.clone()),
            "AUID" if value.starts_with("ORCID") => {
                authors.last_mut().unwrap_or(&mut next).orcid = Author::orcid_in(value)
            }
            _ => {}
        }
    }
    authors
}
