//! An index of texts that the user has listed. They are folded like a dictionary's names, but no other forms are added.

use super::case::Case;
use super::name_index::{IndexBuilder, NameIndex};
use crate::text::{TokenSpan, Tokens};

/// A longer name in capitals is taken for a word.
const LONGEST_ACRONYM: usize = 5;

pub(crate) struct NameList(NameIndex);

/// It is the same for two texts if each, as an entry of a list, would match the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NameKey {
    folded: u64,
    /// Of an acronym, the hash of its own capitals.
    written: Option<u32>,
}

impl NameKey {
    pub fn of(text: &str) -> Self {
        let tokens = Tokens::new(text);
        let singular = text.strip_suffix('s').filter(|one| one.len() > 1 && !one.ends_with(char::is_lowercase));
        let written = if let Case::Exact(hash) = Case::of(singular.unwrap_or(text), || LONGEST_ACRONYM) {
            Some(hash)
        } else {
            None
        };
        Self { folded: tokens.key(TokenSpan::new(0, tokens.len())).hash, written }
    }

    pub fn in_any_case(self) -> Self {
        Self { written: None, ..self }
    }

    pub fn is_case_sensitive(self) -> bool {
        self.written.is_some()
    }
}

impl NameList {
    /// Each name comes with a number, which [`Self::find`] gives back.
    pub fn new<'a>(names: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        Self::with_case(names, |name| Case::of(name, || LONGEST_ACRONYM))
    }

    pub fn in_any_case<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self::with_case((0..).zip(names), |_| Case::Any)
    }

    fn with_case<'a>(names: impl IntoIterator<Item = (usize, &'a str)>, case_of: impl Fn(&str) -> Case) -> Self {
        let mut builder = IndexBuilder::new();
        for (number, name) in names {
            builder.add(&Tokens::new(name), [number as u64, case_of(name).pack().into()]);
        }
        Self(builder.finish(|value| value))
    }

    pub fn find(&self, tokens: &Tokens) -> Vec<(TokenSpan, usize)> {
        let mut found = Vec::new();
        self.0.scan(tokens, |span, names| {
            found.extend(
                names
                    .iter()
                    .filter(|&&[_, case]| Case::unpack(case as u32).fits(tokens, span))
                    .map(|&[number, _]| (span, number as usize)),
            );
        });
        found
    }
}
