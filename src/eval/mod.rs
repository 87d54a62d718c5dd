//! Scores mentions against a gold corpus.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::annotate::Mention;
use crate::corpus::pubtator::LabelledDocument;
use crate::text::CharCounter;

/// Micro-averaged percentages.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Score {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub gold: usize,
    pub predicted: usize,
    pub correct: usize,
}

impl Score {
    fn of_sets<T: Ord>(gold: &BTreeSet<T>, predicted: &BTreeSet<T>) -> Self {
        let (gold, predicted, correct) = (gold.len(), predicted.len(), gold.intersection(predicted).count());
        let percent = |part: usize, whole: usize| {
            format!("{:.1}", 100.0 * part as f64 / whole.max(1) as f64).parse().expect("a printed number parses")
        };
        Self {
            precision: percent(correct, predicted),
            recall: percent(correct, gold),
            f1: percent(2 * correct, gold + predicted),
            gold,
            predicted,
            correct,
        }
    }
}

/// How one method does on one entity type.
#[derive(Serialize)]
pub(crate) struct Evaluation {
    pub entity_type: String,
    pub method: &'static str,
    /// A mention counts only with exactly the gold start and end.
    pub ner: Score,
}

/// `predicted` has the mentions of each gold document, and `entity_type` is a position and a name.
pub(crate) fn evaluate(
    gold: &[LabelledDocument],
    predicted: &[Vec<Mention>],
    entity_type: (usize, &str),
    method: &'static str,
) -> Evaluation {
    let (mut gold_spans, mut predicted_spans) = (BTreeSet::new(), BTreeSet::new());
    let label = entity_type.1.to_lowercase();
    for (position, (gold, mentions)) in gold.iter().zip(predicted).enumerate() {
        let mut counter = CharCounter::new(&gold.document.text);
        gold_spans.extend(gold.labels.iter().filter(|l| l.entity_type == label).map(|l| (position, l.span)));
        predicted_spans.extend(
            mentions.iter().filter(|m| m.entity_type == entity_type.0).map(|m| (position, counter.convert(m.span))),
        );
    }
    Evaluation { entity_type: entity_type.1.to_owned(), method, ner: Score::of_sets(&gold_spans, &predicted_spans) }
}
