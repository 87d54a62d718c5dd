//! Results as plain-text tables.

use crate::eval::Evaluation;

/// Aligns columns. Control characters in users' text never reach the terminal.
pub(super) fn layout(header: &[&str], rows: &[Vec<String>]) -> String {
    let header: Vec<String> = header.iter().map(|&title| title.into()).collect();
    let all = || [&header].into_iter().chain(rows);
    let widths: Vec<_> =
        (0..header.len()).map(|column| all().map(|row| row[column].chars().count()).max().unwrap_or(0)).collect();
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{:width$}  ", cell.replace(char::is_control, " ")));
        cells.collect::<String>().trim_end().to_owned()
    };
    all().map(line).collect::<Vec<_>>().join("\n")
}

pub(super) fn evaluations(results: &[Evaluation]) -> String {
    let row = |Evaluation { entity_type, method, ner }: &Evaluation| {
        let percentages = [ner.precision, ner.recall, ner.f1].map(|value| format!("{value:.1}"));
        [entity_type.clone(), (*method).into()].into_iter().chain(percentages).chain([ner.gold.to_string()]).collect()
    };
    layout(&["type", "method", "precision", "recall", "F1", "gold"], &results.iter().map(row).collect::<Vec<_>>())
}
