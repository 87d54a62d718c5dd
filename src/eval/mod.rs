//! Scores mentions against a gold corpus.

mod baselines;
mod gold;
mod lenient;
mod measures;
mod methods;
mod score;
pub(crate) mod tune;

pub(crate) use baselines::Baseline;
pub(crate) use gold::{AltIds, Gold};
pub(crate) use measures::Evaluation;
pub(crate) use methods::{EvalRequest, compare_methods};
pub(crate) use score::{Score, Scorer, Share};
