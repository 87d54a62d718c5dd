//! `model.json`: what a model is, and what it was made from.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Method;
use crate::error::Error;
use crate::error::{AtPath, Result};
use crate::nn::HubModel;
use crate::store::{Fingerprint, atomic};
use crate::versions::{self, Versions};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Card {
    pub format_version: u32,
    pub method: Method,
    /// The hash of its weights and names. Format 1 has none, and nor has a model that is still to be trained.
    #[serde(default)]
    pub(super) identity: Option<Fingerprint>,
    /// Of the program that trained it.
    #[serde(default = "Versions::of_format_1")]
    pub versions: Versions,
    /// The fingerprint of each thing that it was made from.
    pub made_from: BTreeMap<String, Fingerprint>,
    /// The fingerprint of the paths and settings that its training text was drawn with.
    pub sample_recipe: Option<Fingerprint>,
    #[serde(flatten)]
    pub hub_models: HubModels,
    /// The other files in the folder, and their sizes.
    pub(super) files: BTreeMap<String, u64>,
    /// The values that the settings had if the pipeline file did not give them.
    #[serde(default)]
    pub defaults: Json,
}

/// The hub models that training used. They are a record, and no part of a fingerprint.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct HubModels {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoder: Option<HubModel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter_encoder: Option<HubModel>,
}

impl Card {
    pub const FILE: &str = "model.json";
    /// The key in `made_from` that stands for the training text.
    pub const TRAINING_TEXT: &str = "training text";

    /// The card of a model that is still to be trained.
    pub fn new(
        method: Method,
        made_from: &BTreeMap<&str, Fingerprint>,
        sample_recipe: Option<Fingerprint>,
        defaults: &Json,
    ) -> Self {
        Self {
            format_version: versions::FORMAT,
            method,
            identity: None,
            versions: Versions::CURRENT,
            made_from: made_from.iter().map(|(&part, fingerprint)| (part.to_owned(), fingerprint.clone())).collect(),
            sample_recipe,
            hub_models: HubModels::default(),
            files: BTreeMap::new(),
            defaults: defaults.clone(),
        }
    }

    /// Stands for how the model is made. Two trainings with one recipe may give different weights.
    pub fn recipe(&self) -> Fingerprint {
        Fingerprint::of(&(self.method, &self.made_from))
    }

    /// What shards record as their model. A model of format 1 is known by its recipe, as its shards have it.
    pub fn identity(&self) -> Fingerprint {
        self.identity.clone().unwrap_or_else(|| self.recipe())
    }

    /// Reads the card alone, and refuses one from a newer release.
    pub(super) fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        if !path.is_file() {
            let cause = format!("not a model: it has no {}. Give the `model` folder of an output", Self::FILE);
            return Err(Error::file(folder, cause));
        }
        // A newer card may have any shape, so its version is read first.
        let json: Json = atomic::read_json(&path)?;
        if let Some(version) = json["format_version"].as_u64().filter(|&version| version > versions::FORMAT.into()) {
            return Err(Error::Newer { path, found: format!("format version {version}") });
        }
        let card: Self = serde_json::from_value(json).at(&path)?;
        if card.method != Method::Dictionary && Versions::CURRENT.has_older_network_than(card.versions) {
            return Err(Error::Newer { path, found: "a later version of its network".into() });
        }
        match card.files.keys().find(|name| Path::new(name).file_name().is_none_or(|file| file != name.as_str())) {
            Some(name) => {
                Err(Error::file(&path, format_args!("{name:?} is not the name of a file in the model's folder")))
            }
            None => Ok(card),
        }
    }
}
