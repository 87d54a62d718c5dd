//! `edits.json`: how a model's names differ from those that its networks were trained on.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::dictionary::Dictionary;

/// One entry for each entity type.
#[derive(Serialize, Deserialize)]
pub(crate) struct Edits(Vec<TypeEdits>);

/// Names are kept as hashes. An edit that is taken back leaves no trace.
#[derive(Default, Serialize, Deserialize)]
struct TypeEdits {
    trained_names: usize,
    added: BTreeSet<u64>,
    removed: BTreeSet<u64>,
}

fn names(dictionary: &Dictionary, entity_type: usize) -> BTreeSet<u64> {
    let hash = |name: &str| {
        u64::from_le_bytes(*blake3::hash(name.as_bytes()).as_bytes().first_chunk().expect("it has 32 bytes"))
    };
    dictionary.concepts_of(entity_type).flat_map(|concept| concept.names()).map(hash).collect()
}

impl Edits {
    pub(super) const FILE: &str = "edits.json";

    /// `earlier` are the edits that led to `old`. Both dictionaries must have the same types.
    pub fn between(earlier: Option<Self>, old: &Dictionary, new: &Dictionary) -> Self {
        let mut earlier = earlier.into_iter().flat_map(|edits| edits.0);
        let of_type = |entity_type| {
            let (mut trained, now) = (names(old, entity_type), names(new, entity_type));
            let TypeEdits { added, removed, .. } = earlier.next().unwrap_or_default();
            trained.retain(|name| !added.contains(name));
            trained.extend(removed);
            TypeEdits { trained_names: trained.len(), added: &now - &trained, removed: &trained - &now }
        };
        Self((0..new.entity_types.len()).map(of_type).collect())
    }

    /// How many names have changed. One that is renamed counts once.
    pub fn count(&self) -> usize {
        self.0.iter().map(TypeEdits::count).sum()
    }

    /// The share of changed names in the type that has the highest.
    pub fn share(&self) -> f64 {
        self.0.iter().map(|edits| edits.count() as f64 / edits.trained_names as f64).fold(0.0, f64::max)
    }
}

impl TypeEdits {
    fn count(&self) -> usize {
        self.added.len().max(self.removed.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_add_up_and_can_be_taken_back() {
        let versions = ["a b c d", "a b c x", "a b c x y", "a b c d"];
        let versions =
            versions.map(|names| Dictionary::of(&names.split(' ').map(|name| ("t", name, name)).collect::<Vec<_>>()));
        let (mut edits, mut shares) = (None, Vec::new());
        for [old, new] in versions.array_windows() {
            let next = Edits::between(edits, old, new);
            shares.push(next.share());
            edits = Some(next);
        }
        assert_eq!(shares, [0.25, 0.5, 0.0]);
    }
}
