//! Plain lists of names, folded as a dictionary's are but with no forms added and none left out.

use std::path::PathBuf;

use super::forms::{Case, case_rule};
use super::index::{IndexBuilder, NameIndex};
use crate::error::Result;
use crate::store::Input;
use crate::text::{TokenSpan, Tokens};

/// A longer name in capitals is taken for a word.
const LONGEST_ACRONYM: usize = 5;

/// The given names and those of files with one on each line, sorted. Lines that start with `#` are comments.
pub(crate) fn read_list(names: &[String], files: &[PathBuf]) -> Result<Vec<String>> {
    let mut names = names.to_vec();
    for file in files {
        let (mut input, mut bytes) = (Input::open(file)?, Vec::new());
        while input.read_line(&mut bytes)? {
            let line = input.decode_line(&bytes);
            // A spreadsheet quotes a name that has a comma.
            let unquoted = line
                .trim()
                .strip_prefix('"')
                .and_then(|name| name.strip_suffix('"'))
                .filter(|name| !name.contains('"'));
            let name = unquoted.unwrap_or(line.trim());
            names.extend((!name.is_empty() && !line.trim().starts_with('#')).then(|| name.to_owned()));
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}

pub(crate) struct NameList(NameIndex);

impl NameList {
    /// Each name comes with its entity type.
    pub fn new<'a>(names: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        let mut builder = IndexBuilder::new();
        names.into_iter().for_each(|(entity_type, name)| {
            builder.add(name, [entity_type as u64, case_rule(name, || LONGEST_ACRONYM).pack()])
        });
        Self(builder.finish(|value| value))
    }

    pub fn find(&self, tokens: &Tokens) -> Vec<(TokenSpan, usize)> {
        let mut found = Vec::new();
        self.0.scan(tokens, |span, names| {
            found.extend(
                names
                    .iter()
                    .filter(|&&[_, case]| Case::unpack(case).fits(tokens.slice(span)))
                    .map(|&[entity_type, _]| (span, entity_type as usize)),
            );
        });
        found
    }
}
