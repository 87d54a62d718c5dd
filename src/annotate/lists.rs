//! What the user has set for each entity type: its block and allow lists, and whether its mentions may be nested.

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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nested: Vec<String>,
}

impl Lists {
    pub fn read(entities: &BTreeMap<String, EntitySettings>) -> Result<Self> {
        let mut lists = Self::default();
        for (entity_type, entity) in entities {
            lists.block.insert(entity_type.clone(), dictionary::read_list(&entity.block, &entity.block_files)?);
            lists.allow.insert(entity_type.clone(), dictionary::read_list(&entity.allow, &entity.allow_files)?);
            lists.nested.extend(entity.nested.then(|| entity_type.clone()));
        }
        lists.block.retain(|_, names| !names.is_empty());
        lists.allow.retain(|_, names| !names.is_empty());
        Ok(lists)
    }
}

pub(super) struct ListMatcher {
    block: NameList,
    allow: NameList,
    nested: Vec<usize>,
}

impl ListMatcher {
    pub fn new(lists: &Lists, entity_types: &[String]) -> Result<Self> {
        let position = |name: &String| {
            let known = entity_types.join(", ");
            let unknown = || Error::Usage(format!("`entities.{name}` is not one of the model's types: {known}"));
            entity_types.iter().position(|known| known == name).ok_or_else(unknown)
        };
        let compile = |list: &BTreeMap<String, Vec<String>>| -> Result<_> {
            let mut names = Vec::new();
            for (name, entries) in list {
                let entity_type = position(name)?;
                names.extend(entries.iter().map(|entry| (entity_type, entry.as_str())));
            }
            Ok(NameList::new(names))
        };
        let nested = lists.nested.iter().map(position).collect::<Result<_>>()?;
        Ok(Self { block: compile(&lists.block)?, allow: compile(&lists.allow)?, nested })
    }

    pub fn has_nested_types(&self) -> bool {
        !self.nested.is_empty()
    }

    pub fn is_nested(&self, entity_type: usize) -> bool {
        self.nested.contains(&entity_type)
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
