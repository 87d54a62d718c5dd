//! The stages of a run, in their order.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    /// Bring the mirror up to date, and fetch dictionaries
    Download,
    /// Read the dictionaries into concepts.parquet
    Dictionary,
    /// Draw the training text, and sample and filter its spans
    Negatives,
    /// Write model/
    Train,
    /// Write the corpus's shards
    Annotate,
    /// Drop superseded documents from the shards
    Compact,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
