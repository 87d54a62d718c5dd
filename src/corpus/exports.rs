//! Citation exports in which each line has a tag: RIS, Web of Science's plain text, EndNote's tagged text, and Embase's
//! CSV with its fields by row.

use super::reference::Reference;
use super::{Reader, Record};
use crate::error::Result;
use crate::formats::Input;
use crate::formats::tabular::cells_of_line;

/// What a field counts for beside its text, towards the limit on a record.
const FIELD_BYTES: usize = 64;
/// What may follow a tag. A word processor or a web page turns the plain space and hyphen into the others.
const SPACES: [char; 4] = [' ', '\t', '\u{a0}', '\u{202f}'];
const DASHES: [char; 6] = ['-', '\u{2010}', '\u{2011}', '\u{2013}', '\u{2014}', '\u{2212}'];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Export {
    Ris,
    WebOfScience,
    EndNote,
    /// With the separator of its cells, which a spreadsheet may have changed.
    EmbaseRows(char),
}

/// For each part of a reference, its tags, best first.
struct Tags {
    title: &'static [&'static str],
    summary: &'static [&'static str],
    date: &'static [&'static str],
    journal: &'static [&'static str],
    doi: &'static [&'static str],
    pmid: &'static [&'static str],
    /// The database's own number for the record.
    accession: &'static [&'static str],
    /// Free text that may give a PMID.
    notes: &'static [&'static str],
    authors: &'static [&'static str],
    keywords: &'static [&'static str],
}

impl Export {
    pub fn of(head: &str) -> Option<Self> {
        let starts = |export: Self| head.split(['\r', '\n']).take(12).any(|line| export.starts_record(line));
        let has_tag = |tag: &str| {
            head.split(['\r', '\n']).any(|line| line.strip_prefix(tag).is_some_and(|rest| rest.starts_with(SPACES)))
        };
        let first_tag = head.split_once(SPACES).map_or("", |(tag, _)| tag);
        match () {
            _ if starts(Self::Ris) => Some(Self::Ris),
            _ if first_tag == "FN" && has_tag("VR") || first_tag == "PT" && has_tag("TI") => Some(Self::WebOfScience),
            _ if first_tag == "%0" => Some(Self::EndNote),
            _ => [',', ';', '\t'].into_iter().map(Self::EmbaseRows).find(|&export| {
                let mut fields = head.split(['\r', '\n']).filter_map(|line| export.field(line));
                starts(export)
                    && fields.any(|(tag, _)| ["SOURCE", "SOURCE TITLE", "AUTHOR NAMES", "ABSTRACT"].contains(&&*tag))
            }),
        }
    }

    fn starts_record(self, line: &str) -> bool {
        let first_tag = match self {
            Self::Ris => "TY",
            Self::WebOfScience => "PT",
            Self::EndNote => "%0",
            Self::EmbaseRows(_) => "TITLE",
        };
        self.field(line).is_some_and(|(tag, _)| tag == first_tag)
    }

