//! The ways of finding mentions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    /// The longest match of a name. It needs no training.
    Dictionary,
    /// An encoder learns to tell names from other text, and so finds names that the dictionary lacks.
    Syngen,
    /// An encoder reads each sentence, and chooses spans and their concepts together. It learns from
    /// `train.gold`, or else from text that the two methods above label.
    Joint,
    /// A very small network that the joint model teaches. It is fast enough for all of PubMed.
    #[default]
    Distilled,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dictionary => "dictionary",
            Self::Syngen => "syngen",
            Self::Joint => "joint",
            Self::Distilled => "distilled",
        }
    }
}
