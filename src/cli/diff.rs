//! `diff`: two output folders, compared.

use std::path::Path;

use super::table::layout;
use crate::error::Result;
use crate::output::{CurrentRows, FolderRecord, Output};
use crate::tally::{Change, Difference};

/// An example is cut to so many characters on each side of its mention.
const SHOWN_CHARS: usize = 35;

pub(super) fn run(old: &Path, new: &Path, is_json: bool) -> Result<String> {
    let [old, new] = [old, new].map(Output::at);
    // A folder from a newer release is refused.
    FolderRecord::read(&old).and(FolderRecord::read(&new))?;
    let difference = Difference::of_outputs(&CurrentRows::open(&old)?, &CurrentRows::open(&new)?)?;
    if is_json {
        return Ok(format!("{:#}", serde_json::json!(difference)));
    }
    let Difference { documents, mentions, .. } = &difference;
    let mut text =
        format!("documents: {} to {}\nmentions: {} to {}", documents.old, documents.new, mentions.old, mentions.new);
    for (title, changes) in difference.lists() {
        let header = ["change", "old", "new", "entity_type", "name", "concept_id", "example"];
        let table = layout(&header, &changes.iter().map(cells).collect::<Vec<_>>());
        text += &if changes.is_empty() { format!("\n\n{title}: none") } else { format!("\n\n{title}:\n{table}") };
    }
    Ok(text)
}

fn cells(Change { entity_type, name, concept_id, old, new, change, examples, .. }: &Change) -> Vec<String> {
    let example = examples.first().and_then(|example| {
        let (before, after) = example.sentence.split_once(&example.mention)?;
        let before: String = before.chars().skip(before.chars().count().saturating_sub(SHOWN_CHARS)).collect();
        Some(format!("{}: {before}[{}]{after:.SHOWN_CHARS$}", example.doc_id, example.mention))
    });
    let numbers = [format!("{change:+}"), old.to_string(), new.to_string()];
    let texts =
        [entity_type.clone(), name.clone(), concept_id.clone().unwrap_or_default(), example.unwrap_or_default()];
    numbers.into_iter().chain(texts).collect()
}
