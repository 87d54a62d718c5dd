//! PubTator: a title line and an abstract line per document, then its labels. The text is kept
//! exactly as given, because the labels' offsets count on it.

use std::path::Path;

use super::{Document, Reader, Record};
use crate::error::Result;
use crate::formats::Input;
use crate::text::CharSpan;

/// The NCBI disease corpus divides its mentions into these classes.
const DISEASE_CLASSES: [&str; 4] = ["specificdisease", "diseaseclass", "modifier", "compositemention"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub span: CharSpan,
    /// In lower case.
    pub entity_type: String,
    pub concept_ids: Vec<String>,
}

pub(crate) struct LabelledDocument {
    pub document: Document,
    pub labels: Vec<Label>,
}

/// Reads a whole file with its labels. If several documents share an id, only the last is kept.
pub(crate) fn read_labelled(path: &Path) -> Result<Vec<LabelledDocument>> {
    let mut reader = PubtatorReader { reads_labels: true, ..PubtatorReader::new(Input::open(path)?) };
    let mut documents: Vec<_> = std::iter::from_fn(|| reader.next_document().transpose()).collect::<Result<_>>()?;
    let mut seen = foldhash::HashSet::default();
    documents.reverse();
    documents.retain(|labelled| seen.insert(labelled.document.id.clone()));
    documents.reverse();
    Ok(documents)
}

pub(super) fn is_pubtator(head: &str) -> bool {
    matches!(passage(head), Some((_, "t", _)))
}

/// Splits `id|t|text` or `id|a|text`.
fn passage(line: &str) -> Option<(&str, &str, &str)> {
    let (id, rest) = line.split_once('|')?;
    let (kind, text) = rest.split_once('|')?;
    (!id.is_empty() && !id.contains(['\t', '\n']) && matches!(kind, "t" | "a")).then_some((id, kind, text))
}

pub(super) struct PubtatorReader {
    input: Input,
    line: Vec<u8>,
    open: Option<LabelledDocument>,
    /// The open document's length in characters.
    length: usize,
    reads_labels: bool,
}

impl PubtatorReader {
    pub fn new(input: Input) -> Self {
        Self { input, line: Vec::new(), open: None, length: 0, reads_labels: false }
    }

    fn next_document(&mut self) -> Result<Option<LabelledDocument>> {
        while self.input.read_line(&mut self.line)? {
            let input = &self.input;
            let line =
                str::from_utf8(&self.line).map_err(|_| input.error("not valid UTF-8: save the file as UTF-8"))?;
            let line = line.trim_start_matches('\u{feff}');
            match (passage(line), &mut self.open) {
                (Some((id, "t", title)), open) => {
                    self.length = title.chars().count();
                    let document = Document::new(id.to_owned(), 1, title);
                    if let Some(finished) = open.replace(LabelledDocument { document, labels: Vec::new() }) {
                        return Ok(Some(finished));
                    }
                }
                (Some((id, _, text)), Some(open)) if id == open.document.id && open.document.sections.len() == 1 => {
                    self.length += 1 + text.chars().count();
                    open.document.text.push(' ');
                    open.document.push_section(Document::ABSTRACT, text);
                }
                (Some((id, ..)), _) => {
                    return Err(input.error(format_args!("the abstract of {id} does not follow its title")));
                }
                (None, _) if line.trim().is_empty() => {}
                (None, Some(open)) if line.split_once('\t').is_some_and(|(id, _)| id == open.document.id) => {
                    if self.reads_labels {
                        open.labels.extend(label(line, self.length).map_err(|cause| input.error(cause))?);
                    }
                }
                (None, _) => {
                    return Err(input.error("expected `id|t|title`, `id|a|abstract` or a label of the document above"));
                }
            }
        }
        Ok(self.open.take())
    }
}

/// A mention line's label, or `None` for a relation line.
fn label(line: &str, length: usize) -> Result<Option<Label>, String> {
    let cells: Vec<_> = line.split('\t').collect();
    let Ok(start) = cells[1].parse::<u32>() else { return Ok(None) };
    let [_, _, end, _, kind, ..] = cells[..] else {
        return Err("a mention needs an id, a start, an end, its text and a type".into());
    };
    let end = end.parse().ok().filter(|&end| start <= end && end as usize <= length);
    let end = end.ok_or_else(|| format!("{start}..{} is not a span of a text of {length} characters", cells[2]))?;
    let kind = kind.trim().to_lowercase();
    let ids = cells.get(5).unwrap_or(&"").split(['|', '+', ',']).map(str::trim);
    Ok(Some(Label {
        span: CharSpan { start, end },
        entity_type: if DISEASE_CLASSES.contains(&kind.as_str()) { "disease".into() } else { kind },
        concept_ids: ids.filter(|id| !matches!(*id, "" | "-" | "-1")).map(str::to_owned).collect(),
    }))
}

impl Reader for PubtatorReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        Ok(self.next_document()?.map(|labelled| Record::Document(Box::new(labelled.document))))
    }

    fn file_bytes(&self) -> u64 {
        self.input.file_bytes()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Result<Vec<LabelledDocument>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        read_labelled(file.path())
    }

    #[test]
    fn mentions_are_read_and_relations_passed_over() {
        let documents =
            read("1|t|Gout\r\n1|a|A|b \r\n1\t0\t4\tGout\tModifier\t D1|D2+-1\r\n1\tCID\tD1\tD2\r\n").unwrap();
        let concept_ids = vec!["D1".to_owned(), "D2".to_owned()];
        let expected = Label { span: CharSpan { start: 0, end: 4 }, entity_type: "disease".into(), concept_ids };
        assert_eq!(documents[0].document.text, "Gout A|b ");
        assert_eq!(documents[0].labels, [expected]);
    }

    #[test]
    fn a_stray_line_or_a_label_past_the_end_is_an_error() {
        for text in ["1|t|T\n1|a|A\nwrapped text\n", "1|t|T\n1|a|A\n1\t0\t9\tT\tDisease\n"] {
            assert!(read(text).err().unwrap().to_string().contains("line 3"));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn text_is_kept_exactly(title in "\\PC{0,30}", body in "(\\PC|[|\t ]){0,30}") {
            let documents = read(&format!("x|t|{title}\nx|a|{body}\n\n")).unwrap();
            prop_assert_eq!(&documents[0].document.text, &format!("{title} {body}"));
        }
    }
}