    /// A line's tag and value. `None` if it has no tag.
    fn field(self, line: &str) -> Option<(String, String)> {
        if let Self::EmbaseRows(separator) = self {
            return embase_field(line, separator);
        }
        let is_tag = |tag: &str| matches!(tag.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9']);
        let is_apart = |rest: &&str| rest.is_empty() || rest.starts_with(SPACES);
        let (tag, rest) = line.split_at_checked(2)?;
        let value = match self {
            Self::Ris if is_tag(tag) => {
                let rest = rest.strip_prefix(SPACES)?;
                let after_two_spaces = rest.strip_prefix(SPACES).and_then(|rest| rest.strip_prefix(DASHES));
                after_two_spaces.or(rest.strip_prefix(DASHES).filter(is_apart))?
            }
            Self::WebOfScience if is_tag(tag) => Some(rest).filter(is_apart)?,
            Self::EndNote if tag.starts_with('%') => Some(rest).filter(is_apart)?,
            _ => return None,
        };
        Some((tag.to_owned(), value.trim().to_owned()))
    }

    fn tags(self) -> Tags {
        match self {
            Self::Ris => Tags {
                title: &["TI", "T1", "CT", "BT"],
                summary: &["AB", "N2"],
                date: &["PY", "Y1", "DA"],
                journal: &["JF", "T2", "JO", "JA", "J2"],
                doi: &["DO", "L2", "L3", "M3", "UR"],
                // Scopus has it under C2, and Embase under C5.
                pmid: &["PM", "C2", "C5"],
                accession: &["AN", "U2", "ID"],
                notes: &["N1", "M2", "UR"],
                authors: &["AU", "A1"],
                keywords: &["KW"],
            },
            Self::WebOfScience => Tags {
                title: &["TI"],
                summary: &["AB"],
                date: &["PY", "EA"],
                journal: &["SO"],
                doi: &["DI"],
                pmid: &["PM"],
                accession: &["UT"],
                notes: &[],
                authors: &["AF", "AU"],
                keywords: &["DE"],
            },
            Self::EndNote => Tags {
                title: &["%T"],
                summary: &["%X"],
                date: &["%D"],
                journal: &["%J", "%B"],
                doi: &["%R"],
                pmid: &[],
                accession: &["%M", "%F"],
                notes: &["%Z", "%U"],
                authors: &["%A"],
                keywords: &["%K"],
            },
            Self::EmbaseRows(_) => Tags {
                title: &["TITLE"],
                summary: &["ABSTRACT"],
                date: &["PUBLICATION YEAR", "DATE OF PUBLICATION"],
                journal: &["SOURCE TITLE"],
                doi: &["DOI"],
                pmid: &["MEDLINE PMID"],
                accession: &["PUI", "EMBASE ACCESSION ID"],
                notes: &[],
                authors: &["AUTHOR NAMES"],
                keywords: &["AUTHOR KEYWORDS"],
            },
        }
    }

    fn record(self, fields: &[(String, String)], number: u64) -> Record {
        let of_tag = |wanted: &'static str| {
            fields
                .iter()
                .filter(move |(tag, value)| tag == wanted && !value.is_empty())
                .map(|(_, value)| value.as_str())
        };
        let all = |tags: &'static [&str]| tags.iter().flat_map(move |tag| of_tag(tag));
        let of_best = |tags: &'static [&str]| {
            tags.iter().find(|tag| of_tag(tag).next().is_some()).into_iter().flat_map(move |tag| of_tag(tag))
        };
        let joined = |tags| of_best(tags).flat_map(str::lines).collect::<Vec<_>>().join(" ");
        let first = |tags| all(tags).next().map(|value| value.replace('\n', " "));
        let tags = self.tags();
        let keywords = if self == Self::WebOfScience {
            joined(tags.keywords)
        } else {
            all(tags.keywords).collect::<Vec<_>>().join(";")
        };
        let reference = Reference {
            pmid: all(tags.pmid)
                .find_map(Reference::pmid)
                .or_else(|| all(tags.notes).find_map(Reference::pmid_in_note)),
            accession: first(tags.accession).or_else(|| all(tags.notes).find_map(Reference::scopus_id_in)),
            title: first(tags.title).unwrap_or_default(),
            summary: joined(tags.summary),
            date: first(tags.date).unwrap_or_default(),
            journal: first(tags.journal),
            doi: all(tags.doi).find_map(Reference::doi_in),
            authors: of_best(tags.authors).flat_map(str::lines).map(str::to_owned).collect(),
            keywords: keywords
                .split([';', '\n'])
                .map(str::trim)
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect(),
        };
        reference.record(number)
    }
}

/// A spreadsheet drops the quotation marks, and pads rows with empty cells. A row of only those gets an empty tag.
fn embase_field(line: &str, separator: char) -> Option<(String, String)> {
    let mut cells = cells_of_line(line, separator).into_iter().filter(|cell| !cell.is_empty());
    let tag = cells.next().unwrap_or_default();
    // Tags are in capitals, but for one letter of `AiP`.
    let is_tag = line.starts_with('"') || !line.is_empty() && tag.matches(char::is_lowercase).count() < 2;
    let joint = if matches!(&*tag, "ABSTRACT" | "TITLE") { " " } else { "\n" };
    is_tag.then(|| (tag, cells.collect::<Vec<_>>().join(joint)))
}

pub(super) struct ExportReader {
    input: Input,
    export: Export,
    /// The tags and values so far of the open record. It is empty between records.
    fields: Vec<(String, String)>,
    bytes: usize,
    count: u64,
}

impl ExportReader {
    pub fn new(input: Input, export: Export) -> Self {
        Self { input, export, fields: Vec::new(), bytes: 0, count: 0 }
    }

    fn close(&mut self) -> Option<Record> {
        let fields = Some(std::mem::take(&mut self.fields)).filter(|fields| !fields.is_empty())?;
        (self.count, self.bytes) = (self.count + 1, 0);
        Some(self.export.record(&fields, self.count))
    }
}

