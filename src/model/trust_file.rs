//! Saves and loads a model's trust in its names.

use std::path::Path;

use serde::Deserialize;

use super::Card;
use crate::error::Result;
use crate::lexicon::{Doubt, NameTrust, Trust};
use crate::store::atomic;
use crate::text::{is_ordinary_word, is_short_symbol};

/// A model that has had too little text to learn from has no such file.
const TRUST: &str = "trust.json";
/// What format 1 has instead: the mean probability that the joint model gave each common name.
const NAME_WEIGHTS: &str = "name_weights.json";
pub(super) const FILES: [&str; 2] = [TRUST, NAME_WEIGHTS];
/// Those weights are too rough to doubt a longer symbol, such as `SARS`.
const LONGEST_WEIGHED_SYMBOL: usize = 3;

#[derive(Deserialize)]
struct NameWeight {
    entity_type: usize,
    name: String,
    occurrences: usize,
    weight: f32,
}

pub(super) fn save(trust: &Trust, folder: &Path) -> Result<()> {
    if trust.rows().is_empty() { Ok(()) } else { atomic::write_json(&folder.join(TRUST), &trust.rows()) }
}

pub(super) fn load(folder: &Path, card: &Card) -> Result<Trust> {
    let mut rows = Vec::new();
    if card.files.contains_key(TRUST) {
        rows = atomic::read_json(&folder.join(TRUST))?;
    } else if card.files.contains_key(NAME_WEIGHTS) {
        let weights: Vec<_> = atomic::read_json(&folder.join(NAME_WEIGHTS))?;
        rows.extend(weights.into_iter().filter_map(as_trust));
    }
    Ok(if card.versions.rules == 1 { Trust::new(rows).doubting_class_words() } else { Trust::new(rows) })
}

/// The weight of a distinctive name is ignored.
fn as_trust(NameWeight { entity_type, name, occurrences, weight }: NameWeight) -> Option<NameTrust> {
    let doubt = match &name {
        name if is_short_symbol(name) && name.len() > LONGEST_WEIGHED_SYMBOL => return None,
        name if is_ordinary_word(name) => Doubt::OrdinaryWord,
        name if is_short_symbol(name) => Doubt::ShortSymbol,
        _ => return None,
    };
    Some(NameTrust { entity_type, name, has_capitals: None, occurrences, trust: weight, doubt })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_weights_doubt_no_distinctive_name() {
        let weight = |name: &str| NameWeight { entity_type: 0, name: name.into(), occurrences: 9, weight: 0.0 };
        let names = ["varicella", "HIV-1", "SARS", "haloperidol", "strain", "PCR"];
        let doubted: Vec<_> = names.map(weight).into_iter().filter_map(as_trust).map(|row| row.name).collect();
        assert_eq!(doubted, ["strain", "PCR"]);
    }
}
