//! The settings of a pipeline.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::slurm::SlurmSettings;
use crate::annotate::{AnnotateSettings, Lists};
use crate::corpus::CorpusSettings;
use crate::dictionary::{DictionarySource, EntitySettings};
use crate::error::Result;
use crate::fetch::mirror::DownloadSettings;
use crate::model::{Card, Method};
use crate::nn::{DeviceSettings, EncoderSource};
use crate::output::{BaselineEnds, FolderRecord, Output, Sequence};
use crate::train::TrainSettings;
use crate::versions;

/// A pipeline file of syngen-pipeline.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pipeline {
    /// The version of this file's format.
    #[serde(default, rename = "version")]
    #[schemars(range(min = 1, max = versions::PIPELINE_FILE))]
    pub(super) _version: Option<u32>,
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
    /// Tables of verdicts, such as `review` writes, or folders of them. They change the mentions, and never the model.
    #[serde(default)]
    #[schemars(extend("items" = { "type": "string", "format": "path" }))]
    pub corrections: Vec<PathBuf>,
    #[serde(default)]
    pub train: TrainSettings,
    #[serde(default)]
    pub annotate: AnnotateSettings,
    #[serde(default)]
    pub device: DeviceSettings,
    #[serde(default)]
    pub slurm: SlurmSettings,
    /// The file that it was read from.
    #[serde(skip)]
    pub file: PathBuf,
    /// The format, versions and defaults to work with.
    #[serde(skip, default = "no_record")]
    pub record: FolderRecord,
    /// Those that the output folder had when the file was read. They differ from `record` during an upgrade.
    #[serde(skip)]
    pub found_record: Option<FolderRecord>,
}

/// Stands in until the folder has been looked at.
fn no_record() -> FolderRecord {
    FolderRecord::current(serde_json::Value::Null)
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
    /// With `from`: whose names are matched and linked.
    pub names: Names,
    /// With `names: own`, the folder moves here from `from`, because the pipeline then has a model of its own.
    #[serde(skip)]
    pub networks_from: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Names {
    /// Those that the model was trained on.
    Model,
    /// Those of this file's dictionaries. A type without a dictionary keeps the model's.
    Own,
}

impl Default for ModelSettings {
    fn default() -> Self {
        let encoder = EncoderSource::named("sentence-transformers/all-MiniLM-L6-v2");
        Self { method: Method::default(), encoder, from: None, names: Names::Model, networks_from: None }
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

    /// Reads the block and allow lists, and the corrections.
    pub fn lists(&self) -> Result<Lists> {
        Lists::read(&self.entities, &self.corrections)
    }

    pub fn output(&self) -> Output {
        Output { root: self.output.clone(), format: self.record.format_version }
    }

    pub fn baseline_ends(&self) -> BaselineEnds {
        let listed = self.download.as_ref().and_then(|mirror| mirror.baseline_end(&self.output().downloads()));
        let [listed, configured] =
            [&listed, &self.corpus.baseline_end].map(|name| name.as_deref().and_then(Sequence::of));
        BaselineEnds { listed, configured }
    }

    /// The method to use a finished model with. `dictionary` uses only its names.
    pub fn method_for(&self, card: &Card) -> Method {
        if self.model.method == Method::Dictionary { Method::Dictionary } else { card.method }
    }
}