impl Reader for ExportReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        let (mut bytes, export) = (Vec::new(), self.export);
        while self.input.read_line(&mut bytes)? {
            let line = self.input.decode_line(&bytes);
            let line = line.trim_start_matches('\u{feff}');
            self.bytes += if self.fields.is_empty() { 0 } else { line.len() + FIELD_BYTES };
            let closed = match (export.field(line), self.fields.last_mut()) {
                _ if self.bytes > Input::RECORD_LIMIT => return Err(self.input.error(Input::too_long())),
                (Some(field), _) if export.starts_record(line) => {
                    let closed = self.close();
                    self.fields.push(field);
                    closed
                }
                (Some((tag, value)), Some(_)) if tag == "ER" && value.is_empty() => self.close(),
                (Some(field), Some(_)) => {
                    self.fields.push(field);
                    None
                }
                (None, Some((_, value))) if !line.trim().is_empty() => {
                    value.extend([if value.is_empty() { "" } else { "\n" }, line.trim()]);
                    None
                }
                (Some((tag, _)), None) if export.tags().title.contains(&&*tag) => {
                    return Err(self
                        .input
                        .error("this title is outside any record: the line with the record's type is missing"));
                }
                // Ovid numbers the records and puts links between them, and Web of Science has a header.
                _ => None,
            };
            if closed.is_some() {
                return Ok(closed);
            }
        }
        if !self.fields.is_empty() && matches!(export, Export::Ris | Export::WebOfScience) {
            return Err(self.input.error("the file is truncated: its last record does not end with `ER`"));
        }
        Ok(self.close())
    }

    fn file_bytes(&self) -> u64 {
        self.input.file_bytes()
    }
}

/// The name of an export that is not read, if the file starts like one. It must not be taken for plain text.
pub(super) fn unsupported(head: &str) -> Option<&'static str> {
    let lines: Vec<_> = head.split(['\r', '\n']).map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let has = |start: &str| lines.iter().any(|line| line.starts_with(start));
    let is_entry = |line: &&str| {
        let kind = line.strip_prefix('@').and_then(|rest| Some(rest.split_once('{')?.0.to_lowercase()));
        kind.is_some_and(|kind| {
            ["article", "book", "conference", "incollection", "inproceedings", "misc"].contains(&&*kind)
        })
    };
    let is_tagged = |line: &&&str| Export::Ris.field(line).is_some();
    let is_from_pubmed = head.starts_with("1. ") && (has("Author information:") || has("PMID: "))
        || head.starts_with("1: ") && head.contains("PMID:");
    match () {
        _ if lines.iter().take(5).any(is_entry) => Some("BibTeX"),
        _ if head.starts_with("Scopus") && has("EXPORT DATE") => Some("Scopus's plain text"),
        _ if has("RECORD 1") && lines.contains(&"TITLE") => Some("Embase's plain text"),
        _ if lines.contains(&"<1>") => Some("Ovid's plain text"),
        _ if head.starts_with("RT ") && has("T1 ") => Some("RefWorks' tagged text"),
        _ if has("Reference Type: ") && has("Title: ") => Some("EndNote's display of all fields"),
        _ if is_from_pubmed => Some("PubMed's summaries or abstracts as text"),
        _ if lines.iter().take(8).filter(is_tagged).count() > 2 => Some("a tagged export that lacks its first tag"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn wrapped_records_come_back(abstracts in prop::collection::vec(prop::collection::vec("[a-cβ-]{1,5}%?x", 1..4), 1..4), kind in 0..3usize) {
            let [start, wrap, end] = [["TY  - JOUR\nAB  - ", "\n", "\nER  - \n"], ["PT J\nTI \nAB ", "\n   ", "\nER\n\n"], ["%0 Book\n%X ", "\n", "\n\n"]][kind];
            let text: String = abstracts.iter().map(|words| format!("{start}{}{end}", words.join(wrap))).collect();
            let export = Export::of(&text).unwrap();
            let mut reader = ExportReader::new(Input::of_bytes("export".into(), text.into()).unwrap(), export);
            for words in &abstracts {
                let Ok(Some(Record::Document(document))) = reader.next_record() else { panic!("a document is missing") };
                prop_assert_eq!(document.text, words.join(" "));
            }
            prop_assert!(reader.next_record().unwrap().is_none());
        }
    }
}
