//! The `train` part of a pipeline file.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::corpus::CorpusSettings;
use crate::nn::EncoderSource;

/// What the model learns from, and how. After a change here the model is trained again.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TrainSettings {
    /// Unlabelled text to learn from. Default: `corpus`.
    pub corpus: Option<CorpusSettings>,
    /// The most documents to draw from it.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub documents: usize,
    /// The seed of all random choices in training.
    pub seed: u64,
    /// The share of the dictionary's names that the model gets, for few-shot experiments.
    #[schemars(range(min = 0, max = 1))]
    pub dictionary_fraction: f64,
    /// The least time between two checkpoints. It changes no result.
    pub checkpoint_seconds: u64,
    /// The share of the encoder's layers that `joint` and its teacher keep, unless there is `gold`. Their time is in
    /// proportion to it.
    #[schemars(range(min = 0, max = 1))]
    pub encoder_depth: f32,
    pub negatives: NegativeSettings,
    pub syngen: SyngenSettings,
    /// PubTator files with labels for the joint model to learn from, in place of unlabelled text.
    #[schemars(extend("items" = { "type": "string", "format": "path" }))]
    pub gold: Vec<PathBuf>,
    pub joint: JointSettings,
    pub distilled: DistilledSettings,
}

/// Training of the distilled model.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DistilledSettings {
    /// The most sentences of the training text for the joint model to label. Default: 20 for each name, from 3,000
    /// to 20,000.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub sentences: Option<usize>,
    /// Passes over the sentences. Default: 6, or more if that is needed to reach 600 steps.
    #[schemars(range(min = 1, max = 1000))]
    pub epochs: Option<usize>,
    /// Sentences in each step.
    #[schemars(range(min = 1, max = 4096))]
    pub batch_sentences: usize,
    /// The peak rate of AdamW.
    #[schemars(range(min = 0, max = 1))]
    pub learning_rate: f32,
    /// The share of mentions that are replaced by a random name of their type during training.
    #[schemars(range(min = 0, max = 1))]
    pub swap_share: f64,
}

impl DistilledSettings {
    pub fn sentences_for(&self, names: usize) -> usize {
        self.sentences.unwrap_or((20 * names).clamp(3000, 20_000))
    }
}

impl Default for DistilledSettings {
    fn default() -> Self {
        Self { sentences: None, epochs: None, batch_sentences: 64, learning_rate: 4e-3, swap_share: 0.3 }
    }
}

/// Training of the joint model.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JointSettings {
    /// Without `gold`: the most sentences of the training text to label and learn from. Default: 8 for each name,
    /// from 1,200 to 8,000.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub sentences: Option<usize>,
    /// Passes over the sentences. Default: 1, or up to 20 if that is needed to reach 100 steps.
    #[schemars(range(min = 1, max = 1000))]
    pub epochs: Option<usize>,
    /// Sentences in each step.
    #[schemars(range(min = 1, max = 256))]
    pub batch_sentences: usize,
    /// The peak rate of AdamW.
    #[schemars(range(min = 0, max = 1))]
    pub learning_rate: f32,
    /// The weight of the dictionary score. 0 leaves only the context score.
    #[schemars(range(min = 0))]
    pub lambda: f32,
    /// The share of mentions that are replaced by a random name of their type during training.
    #[schemars(range(min = 0, max = 1))]
    pub swap_share: f64,
}

impl JointSettings {
    pub fn sentences_for(&self, names: usize) -> usize {
        self.sentences.unwrap_or((8 * names).clamp(1200, 8000))
    }
}

impl Default for JointSettings {
    fn default() -> Self {
        Self { sentences: None, epochs: None, batch_sentences: 16, learning_rate: 2e-4, lambda: 4.0, swap_share: 0.3 }
    }
}

/// Spans of the training text that stand for "not a name".
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NegativeSettings {
    /// The most spans to draw. Default: 8 for each name, from 2,000 to 30,000.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub count: Option<usize>,
    /// The share of the spans that hold a name and a function word, such as `patients with asthma`. These teach where a
    /// name ends, so the filter never drops them.
    #[schemars(range(min = 0, max = 1))]
    pub boundary_share: f32,
    pub filter: FilterSettings,
}

