//! What `eval` and `tune` print.

use super::table::layout;
use crate::eval::tune::{Trial, Tuning};
use crate::eval::{Evaluation, Score, Share};

const TRIALS_SHOWN: usize = 5;

fn figure(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.1}"))
}

pub(super) fn evaluations(results: &[Evaluation]) -> String {
    let share =
        |share: Option<Share>| share.map_or("-".into(), |share| format!("{:.1} of {}", share.percent, share.total));
    let row = |result: &Evaluation| {
        let Score { precision, recall, f1, gold, .. } = result.ner;
        let figures = [Some(precision), Some(recall), Some(f1), result.linking.map(|linking| linking.f1)].map(figure);
        let shares = [result.recall_outside_dictionary, result.linking_of_gold_spans].map(share);
        [result.entity_type.clone(), result.method.clone(), gold.to_string()]
            .into_iter()
            .chain(figures)
            .chain(shares)
            .collect()
    };
    let header = [
        "type",
        "method",
        "gold",
        "precision",
        "recall",
        "F1",
        "linking F1",
        "recall outside dictionary",
        "gold spans linked",
    ];
    let mut text = layout(&header, &results.iter().map(row).collect::<Vec<_>>());
    for Evaluation { entity_type, method, linking_seen, linking_unseen, .. } in results {
        if linking_seen.or(*linking_unseen).is_some() {
            let [seen, unseen] = [linking_seen, linking_unseen].map(|score| figure(score.map(|score| score.f1)));
            text += &format!(
                "\n{entity_type}, {method}: linking F1 is {seen} for concepts seen in training, {unseen} for unseen ones"
            );
        }
    }
    // The first result of each type is that of the pipeline's own method.
    for Evaluation { entity_type, method, misses, false_hits, .. } in
        results.chunk_by(|a, b| a.entity_type == b.entity_type).map(|same| &same[0])
    {
        let cells = |row: usize| {
            [misses, false_hits].map(|errors| {
                errors.get(row).map_or(String::new(), |error| format!("{:>4} {}", error.count, error.text))
            })
        };
        let rows: Vec<_> = (0..misses.len().max(false_hits.len())).map(|row| cells(row).into()).collect();
        if !rows.is_empty() {
            text += &format!("\n\n{}", layout(&[&format!("misses ({entity_type}, {method})"), "false hits"], &rows));
        }
    }
    text
}

/// Valid YAML as a whole: the figures are comments above the best settings.
pub(super) fn tuning(Tuning { current, trials }: &Tuning) -> String {
    let row = |trial: &Trial| {
        let settings =
            if trial.settings.is_empty() { "as the pipeline stands".into() } else { trial.settings.join(" ") };
        vec!["#".into(), figure(Some(trial.f1)), figure(trial.linking_f1), settings]
    };
    let rows: Vec<_> = trials.iter().take(TRIALS_SHOWN).chain([current]).map(row).collect();
    let table = layout(&["#", "F1", "linking F1", "settings"], &rows);
    if (trials[0].f1, trials[0].linking_f1) <= (current.f1, current.linking_f1) {
        return format!("{table}\n# None of the {} trials beats the pipeline as it stands.", trials.len());
    }
    format!(
        "{table}\n# The best of {} trials. Merge it into the pipeline file:\n{}",
        trials.len(),
        as_yaml(&trials[0].settings)
    )
}

fn as_yaml(settings: &[String]) -> String {
    let mut settings: Vec<_> = settings.iter().filter_map(|setting| setting.split_once('=')).collect();
    settings.sort();
    let (mut lines, mut previous) = (Vec::new(), Vec::new());
    for (key, value) in settings {
        let parts: Vec<_> = key.split('.').collect();
        let shared = parts.iter().zip(&previous).take_while(|(a, b)| a == b).count();
        for (depth, part) in parts.iter().enumerate().skip(shared) {
            let value = if depth + 1 == parts.len() { format!(" {value}") } else { String::new() };
            lines.push(format!("{}{part}:{value}", "  ".repeat(depth)));
        }
        previous = parts;
    }
    lines.join("\n")
}
