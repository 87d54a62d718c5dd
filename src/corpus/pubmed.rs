//! PubMed XML: baseline and update files, E-utilities replies, and `MedlineCitationSet` files from before 2017.

use quick_xml::XmlVersion;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::skipper::Skipper;
use super::{Citation, Document, Reader, Record};
use crate::error::Result;
use crate::formats::Input;
use crate::formats::xml::{DEPTH_LIMIT, describe};

/// Where an element stands. A tag means something only under the right parent: `PMID` also
/// occurs in comments on other articles, and `AbstractText` in translations.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Set,
    Record,
    Deletions,
    Citation,
    Article,
    Journal,
    Date,
    Abstract,
    PublicationTypes,
    Headings,
    Corrections,
    Data,
    Ids,
    Field(Field),
    /// Inline markup in a field.
    Markup,
    Ignored,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Pmid,
    DeletedPmid,
    Title,
    BookTitle,
    Section,
    Journal,
    Date,
    Doi,
    Language,
    PublicationType,
}

#[derive(Default)]
struct Draft {
    pmid: String,
    version: i32,
    title: Option<String>,
    book_title: String,
    sections: Vec<(String, String)>,
    citation: Citation,
}

#[derive(Default)]
struct Parser {
    places: Vec<Place>,
    has_root: bool,
    draft: Draft,
    /// The text of the open field, if there is one.
    field: Option<String>,
    label: String,
    deleted_version: i32,
}

pub(super) struct PubmedReader {
    xml: quick_xml::Reader<Input>,
    buffer: Vec<u8>,
    parser: Parser,
    skipper: Skipper,
}

type Parsed<T> = std::result::Result<T, String>;

impl PubmedReader {
    pub fn new(input: Input) -> Self {
        Self {
            xml: quick_xml::Reader::from_reader(input),
            buffer: Vec::new(),
            parser: Parser::default(),
            skipper: Skipper::default(),
        }
    }

    fn parse_record(&mut self) -> Parsed<Option<Record>> {
        let parser = &mut self.parser;
        self.xml.get_mut().start_record();
        loop {
            self.buffer.clear();
            self.xml.config_mut().trim_text_start = parser.field.is_none();
            let record = match self.xml.read_event_into(&mut self.buffer).map_err(describe)? {
                Event::Start(element) => {
                    parser.open(&element)?;
                    if parser.places.last() == Some(&Place::Ignored) {
                        self.skipper
                            .skip_content(&mut self.xml.stream(), element.name().0)
                            .map_err(|error| error.to_string())?;
                    }
                    None
                }
                Event::Empty(element) => parser.open(&element).and_then(|()| parser.close())?,
                Event::End(_) => parser.close()?,
                Event::Text(text) if parser.field.is_some() => parser.text(&text.xml10_content()),
                Event::CData(text) => parser.text(&text.xml10_content()),
                Event::GeneralRef(name) if parser.field.is_some() => match name.resolve_char_ref().map_err(describe)? {
                    Some(c) => parser.text(c.encode_utf8(&mut [0; 4])),
                    None => {
                        parser.text(resolve_xml_entity(&name).ok_or_else(|| format!("unknown entity &{};", &*name))?)
                    }
                },
                Event::Text(text) if parser.places.is_empty() && !text.trim_matches(is_blank).is_empty() => {
                    return Err("there is text outside the root element".into());
                }
                Event::Eof if !parser.has_root => return Err("the XML has no root element".into()),
                Event::Eof if !parser.places.is_empty() => {
                    return Err("the file is truncated: it ends before its root element closes".into());
                }
                Event::Eof => return Ok(None),
                _ => None,
            };
            if record.is_some() {
                return Ok(record);
            }
        }
    }
}

/// A byte order mark counts as blank, because files joined with `cat` may have one in the middle.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

impl Reader for PubmedReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        self.parse_record().map_err(|cause| {
            let (input, byte) = (self.xml.get_ref(), self.xml.buffer_position());
            match self.parser.draft.pmid.as_str() {
                "" => input.error_at(byte, cause),
                pmid => input.error_at(byte, format_args!("in PMID {pmid}: {cause}")),
            }
        })
    }

    fn file_bytes(&self) -> u64 {
        self.xml.get_ref().file_bytes()
    }

    fn is_pubmed(&self) -> bool {
        true
    }
}

impl Parser {
    fn text(&mut self, text: &str) -> Option<Record> {
        self.field.as_mut()?.push_str(text);
        None
    }

    fn open(&mut self, element: &BytesStart) -> Parsed<()> {
        if self.places.len() == DEPTH_LIMIT {
            return Err(format!("elements are nested deeper than the limit of {DEPTH_LIMIT}"));
        }
        let place = match self.places.last() {
            Some(Place::Ignored) => Place::Ignored,
            Some(Place::Field(_) | Place::Markup) => Place::Markup,
            Some(&parent) => self.place(parent, element)?,
            None => match element.name().0 {
                "PubmedArticleSet" | "PubmedBookArticleSet" | "MedlineCitationSet" => Place::Set,
                "html" | "HTML" => return Err("this is an HTML page, not PubMed XML: download it again".into()),
                root => {
                    return Err(format!(
                        "the root element is <{root}>, but PubMed XML has <PubmedArticleSet>, JATS <article> and BioC <collection>"
                    ));
                }
            },
        };
        if let Place::Field(_) = place {
            self.field = Some(String::new());
        }
        self.has_root = true;
        self.places.push(place);
        Ok(())
    }

