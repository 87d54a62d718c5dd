//! Precision, recall, F1 and plain percentages.

use std::collections::BTreeSet;

use serde::Serialize;

/// How predicted mentions are compared with gold ones.
#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scorer {
    /// A mention counts only with exactly the gold start and end
    #[default]
    Strict,
    /// The lenient scorer of Fu et al. (2023), to compare with their table
    SyngenPaper,
}

/// Micro-averaged percentages.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Score {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub gold: usize,
    pub predicted: usize,
    pub correct: usize,
    #[serde(skip)]
    pub unrounded_f1: f64,
}

fn rounded(percent: f64) -> f64 {
    format!("{percent:.1}").parse().expect("a printed number parses")
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

impl Score {
    /// `correct` of the predictions are right, and `found` of the gold items are predicted.
    pub(super) fn new(correct: usize, predicted: usize, found: usize, gold: usize) -> Self {
        let unrounded_f1 = percent(2 * correct * found, correct * gold + found * predicted);
        let (precision, recall) = (rounded(percent(correct, predicted)), rounded(percent(found, gold)));
        Self { precision, recall, f1: rounded(unrounded_f1), gold, predicted, correct, unrounded_f1 }
    }

    pub(super) fn of_sets<T: Ord>(gold: &BTreeSet<T>, predicted: &BTreeSet<T>) -> Self {
        let correct = gold.intersection(predicted).count();
        Self::new(correct, predicted.len(), correct, gold.len())
    }
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Share {
    pub percent: f64,
    pub correct: usize,
    pub total: usize,
}

impl Share {
    /// `None` if there is nothing to count.
    pub(super) fn of(outcomes: impl IntoIterator<Item = bool>) -> Option<Self> {
        let (correct, total) = outcomes
            .into_iter()
            .fold((0, 0), |(correct, total), is_right| (correct + usize::from(is_right), total + 1));
        (total > 0).then(|| Self { percent: rounded(percent(correct, total)), correct, total })
    }
}
