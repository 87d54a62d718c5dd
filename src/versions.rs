//! Every version number that this program writes to disk. `docs/architecture.md` says when to raise which.

use serde::{Deserialize, Serialize};

/// The pipeline file's `version` key.
pub(crate) const PIPELINE_FILE: u32 = 1;

/// The layout and the columns of an output folder, and the layout of a model folder.
pub(crate) const FORMAT: u32 = 2;

/// The index of exact names. Raise it with any change to its layout, to folding, or to the forms of a name.
/// An index of another version is built again from the model's names.
pub(crate) const NAME_INDEX: u32 = 5;

/// The index of character trigrams, with the same effect.
pub(crate) const TRIGRAM_INDEX: u32 = 3;

/// The versions of what decides the mentions. Raising one makes nothing stale until `run --upgrade`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Versions {
    /// The rules for reading, matching and linking.
    pub rules: u32,
    /// Each network's architecture and training.
    pub syngen: u32,
    pub joint: u32,
    pub distilled: u32,
}

impl Versions {
    pub const CURRENT: Self = Self { rules: 2, syngen: 1, joint: 2, distilled: 2 };

    /// Format 1 recorded no versions. These stand for what it had.
    pub const fn of_format_1() -> Self {
        Self { rules: 1, syngen: 1, joint: 1, distilled: 1 }
    }

    pub fn networks(self) -> [u32; 3] {
        [self.syngen, self.joint, self.distilled]
    }

    pub fn has_older_network_than(self, other: Self) -> bool {
        self.networks().into_iter().zip(other.networks()).any(|(ours, theirs)| ours < theirs)
    }

    /// Whether any of the versions is lower.
    pub fn is_older_than(self, other: Self) -> bool {
        self.rules < other.rules || self.has_older_network_than(other)
    }
}
