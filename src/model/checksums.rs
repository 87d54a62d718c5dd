//! `checksums.json`: the hash of each of a model's files.
//!
//! It is a file of its own because it may change while the model stays the same. An index can be built again, and
//! a model of format 1 gets its checksums from the first run that sees it. Only the pipeline that owns a model may
//! write to its folder, so every other command keeps those first checksums in the user's cache folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Card;
use crate::error::{Error, Result};
use crate::progress;
use crate::store::{Fingerprint, atomic};

/// The model's names.
pub(super) const CONCEPTS: &str = "concepts.parquet";
/// The indexes of those names.
pub(super) const INDEX: &str = "lexicon.safetensors";
/// The loss curve, for people to read.
pub(super) const TRAINING: &str = "training.json";

#[derive(Clone, Default, Serialize, Deserialize)]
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
        let record = Some(folder.join(Self::FILE)).filter(|own| own.exists()).or_else(|| cached(folder));
        let mut all: Self = record.as_ref().and_then(|record| atomic::read_json(record).ok()).unwrap_or_default();
        let mut differing = None;
        check_sizes(folder, card)?;
        let names: Vec<_> = essential_files(card).map(|(name, _)| name).collect();
        let hashes: Vec<_> =
            names.par_iter().with_max_len(1).map(|name| Fingerprint::of_file(&folder.join(name))).collect();
        for (name, found) in names.into_iter().zip(hashes) {
            let (file, found) = (folder.join(name), found?);
            if all.0.insert(name.clone(), found.clone()).is_some_and(|recorded| recorded != found) {
                differing.get_or_insert(file);
            }
        }
        match (card.identity.as_ref().map(|identity| *identity == all.identity(card)), differing) {
            (Some(true), _) | (None, None) => Ok(all),
            (_, Some(file)) => Err(damaged(
                &file,
                &format!("its checksum differs from the one in {}", record.unwrap_or_default().display()),
            )),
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

    /// For a folder that has no record of its own. A cache that cannot be written only costs time.
    pub fn save_in_cache(&self, folder: &Path) {
        if let Some(path) = cached(folder).filter(|_| !folder.join(Self::FILE).exists()) {
            atomic::update_json(&path, self).unwrap_or_else(progress::detail);
        }
    }
}

/// Where the user's cache has the checksums of the model that is now in this folder. The loss curve tells two
/// trainings with one recipe apart.
fn cached(folder: &Path) -> Option<PathBuf> {
    let files = [Card::FILE, TRAINING].map(|name| Fingerprint::of_file(&folder.join(name)).ok());
    let name = Fingerprint::of(&(folder.canonicalize().ok()?.to_string_lossy(), files));
    Some(cache_folder()?.join("checksums").join(format!("{}.json", name.0)))
}

/// Fails if an essential file is missing or cut. It reads none of them.
pub(super) fn check_sizes(folder: &Path, card: &Card) -> Result<()> {
    let is_wrong =
        |(name, size): &(&String, &u64)| !fs::metadata(folder.join(name)).is_ok_and(|file| file.len() == **size);
    match essential_files(card).find(is_wrong) {
        Some((name, size)) => Err(damaged(&folder.join(name), &format!("it should have {size} bytes"))),
        None => Ok(()),
    }
}

fn damaged(file: &Path, sign: &str) -> Error {
    let remedy = "Restore the model's folder from a copy, or delete that folder to train again";
    Error::file(file, format_args!("the file is damaged: {sign}. {remedy}"))
}

/// This program's folder in the user's cache.
pub(super) fn cache_folder() -> Option<PathBuf> {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|cache| cache.is_absolute());
    let cache = configured.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    Some(cache.join("syngen-pipeline"))
}
