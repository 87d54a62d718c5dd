//! The index of a block or allow list. Its names are folded like a dictionary's, but no plurals or other forms are
//! added.

use super::case::Case;
use super::name_index::{IndexBuilder, NameIndex};
use crate::text::{TokenSpan, Tokens};

/// A longer name in capitals is taken for a word.
const LONGEST_ACRONYM: usize = 5;

pub(crate) struct NameList(NameIndex);

impl NameList {
    /// Each name comes with its entity type.
    pub fn new<'a>(names: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        let mut builder = IndexBuilder::new();
        names.into_iter().for_each(|(entity_type, name)| {
            builder.add(&Tokens::new(name), [entity_type as u64, Case::of(name, || LONGEST_ACRONYM).pack().into()])
        });
        Self(builder.finish(|value| value))
    }

    pub fn find(&self, tokens: &Tokens) -> Vec<(TokenSpan, usize)> {
        let mut found = Vec::new();
        self.0.scan(tokens, |span, names| {
            found.extend(
                names
                    .iter()
                    .filter(|&&[_, case]| Case::unpack(case as u32).fits(tokens, span))
                    .map(|&[entity_type, _]| (span, entity_type as usize)),
            );
        });
        found
    }
}