/// Drops spans that a second, frozen encoder finds close to a name: they may be names themselves.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FilterSettings {
    /// Whether the filter runs. If false, every span is kept.
    pub enabled: bool,
    /// The encoder that measures how close a span is to a name. Default: the pretrained weights of `model.encoder`.
    #[serde(skip_serializing)]
    pub encoder: Option<EncoderSource>,
    /// The share of spans to drop, nearest first. Unlike a distance, it carries over between encoders.
    #[schemars(range(min = 0, max = 0.9))]
    pub quantile: f32,
    /// Drop spans within this Euclidean distance of a name (the paper's t_d). It replaces `quantile`.
    #[schemars(range(min = 0))]
    pub distance: Option<f32>,
    /// Scale embeddings to length 1 first. The paper's distances are without that.
    pub normalize: bool,
    /// The most names to compare with. A larger dictionary is sampled evenly over its concepts.
    #[schemars(range(min = 1))]
    pub max_names: usize,
}

/// Fine-tuning of the encoder.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SyngenSettings {
    /// The number of training steps. Default: enough to see each name six times, but at least 60 and at most 600. The
    /// most is 300 when SynGen only teaches the joint model.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub steps: Option<usize>,
    /// Passes over the names, used if `steps` is not set. Names are drawn at random, so a pass is as many draws as
    /// there are names.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1000))]
    pub epochs: Option<usize>,
    /// Whether SynGen is trained only as the joint model's teacher.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub is_teacher: bool,
    /// Pairs of a name and its synonym in each step.
    #[schemars(range(min = 1, max = 512))]
    pub pairs: usize,
    /// The share of pairs whose name is drawn from those that occur in the training text.
    #[schemars(range(min = 0, max = 1))]
    pub attested_share: f64,
    /// Negatives for each name.
    #[schemars(range(min = 1, max = 16))]
    pub negatives_per_name: usize,
    /// The peak rate of AdamW.
    #[schemars(range(min = 0, max = 1))]
    pub learning_rate: f32,
    /// The weight of the synonym distance regulariser. 0 switches it off.
    #[schemars(range(min = 0))]
    pub alpha: f32,
    /// The weight of the noise perturbation regulariser. 0 switches it off.
    #[schemars(range(min = 0))]
    pub beta: f32,
    /// The margin of the synonym distance regulariser.
    #[schemars(range(min = 0))]
    pub margin: f32,
    /// The standard deviation of the noise on a name's embedding.
    #[schemars(range(min = 0))]
    pub noise: f32,
    /// The share of names and negatives held out for validation, up to 500 of each.
    #[schemars(range(min = 0, max = 0.5))]
    pub validation_share: f32,
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            corpus: None,
            documents: 10_000,
            seed: 1,
            dictionary_fraction: 1.0,
            checkpoint_seconds: 60,
            encoder_depth: 0.5,
            negatives: NegativeSettings::default(),
            syngen: SyngenSettings::default(),
            gold: Vec::new(),
            joint: JointSettings::default(),
            distilled: DistilledSettings::default(),
        }
    }
}

impl Default for NegativeSettings {
    fn default() -> Self {
        Self { count: None, boundary_share: 0.15, filter: FilterSettings::default() }
    }
}

impl Default for FilterSettings {
    fn default() -> Self {
        Self { enabled: true, encoder: None, quantile: 0.08, distance: None, normalize: true, max_names: 12_000 }
    }
}

impl Default for SyngenSettings {
    fn default() -> Self {
        Self {
            steps: None,
            epochs: None,
            is_teacher: false,
            pairs: 16,
            attested_share: 0.4,
            negatives_per_name: 3,
            learning_rate: 1e-4,
            alpha: 0.1,
            beta: 0.5,
            margin: 1.0,
            noise: 0.2,
            validation_share: 0.05,
        }
    }
}
