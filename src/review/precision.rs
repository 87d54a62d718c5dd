//! Estimates each type's precision from the answers to a random sample.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::annotate::corrections::Answer;
use crate::output::Manifest;
use crate::store::Fingerprint;

/// The normal quantile for a 95% interval.
const Z: f64 = 1.96;

#[derive(Serialize)]
pub(crate) struct Estimate {
    entity_type: String,
    answers: usize,
    correct: usize,
    /// In percent, as the ends of the interval are.
    precision: f64,
    low: f64,
    high: f64,
    /// Whether the output has changed since the sample was drawn.
    is_outdated: bool,
}

/// Stands for the output's rows. It starts with letters, so that no spreadsheet takes it for a number.
pub(super) fn state_of(shards: &[Manifest]) -> String {
    format!("output-{:.12}", Fingerprint::of(&shards.iter().map(Manifest::state).collect::<Vec<_>>()).0)
}

/// Answers about different outputs are not mixed. Those about the present one are used, or else the largest sample.
pub(crate) fn estimate(answers: &[Answer], shards: &[Manifest]) -> Vec<Estimate> {
    let (now, mut samples) = (state_of(shards), BTreeMap::<_, BTreeMap<_, BTreeMap<_, _>>>::new());
    for (row, answer) in answers.iter().enumerate() {
        let sample = samples.entry(&answer.entity_type).or_default().entry(&answer.drawn_from).or_default();
        sample.insert(answer.occurrence.as_ref().ok_or(row), answer.is_correct);
    }
    let of_type = |(entity_type, samples): (&String, BTreeMap<&String, BTreeMap<_, bool>>)| {
        let (state, sample) = samples.into_iter().max_by_key(|(state, sample)| (**state == now, sample.len()))?;
        let (answers, correct) = (sample.len(), sample.values().filter(|&&is_correct| is_correct).count());
        let [low, high] = wilson_interval(correct as f64, answers as f64).map(|end| 100.0 * end);
        let (precision, is_outdated) = (100.0 * correct as f64 / answers as f64, *state != now);
        Some(Estimate { entity_type: entity_type.clone(), answers, correct, precision, low, high, is_outdated })
    };
    samples.into_iter().filter_map(of_type).collect()
}

fn wilson_interval(successes: f64, trials: f64) -> [f64; 2] {
    let spread = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|side| ((successes + Z * Z / 2.0 + side) / (trials + Z * Z)).clamp(0.0, 1.0))
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { entity_type, answers, correct, precision, low, high, is_outdated } = self;
        write!(
            f,
            "{entity_type} {precision:.0}% (95% interval {low:.0} to {high:.0}), from {correct} of {answers} mentions"
        )?;
        f.write_str(if *is_outdated { "; the output has changed since this sample was drawn" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_that_of_newcombes_examples() {
        let rounded = |successes, trials| wilson_interval(successes, trials).map(|end| (1e4 * end).round());
        assert_eq!([rounded(81.0, 263.0), rounded(0.0, 20.0)], [[2553.0, 3662.0], [0.0, 1611.0]]);
    }
}
