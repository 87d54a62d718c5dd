//! JSON Lines, an array of objects, and BioC's JSON. One record is in memory at a time.

use std::io::BufRead;

use serde_json::{Map, Value};

use super::columns::{ONLY_TITLES, lacks_kept};
use super::{Columns, Reader, Record, bioc, json_values};
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::formats::tabular::column;
use crate::progress;

/// The keys under which a BioC collection has its documents.
const COLLECTIONS: [&[u8]; 2] = [b"\"documents\"", b"\"PubTator3\""];

pub(super) struct JsonReader {
    input: Input,
    columns: Columns,
    is_bioc: bool,
    /// A stack with the closing bracket of each array and BioC collection that is open around the records.
    around: Vec<u8>,
    line: u64,
    count: u64,
    /// `has_text` is set once a record has had a title or a text, and `has_body` once one has had a text.
    has_text: bool,
    has_body: bool,
    /// The keys named in `corpus.columns` that no record has had so far.
    unseen: Vec<String>,
    unseen_kept: Vec<String>,
}

/// The state of the scan that finds where a record ends, without parsing it.
#[derive(Default)]
struct Scan {
    record: Vec<u8>,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl JsonReader {
    pub fn new(input: Input, columns: Columns) -> Self {
        let is_bioc = input.head.contains("\"passages\"")
            || input.head.contains("\"documents\"") && input.head.contains("\"infons\"");
        Self {
            unseen: columns.named().cloned().collect(),
            unseen_kept: columns.keep.clone(),
            input,
            columns,
            is_bioc,
            around: Vec::new(),
            line: 1,
            count: 0,
            has_text: false,
            has_body: false,
        }
    }

    /// The bytes of the next object that is a record.
    fn scan(&mut self) -> Result<Option<Vec<u8>>, String> {
        let mut scan = Scan::default();
        self.input.start_record();
        loop {
            let buffer = self.input.fill_buf().map_err(|error| error.to_string())?;
            if buffer.is_empty() {
                let is_whole = scan.depth == 0 && self.around.is_empty();
                return if is_whole { Ok(None) } else { Err("the file ends in the middle of a value".into()) };
            }
            let (mut used, mut is_done) = (0, false);
            while used < buffer.len() && !is_done {
                self.line += u64::from(buffer[used] == b'\n');
                is_done = scan.take(buffer[used], &mut self.around, self.is_bioc)?;
                used += 1;
            }
            self.input.consume(used);
            if is_done {
                return Ok(Some(scan.record));
            }
        }
    }

    fn record(&mut self, object: &Map<String, Value>) -> Result<Record> {
        if let Some(passages) = object.get("passages").and_then(Value::as_array) {
            (self.has_text, self.has_body) = (true, true);
            return Ok(bioc::from_json(
                object.get("id").map_or_else(|| self.count.to_string(), text),
                object,
                passages,
            ));
        }
        let (header, mut row): (Vec<_>, Vec<_>) = object.iter().map(|(key, value)| (key.clone(), text(value))).unzip();
        [&mut self.unseen, &mut self.unseen_kept]
            .into_iter()
            .for_each(|titles| titles.retain(|title| column(&header, &[title]).is_none()));
        let Some(positions) = self.columns.find(&header, false) else { return Ok(Record::WITHOUT_TEXT) };
        let is_nested =
            |at: usize| object[&header[at]].is_object() || object[&header[at]].is_array() && !positions.is_text(at);
        if let Some(at) = positions.used().find(|&at| is_nested(at)) {
            let cause = format!(
                "`{}` is no text. Write one object for each document, as pandas does with orient=\"records\"",
                header[at]
            );
            return Err(Error::line(&self.input.path, self.line, cause));
        }
        (self.has_text, self.has_body) = (true, self.has_body || positions.has_text());
        // A kept list stays JSON, so that its items can be told apart.
        for at in positions.only_kept().filter(|&at| object[&header[at]].is_array()) {
            row[at] = object[&header[at]].to_string();
        }
        Ok(positions.record(&row, self.count))
    }

    /// Makes the checks that need the whole file: that some record had text, and that each named key occurred.
    fn finish(&self) -> Result<()> {
        if self.count > 0 && (!self.has_text || !self.is_bioc && !self.unseen.is_empty()) {
            return Err(self.columns.not_found(&self.input.path, &[]));
        } else if self.has_text && !self.has_body {
            progress::warn(Error::file(&self.input.path, ONLY_TITLES));
        }
        for title in self.unseen_kept.iter().filter(|_| self.count > 0 && !self.is_bioc) {
            progress::warn(Error::file(&self.input.path, lacks_kept(title)));
        }
        Ok(())
    }
}

impl Scan {
    /// Takes in one byte, and returns whether it completes a record.
    fn take(&mut self, byte: u8, around: &mut Vec<u8>, is_bioc: bool) -> Result<bool, String> {
        let is_in_collection = self.depth == 0 && around.last() == Some(&b'}');
        if self.depth > 0 || byte == b'{' && !self.is_in_string && !is_in_collection {
            self.record.push(byte);
        }
        if self.is_in_string {
            (self.is_in_string, self.is_escaped) = (self.is_escaped || byte != b'"', !self.is_escaped && byte == b'\\');
            return Ok(false);
        }
        match byte {
            b'[' if self.depth == 1 && is_bioc && self.follows_collection_key() => {
                around.extend(b"}]");
                *self = Self::default();
            }
            // What follows a collection's documents is passed over.
            b'{' | b'[' if is_in_collection => around.push(b'}'),
            b'}' | b']' if is_in_collection => drop(around.pop()),
            b'[' if self.depth == 0 => around.push(b']'),
            b']' if self.depth == 0 && around.pop().is_some() => {}
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' if self.depth > 0 => {
                self.depth -= 1;
                return Ok(self.depth == 0);
            }
            b'"' if self.depth > 0 || is_in_collection => self.is_in_string = true,
            // Files joined with `cat` may have a byte order mark in the middle.
            _ if self.depth > 0 || is_in_collection || b", \t\r\n\xef\xbb\xbf".contains(&byte) => {}
            _ => return Err(format!("expected an object, but found {:?}", char::from(byte))),
        }
        Ok(false)
    }

    fn follows_collection_key(&self) -> bool {
        let before = self.record[..self.record.len() - 1].trim_ascii_end().strip_suffix(b":");
        before.is_some_and(|before| COLLECTIONS.iter().any(|key| before.trim_ascii_end().ends_with(key)))
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(" "),
        // pandas writes whole numbers as floats if the column has an empty cell.
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

impl Reader for JsonReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        let Some(bytes) = self.scan().map_err(|cause| Error::line(&self.input.path, self.line, cause))? else {
            return self.finish().map(|()| None);
        };
        self.count += 1;
        let is_used = |key: &str, depth| bioc::uses_key(key, depth) || depth == 1 && self.columns.may_use(key);
        let value = json_values::parse(&self.input.decode_line(&bytes), &is_used).map_err(|error| {
            let first_line = self.line - memchr::memchr_iter(b'\n', &bytes).count() as u64;
            let cause = error.to_string();
            Error::line(
                &self.input.path,
                first_line + error.line() as u64 - 1,
                cause.split(" at line").next().unwrap_or_default(),
            )
        })?;
        self.record(value.as_object().expect("a record starts with a brace")).map(Some)
    }

    fn file_bytes(&self) -> u64 {
        self.input.file_bytes()
    }
}
