//! Scores mentions against a gold corpus.

mod baselines;
mod gold;
mod lenient;
mod measures;

pub(crate) use baselines::Baseline;
pub(crate) use gold::{AltIds, Gold};
pub(crate) use measures::{Evaluation, Judge, Score, Share};

#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scorer {
    /// A mention counts only with exactly the gold start and end
    #[default]
    Strict,
    /// The lenient scorer of Fu et al. (2023), to compare with their table
    SyngenPaper,
}
