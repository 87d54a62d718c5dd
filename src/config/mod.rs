//! The pipeline file and `--set`, turned once into validated settings.

mod check;
mod schema;
mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::annotate::{AnnotateSettings, Method};
use crate::corpus::CorpusSettings;
use crate::dictionary::EntitySettings;
use crate::error::{Error, Result};
use crate::model::EncoderSource;
use crate::train::TrainSettings;

/// A pipeline file of syngen-pipeline.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pipeline {
    /// The version of this file's format.
    #[serde(default, rename = "version")]
    #[schemars(range(min = 1, max = 1))]
    _version: Option<u32>,
    /// The folder to write to.
    #[schemars(extend("format" = "path"))]
    pub output: PathBuf,
    pub corpus: CorpusSettings,
    /// What to find, under any names. Not needed with `model.from`.
    #[serde(default)]
    pub entities: BTreeMap<String, EntitySettings>,
    #[serde(default)]
    pub model: ModelSettings,
    #[serde(default)]
    pub train: TrainSettings,
    #[serde(default)]
    pub annotate: AnnotateSettings,
}

/// Which model annotates.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSettings {
    pub method: Method,
    /// The pretrained BERT to start from. Default: sentence-transformers/all-MiniLM-L6-v2.
    pub encoder: EncoderSource,
    /// The `model` folder of another output. It is used as it is, and nothing is trained.
    #[schemars(extend("format" = "path"))]
    pub from: Option<PathBuf>,
}

impl Default for ModelSettings {
    fn default() -> Self {
        let encoder = EncoderSource::Hub("sentence-transformers/all-MiniLM-L6-v2".into());
        Self { method: Method::default(), encoder, from: None }
    }
}

impl Pipeline {
    /// Reads the file, applies each `KEY=VALUE`, and checks the whole.
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self> {
        let mut root = tree::Node::read(path)?;
        for assignment in overrides {
            root.set(assignment)?;
        }
        let wrong = |cause: &dyn std::fmt::Display| Error::Usage(format!("{}: {cause}", path.display()));
        let json = check::to_json(&root, &schema::strict(), "")?;
        let pipeline: Self = serde_json::from_value(json).map_err(|error| wrong(&error))?;
        if pipeline.model.from.is_none() {
            if pipeline.model.method == Method::Syngen && !pipeline.train.gold.is_empty() {
                return Err(wrong(&"`syngen` cannot learn from `train.gold`: set `model.method` to joint"));
            }
            if pipeline.entities.is_empty() {
                return Err(wrong(&"`entities` must name a type with a dictionary, unless `model.from` is set"));
            }
            if let Some((name, _)) = pipeline.entities.iter().find(|(_, entity)| entity.dictionary.is_empty()) {
                return Err(wrong(&format_args!("`entities.{name}` has no dictionary")));
            }
        }
        Ok(pipeline)
    }
}

#[cfg(test)]
mod tests;
