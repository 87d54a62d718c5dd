//! What the user has set beside the thresholds: block and allow lists, corrections, and which types may be nested.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::corrections::{Answer, Correction, CorrectionFiles, Rules};
use crate::dictionary::{self, EntitySettings};
use crate::error::{Error, Result};
use crate::lexicon::Lexicon;
use crate::store::Fingerprint;

/// The lists and corrections, with their files read. All that is serialised decides the mentions.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lists {
    block: BTreeMap<String, Vec<String>>,
    allow: BTreeMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nested: Vec<String>,
    /// The ids of the corrections, so that the order of their rows and files makes nothing stale.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    correction_ids: BTreeSet<Fingerprint>,
    #[serde(skip)]
    pub corrections: Vec<Correction>,
    #[serde(skip)]
    pub answers: Vec<Answer>,
}

impl Lists {
    pub fn read(entities: &BTreeMap<String, EntitySettings>, corrections: &[PathBuf]) -> Result<Self> {
        let CorrectionFiles { corrections, answers } = CorrectionFiles::read(corrections)?;
        let correction_ids = corrections.iter().map(Correction::id).collect();
        let mut lists = Self { correction_ids, corrections, answers, ..Self::default() };
        for (entity_type, entity) in entities {
            lists.block.insert(entity_type.clone(), dictionary::read_list(&entity.block, &entity.block_files)?);
            lists.allow.insert(entity_type.clone(), dictionary::read_list(&entity.allow, &entity.allow_files)?);
            lists.nested.extend(entity.nested.then(|| entity_type.clone()));
        }
        lists.block.retain(|_, names| !names.is_empty());
        lists.allow.retain(|_, names| !names.is_empty());
        Ok(lists)
    }

    /// Each text that has a verdict, with a fingerprint of that verdict.
    pub fn entries(&self) -> BTreeSet<(String, Fingerprint)> {
        let mut entries: BTreeSet<_> = self.corrections.iter().map(|row| (row.mention.clone(), row.id())).collect();
        for (kind, lists) in [("block", &self.block), ("allow", &self.allow)] {
            for (entity_type, texts) in lists {
                let verdict = Fingerprint::of(&(kind, entity_type));
                entries.extend(texts.iter().map(|text| (text.clone(), verdict.clone())));
            }
        }
        entries
    }

    /// Fails if a type or an id is not in the dictionary, or if two corrections disagree.
    pub fn rules(&self, lexicon: &Lexicon) -> Result<Rules> {
        let lists = [typed(&self.block, lexicon)?, typed(&self.allow, lexicon)?];
        Rules::new(&self.corrections, lists, lexicon)
    }

    pub(super) fn nested_types(&self, lexicon: &Lexicon) -> Result<Vec<usize>> {
        self.nested.iter().map(|name| position(name, lexicon)).collect()
    }
}

fn typed<'a>(lists: &'a BTreeMap<String, Vec<String>>, lexicon: &Lexicon) -> Result<Vec<(usize, &'a str)>> {
    let mut all = Vec::new();
    for (name, texts) in lists {
        let entity_type = position(name, lexicon)?;
        all.extend(texts.iter().map(|text| (entity_type, text.as_str())));
    }
    Ok(all)
}

fn position(name: &str, lexicon: &Lexicon) -> Result<usize> {
    let types = lexicon.entity_types();
    let unknown = || Error::Usage(format!("`entities.{name}` is not one of the model's types: {}", types.join(", ")));
    types.iter().position(|known| known == name).ok_or_else(unknown)
}
