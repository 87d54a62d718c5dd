//! The pipeline file and `--set`, turned once into validated settings.

mod check;
pub(crate) mod init;
mod schema;
mod slurm;
mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::annotate::{AnnotateSettings, Method};
use crate::corpus::{CorpusSettings, PathPattern};
use crate::dictionary::{DictionarySource, EntitySettings};
use crate::error::{Error, Result};
use crate::fetch::{self, mirror::DownloadSettings};
use crate::model::{DeviceSettings, EncoderSource};
use crate::store::Output;
use crate::train::TrainSettings;
pub(crate) use slurm::Resources;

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
    #[serde(default)]
    pub corpus: CorpusSettings,
    pub download: Option<DownloadSettings>,
    /// What to find, under any names. Not needed with `model.from`.
    #[serde(default)]
    pub entities: BTreeMap<String, EntitySettings>,
    #[serde(default)]
    pub model: ModelSettings,
    #[serde(default)]
    pub train: TrainSettings,
    #[serde(default)]
    pub annotate: AnnotateSettings,
    #[serde(default)]
    pub device: DeviceSettings,
    #[serde(default)]
    pub slurm: slurm::SlurmSettings,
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
        let encoder = EncoderSource::named("sentence-transformers/all-MiniLM-L6-v2");
        Self { method: Method::default(), encoder, from: None }
    }
}

impl Pipeline {
    pub fn training_corpus(&self) -> &CorpusSettings {
        self.train.corpus.as_ref().unwrap_or(&self.corpus)
    }

    /// Those that a run reads.
    pub fn dictionaries(&self) -> impl Iterator<Item = &DictionarySource> {
        self.entities.values().flat_map(|entity| &entity.dictionary).filter(|_| self.model.from.is_none())
    }

    /// Gives all that is downloaded its path, so that the later stages know only files.
    fn place_downloads(&mut self) {
        let downloads = Output { root: self.output.clone() }.downloads();
        for source in self.entities.values_mut().flat_map(|entity| &mut entity.dictionary) {
            source.url = source.path.to_str().filter(|path| fetch::is_url(path)).map(str::to_owned);
            source.path = source.url.as_ref().map_or(source.path.clone(), |url| fetch::local_path(url, &downloads));
        }
        if let Some(mirror) = self.download.as_ref().filter(|_| self.corpus.paths.is_empty()) {
            let pattern =
                |name: &str| PathPattern { base: mirror.folder(&downloads), written: name.into(), is_optional: true };
            self.corpus.paths = DownloadSettings::FOLDERS.map(pattern).into();
        }
    }

    /// Reads the file, applies each `KEY=VALUE`, and checks the whole.
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self> {
        let mut root = tree::Node::read(path)?;
        for assignment in overrides {
            root.set(assignment)?;
        }
        let wrong = |cause: &dyn std::fmt::Display| Error::Usage(format!("{}: {cause}", path.display()));
        let json = check::to_json(&root, &schema::strict(), "")?;
        let mut pipeline: Self = serde_json::from_value(json).map_err(|error| wrong(&error))?;
        pipeline.train.syngen.is_teacher = pipeline.model.method != Method::Syngen;
        pipeline.place_downloads();
        let sources =
            pipeline.entities.values().flat_map(|entity| &entity.dictionary).map(|source| source.path.clone());
        pipeline.corpus.own_files = sources.chain([path.to_owned(), pipeline.output.clone()]).collect();
        if pipeline.corpus.paths.is_empty() || pipeline.training_corpus().paths.is_empty() {
            let key = if pipeline.corpus.paths.is_empty() { "corpus" } else { "train.corpus" };
            return Err(wrong(&format_args!("`{key}.paths` is missing")));
        }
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
