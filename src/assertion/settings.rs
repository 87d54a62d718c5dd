//! The `annotate.assertion` part of a pipeline file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How mentions are found to be negated or uncertain. A phrase that is listed here replaces the same built-in one.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AssertionSettings {
    /// If false, the columns `negated` and `uncertain` are null.
    pub enabled: bool,
    /// Cues that negate the mentions after them, as `denies` does.
    pub negation_before: Vec<String>,
    /// Cues that negate the mentions before them, as `ruled out` does.
    pub negation_after: Vec<String>,
    /// Cues that make the mentions after them uncertain, as `suspicious for` does.
    pub uncertainty_before: Vec<String>,
    /// Cues that make the mentions before them uncertain, as `cannot be excluded` does.
    pub uncertainty_after: Vec<String>,
    /// Phrases that are or hold a cue and mean nothing, such as `not only`.
    pub false_cues: Vec<String>,
    /// Phrases that end a cue's scope, as `but` does.
    pub scope_ends: Vec<String>,
}

impl AssertionSettings {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl Default for AssertionSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            negation_before: Vec::new(),
            negation_after: Vec::new(),
            uncertainty_before: Vec::new(),
            uncertainty_after: Vec::new(),
            false_cues: Vec::new(),
            scope_ends: Vec::new(),
        }
    }
}
