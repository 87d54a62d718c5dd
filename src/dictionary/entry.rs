//! What the readers of all formats have in common.

use super::DictionarySource;

/// One name of one concept, as a file gives it.
pub(super) struct Entry {
    pub id: String,
    pub name: String,
    pub preferred: bool,
    /// The vocabulary that the name comes from.
    pub source: String,
}

pub(super) type Emit<'a> = &'a mut dyn FnMut(Entry);

/// Whether one of a concept's tree numbers is under `trees`, and none is under `exclude_trees`.
pub(super) fn is_within<S: AsRef<str>>(numbers: impl Iterator<Item = S>, source: &DictionarySource) -> bool {
    let numbers: Vec<_> = numbers.map(|number| number.as_ref().to_uppercase()).collect();
    let is_under = |tree: &String| numbers.iter().any(|number| number.starts_with(&tree.to_uppercase()));
    (source.trees.is_empty() || source.trees.iter().any(is_under)) && !source.exclude_trees.iter().any(is_under)
}
