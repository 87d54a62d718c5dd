//! `checksums.json`: the hash of each of a model's files.
//!
//! It is a file of its own because it may change while the model stays the same. An index can be built again, and
//! a model of format 1 gets its checksums from the first run that sees it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Card;
use crate::error::Error;
use crate::error::{AtPath, Result};
use crate::store::{Fingerprint, atomic};

/// The model's names.
pub(super) const CONCEPTS: &str = "concepts.parquet";
/// The indexes of those names.
pub(super) const INDEX: &str = "lexicon.safetensors";
/// The loss curve, for people to read.
pub(super) const TRAINING: &str = "training.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Checksums(pub BTreeMap<String, Fingerprint>);

/// The files that hold weights or names, and their sizes. Nothing can bring them back if they are damaged.
pub(super) fn essential_files(card: &Card) -> impl Iterator<Item = (&String, &u64)> {
    card.files.iter().filter(|(name, _)| ![INDEX, TRAINING].contains(&name.as_str()))
}

impl Checksums {
    pub const FILE: &str = "checksums.json";

    /// Hashes the essential files, and fails if any is damaged. The index's checksum is the recorded one, unchecked.
    pub fn verify(folder: &Path, card: &Card) -> Result<Self> {
        // Without the record, the model's identity still shows damage, though not in which file.
        let mut all: Self = atomic::read_json(&folder.join(Self::FILE)).unwrap_or_default();
        let mut differing = None;
        for (name, &size) in essential_files(card) {
            let file = folder.join(name);
            if fs::metadata(&file).at(&file)?.len() != size {
                return Err(damaged(&file, &format!("it should have {size} bytes")));
            }
            let found = Fingerprint::of_file(&file)?;
            if all.0.insert(name.clone(), found.clone()).is_some_and(|recorded| recorded != found) {
                differing.get_or_insert(file);
            }
        }
        match (card.identity.as_ref().map(|identity| *identity == all.identity(card)), differing) {
            (Some(true), _) | (None, None) => Ok(all),
            (_, Some(file)) => Err(damaged(&file, "its checksum differs from the recorded one")),
            (Some(false), None) => {
                Err(damaged(&folder.join(Card::FILE), "the weights and names are not those that it describes"))
            }
        }
    }

    /// The hash of the model's method, weights and names.
    pub fn identity(&self, card: &Card) -> Fingerprint {
        let files: Vec<_> = essential_files(card).map(|(name, _)| (name, self.0.get(name))).collect();
        Fingerprint::of(&(card.method, files))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        atomic::update_json(&folder.join(Self::FILE), self)
    }
}

fn damaged(file: &Path, sign: &str) -> Error {
    let remedy = "Restore the model's folder from a copy, or delete that folder to train again";
    Error::file(file, format_args!("the file is damaged: {sign}. {remedy}"))
}
