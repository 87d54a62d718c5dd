//! PubMed XML: baseline and update files, E-utilities replies, and `MedlineCitationSet` files from before 2017.

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;

use super::pubmed_record::{Parsed, Parser};
use super::skipper::Skipper;
use super::{Reader, Record};
use crate::error::Result;
use crate::formats::Input;
use crate::formats::xml::describe;

pub(super) struct PubmedReader {
    xml: quick_xml::Reader<Input>,
    buffer: Vec<u8>,
    parser: Parser,
    skipper: Skipper,
}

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
            self.xml.config_mut().trim_text_start = !parser.is_in_field;
            let record = match self.xml.read_event_into(&mut self.buffer).map_err(describe)? {
                Event::Start(element) => {
                    parser.open(&element)?;
                    if parser.is_ignoring() {
                        self.skipper
                            .skip_content(&mut self.xml.stream(), element.name().0)
                            .map_err(|error| error.to_string())?;
                    }
                    None
                }
                Event::Empty(element) => parser.open(&element).and_then(|()| parser.close())?,
                Event::End(_) => parser.close()?,
                Event::Text(text) if parser.is_in_field => parser.text(&text.xml10_content()),
                Event::CData(text) => parser.text(&text.xml10_content()),
                Event::GeneralRef(name) if parser.is_in_field => match name.resolve_char_ref().map_err(describe)? {
                    Some(c) => parser.text(c.encode_utf8(&mut [0; 4])),
                    None => {
                        parser.text(resolve_xml_entity(&name).ok_or_else(|| format!("unknown entity &{};", &*name))?)
                    }
                },
                Event::Text(text) if !parser.is_in_root() && !text.trim_matches(is_blank).is_empty() => {
                    return Err("there is text outside the root element".into());
                }
                Event::Eof if !parser.has_root => return Err("the XML has no root element".into()),
                Event::Eof if parser.is_in_root() => {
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
            match self.parser.pmid() {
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

#[cfg(test)]
#[path = "pubmed_tests.rs"]
mod tests;