    fn place(&mut self, parent: Place, element: &BytesStart) -> Parsed<Place> {
        use Place as P;
        let citation = &mut self.draft.citation;
        Ok(match (parent, element.name().0) {
            (P::Set, "PubmedArticle" | "PubmedBookArticle") => P::Record,
            (P::Set | P::Record, "MedlineCitation") | (P::Record, "BookDocument") => P::Citation,
            (P::Set, "DeleteCitation" | "DeleteDocument") => P::Deletions,
            (P::Set, other) => return Err(format!("<{other}> is not a PubMed record")),
            (P::Deletions, "PMID") => {
                self.deleted_version = version(element)?;
                P::Field(Field::DeletedPmid)
            }
            (P::Citation, "PMID") => {
                self.draft.version = version(element)?;
                P::Field(Field::Pmid)
            }
            (P::Citation, "Article") => P::Article,
            (P::Article | P::Citation, "ArticleTitle") => P::Field(Field::Title),
            (P::Article | P::Citation, "Abstract") => P::Abstract,
            (P::Abstract, "AbstractText") => {
                self.label = attribute(element, "Label")?;
                P::Field(Field::Section)
            }
            (P::Article, "Journal") | (P::Journal, "JournalIssue") | (P::Citation, "Book") => P::Journal,
            (P::Journal, "Title") => P::Field(Field::Journal),
            (P::Journal, "BookTitle") => P::Field(Field::BookTitle),
            (P::Journal, "PubDate") => P::Date,
            (P::Date, "Year" | "MedlineDate") => P::Field(Field::Date),
            (P::Article | P::Citation, "Language") => P::Field(Field::Language),
            (P::Article, "PublicationTypeList") => P::PublicationTypes,
            (P::PublicationTypes | P::Citation, "PublicationType") => P::Field(Field::PublicationType),
            (P::Citation, "MeshHeadingList") | (P::Headings, "MeshHeading") => P::Headings,
            (P::Headings, "DescriptorName") => {
                let id = attribute(element, "UI")?;
                citation.mesh_ids.get_or_insert_default().extend((!id.is_empty()).then(|| format!("MESH:{id}")));
                P::Ignored
            }
            (P::Citation, "CommentsCorrectionsList") => P::Corrections,
            (P::Corrections, "CommentsCorrections") => {
                *citation.retracted.get_or_insert(false) |= attribute(element, "RefType")? == "RetractionIn";
                P::Ignored
            }
            (P::Record, "PubmedData" | "PubmedBookData") => P::Data,
            (P::Data | P::Citation, "ArticleIdList") => P::Ids,
            (P::Ids, "ArticleId") if attribute(element, "IdType")? == "doi" => P::Field(Field::Doi),
            (P::Article, "ELocationID")
                if attribute(element, "EIdType")? == "doi" && attribute(element, "ValidYN")? != "N" =>
            {
                P::Field(Field::Doi)
            }
            _ => P::Ignored,
        })
    }

    fn close(&mut self) -> Parsed<Option<Record>> {
        match (self.places.pop(), self.places.last()) {
            (Some(Place::Field(field)), _) => {
                let text = self.field.take().unwrap_or_default();
                self.store(field, text.trim().to_owned())
            }
            (Some(Place::Record | Place::Citation), Some(Place::Set)) => {
                std::mem::take(&mut self.draft).finish().map(Some)
            }
            _ => Ok(None),
        }
    }

    fn store(&mut self, field: Field, text: String) -> Parsed<Option<Record>> {
        let citation = &mut self.draft.citation;
        match field {
            Field::DeletedPmid if text.is_empty() => return Err("a deletion has an empty PMID".into()),
            _ if text.is_empty() => {}
            Field::DeletedPmid => return Ok(Some(Record::Deletion { id: text, version: self.deleted_version })),
            Field::Pmid => self.draft.pmid = text,
            Field::Title => self.draft.title = Some(text),
            Field::BookTitle => self.draft.book_title = text,
            Field::Section => self.draft.sections.push((std::mem::take(&mut self.label), text)),
            Field::Journal => citation.journal = Some(text),
            Field::Date => citation.year = Citation::year_in(&text),
            Field::Doi => citation.doi = Some(text),
            Field::Language => citation.languages.get_or_insert_default().push(text),
            Field::PublicationType => {
                *citation.retracted.get_or_insert(false) |= text == Citation::RETRACTED;
                citation.publication_types.get_or_insert_default().push(text);
            }
        }
        Ok(None)
    }
}

impl Draft {
    fn finish(mut self) -> Parsed<Record> {
        if self.pmid.is_empty() {
            return Err("a record has no PMID".into());
        }
        let mut document = Document::new(self.pmid, self.version, self.title.as_ref().unwrap_or(&self.book_title));
        for (label, text) in &self.sections {
            document.append(if label.is_empty() { Document::ABSTRACT } else { label }, text);
        }
        // Null means that a format lacks the field. PubMed has them all, so an absent one is empty or false.
        let Citation { languages, publication_types, mesh_ids, retracted, .. } = &mut self.citation;
        [languages, publication_types, mesh_ids].into_iter().for_each(|list| _ = list.get_or_insert_default());
        retracted.get_or_insert(false);
        document.citation = Some(self.citation);
        Ok(Record::Document(Box::new(document)))
    }
}

/// The attribute's trimmed value, empty if it is absent.
fn attribute(element: &BytesStart, name: &str) -> Parsed<String> {
    let Some(found) = element.try_get_attribute(name).map_err(|error| error.to_string())? else {
        return Ok(String::new());
    };
    Ok(found.normalized_value(XmlVersion::Implicit1_0).map_err(describe)?.trim().to_owned())
}

fn version(element: &BytesStart) -> Parsed<i32> {
    match attribute(element, "Version")?.as_str() {
        "" => Ok(1),
        text => text.parse().map_err(|_| format!("the PMID's version {text:?} is not a number")),
    }
}

#[cfg(test)]
#[path = "pubmed_tests.rs"]
mod tests;
