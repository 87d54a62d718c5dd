//! A file of plain text, which is one document.

use super::{Document, Record};
use crate::error::Result;
use crate::formats::Input;

/// Line endings become `\n`, and each paragraph is a section.
pub(super) fn read(mut input: Input) -> Result<Record> {
    let (mut document, mut bytes) = (Document::new(super::reader::stem(&input.path), 1, ""), Vec::new());
    let (mut paragraph, mut between) = (String::new(), String::new());
    loop {
        let has_more = input.read_line(&mut bytes)?;
        let line = input.decode_line(&bytes);
        if line.contains('\0') {
            return Err(input.error("this is no text: it has a zero byte"));
        } else if document.text.len() + paragraph.len() + between.len() > Input::RECORD_LIMIT {
            return Err(input.error(Input::too_long()));
        } else if !line.trim().is_empty() {
            let target = if paragraph.is_empty() { &mut document.text } else { &mut paragraph };
            target.push_str(&std::mem::take(&mut between));
            paragraph.push_str(&line);
        } else {
            if !paragraph.is_empty() {
                document.push_section(Document::TEXT, &std::mem::take(&mut paragraph));
            }
            between.push_str(&line);
        }
        between.push('\n');
        if !has_more {
            return Ok(if document.text.is_empty() {
                Record::WITHOUT_TEXT
            } else {
                Record::Document(Box::new(document))
            });
        }
    }
}
