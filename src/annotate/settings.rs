//! The `annotate` part of a pipeline file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::assertion::AssertionSettings;

/// How mentions are chosen. After a change here the corpus is annotated again, but the model is not retrained.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AnnotateSettings {
    /// The least probability for a span to be a mention (the paper's t_p).
    #[schemars(range(min = 0, max = 1))]
    pub threshold: f32,
    /// The most words, counted by spaces, in a span that the network scores (the paper's m_s).
    #[schemars(range(min = 1, max = 20))]
    pub max_words: usize,
    /// Which of two overlapping spans is kept.
    pub extraction: Extraction,
    /// Whether exact dictionary matches compete with the network's spans.
    pub exact_matches: bool,
    /// An ordinary word or a short symbol is dropped if the trust in it, as learnt from the corpus, is below this.
    /// 0 keeps them all.
    #[schemars(range(min = 0, max = 1))]
    pub name_threshold: f32,
    /// Whether a short form that a document defines gets the type and concept of its long form.
    pub abbreviations: bool,
    /// The least similarity to a name for a mention to get that name's concept. Default: none for a trained linker,
    /// and 0.85 for linking by spelling alone.
    #[schemars(range(min = 0, max = 1))]
    pub link_threshold: Option<f32>,
    /// The least confidence of a trained linker for a mention that is no exact name to get a concept. Default: 0.6.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub link_confidence: Option<f32>,
    /// For `syngen`: a span of three or more content words is scored only if the span without its first or its last
    /// content word has at least this probability. 0 scores all spans.
    #[schemars(range(min = 0, max = 1))]
    pub grow_above: f32,
    #[serde(skip_serializing_if = "AssertionSettings::is_default")]
    pub assertion: AssertionSettings,
    /// Word pieces in one pass of an encoder. It changes no result. Default: 1,024 on the CPU, and
    /// elsewhere what fits `device.memory_gb`.
    #[serde(skip_serializing)]
    #[schemars(range(min = 1, max = 16384))]
    pub batch_pieces: Option<usize>,
    /// How many spans' scores are remembered across documents. It changes no result.
    #[serde(skip_serializing)]
    pub cache_spans: usize,
    /// The work on a file is saved this often, so that a killed run goes on from there. It changes no result.
    #[serde(skip_serializing)]
    pub checkpoint_seconds: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Extraction {
    /// The higher score. Scores of 0.99 and above tie, and then the longer span wins.
    Score,
    /// The longer span, as the paper describes.
    Length,
    /// Both are kept, so mentions of one type may overlap. This is for ablation experiments.
    None,
}

impl AnnotateSettings {
    pub fn least_spelling_similarity(&self) -> f32 {
        self.link_threshold.unwrap_or(0.85)
    }

    pub fn least_link_confidence(&self) -> f32 {
        self.link_confidence.unwrap_or(0.6)
    }

    /// Whether the network's scores under these settings can be reused under `other`.
    pub fn scores_like(&self, other: &Self) -> bool {
        (self.max_words, self.abbreviations, self.grow_above)
            == (other.max_words, other.abbreviations, other.grow_above)
    }
}

impl Default for AnnotateSettings {
    fn default() -> Self {
        Self {
            threshold: 0.8,
            max_words: 8,
            extraction: Extraction::Score,
            exact_matches: true,
            name_threshold: 0.2,
            abbreviations: true,
            link_threshold: None,
            link_confidence: None,
            grow_above: 0.05,
            assertion: AssertionSettings::default(),
            batch_pieces: None,
            cache_spans: 2_000_000,
            checkpoint_seconds: 15,
        }
    }
}
