//! The user's block and allow lists.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Candidate, Evidence};
use crate::dictionary::{self, EntitySettings};
use crate::error::{Error, Result};
use crate::lexicon::NameList;
use crate::text::{TokenSpan, Tokens};

/// The names of each type's lists, with their files read.
#[derive(Default, Serialize)]
pub(crate) struct Lists {
    block: BTreeMap<String, Vec<String>>,
    allow: BTreeMap<String, Vec<String>>,
}

impl Lists {
    pub fn read(entities: &BTreeMap<String, EntitySettings>) -> Result<Self> {
        let mut lists = Self::default();
        for (entity_type, entity) in entities {
            lists.block.insert(entity_type.clone(), dictionary::read_list(&entity.block, &entity.block_files)?);
            lists.allow.insert(entity_type.clone(), dictionary::read_list(&entity.allow, &entity.allow_files)?);
        }
        lists.block.retain(|_, names| !names.is_empty());
        lists.allow.retain(|_, names| !names.is_empty());
        Ok(lists)
    }
}

pub(super) struct ListMatcher {
    block: NameList,
    allow: NameList,
}

impl ListMatcher {
    pub fn new(lists: &Lists, entity_types: &[String]) -> Result<Self> {
        let compile = |list: &BTreeMap<String, Vec<String>>| {
            let mut names = Vec::new();
            for (name, entries) in list {
                let unknown = || {
                    Error::Usage(format!(
                        "`entities.{name}` is not one of the model's types: {}",
                        entity_types.join(", ")
                    ))
                };
                let entity_type = entity_types.iter().position(|known| known == name).ok_or_else(unknown)?;
                names.extend(entries.iter().map(|entry| (entity_type, entry.as_str())));
            }
            Ok(NameList::new(names))
        };
        Ok(Self { block: compile(&lists.block)?, allow: compile(&lists.allow)? })
    }

    /// Returns a candidate for each name of an allow list in the text. The linker gives them their concepts later.
    pub fn allowed(&self, tokens: &Tokens) -> impl Iterator<Item = Candidate> {
        let found = self.allow.find(tokens).into_iter();
        found.map(|(span, entity_type)| Candidate {
            span,
            entity_type,
            score: 1.0,
            evidence: Evidence::Dictionary,
            link: None,
        })
    }

    /// Returns a function that says whether a span of this text is blocked for a type.
    pub fn blocker(&self, tokens: &Tokens) -> impl Fn(TokenSpan, usize) -> bool + use<> {
        let blocked: foldhash::HashSet<_> = self.block.find(tokens).into_iter().collect();
        move |span, entity_type| blocked.contains(&(span, entity_type))
    }
}
