//! What the readers of all formats have in common.

use std::borrow::Cow;

use super::concepts::Builder;
use super::relations::{OfType, Relation};
use super::{DictionarySource, curie};

/// One name of one concept, as a file gives it.
pub(super) struct Entry {
    pub id: String,
    pub name: String,
    pub preferred: bool,
    /// The vocabulary that the name comes from.
    pub source: String,
    pub taxon: Option<u32>,
}

/// Takes what a reader finds in one file.
pub(super) struct Sink<'a> {
    pub entity_type: &'a str,
    /// From `id_prefix`.
    pub prefix: &'a str,
    pub names: &'a mut Builder,
    pub name_count: usize,
    pub relations: &'a mut OfType,
}

impl Sink<'_> {
    fn prefixed<'b>(&self, id: &'b str) -> Cow<'b, str> {
        if id.starts_with(self.prefix) { id.into() } else { format!("{}{id}", self.prefix).into() }
    }

    pub fn name(&mut self, entry: Entry) {
        let id = self.prefixed(&entry.id);
        self.name_count += 1;
        self.names.add(self.entity_type, &id, &entry.name, entry.preferred, &entry.source);
        self.names.set_taxon(self.entity_type, &id, entry.taxon);
    }

    /// Readers also give the parents of the concepts that a filter leaves out, since those may lie between two others.
    pub fn parent(&mut self, id: &str, parent: &str) {
        self.relations.add(Relation::Parent, &self.prefixed(id), &self.prefixed(parent));
    }

    /// It is passed over unless it is a concept's CURIE.
    pub fn xref(&mut self, id: &str, xref: &str) {
        curie::normalised(xref).into_iter().for_each(|xref| self.verbatim_xref(id, &xref));
    }

    pub fn verbatim_xref(&mut self, id: &str, xref: &str) {
        self.relations.add(Relation::Xref, &self.prefixed(id), xref);
    }
}

/// Whether one of a concept's tree numbers is wanted, and none is under `exclude_trees`.
pub(super) fn is_within<S: AsRef<str>>(numbers: impl Iterator<Item = S>, source: &DictionarySource) -> bool {
    let numbers: Vec<_> = numbers.map(|number| number.as_ref().to_uppercase()).collect();
    let is_under = |number: &str, trees: &[String]| trees.iter().any(|tree| number.starts_with(&tree.to_uppercase()));
    let is_wanted = |number: &str| {
        (source.trees.is_empty() || is_under(number, &source.trees)) && !is_under(number, &source.ignore_trees)
    };
    let has_wanted = numbers.iter().any(|number| is_wanted(number)) || numbers.is_empty() && is_wanted("");
    has_wanted && !numbers.iter().any(|number| is_under(number, &source.exclude_trees))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ignored_tree_spares_a_concept_that_has_another_but_an_excluded_one_does_not() {
        let all = DictionarySource { trees: vec!["D".into()], ..DictionarySource::default() };
        let ignoring = DictionarySource { ignore_trees: vec!["D12".into()], ..all.clone() };
        let excluding = DictionarySource { exclude_trees: vec!["D12".into()], ..all };
        let kept =
            |source| [&["D04.1", "D12.7"][..], &["D12.7", "E01"]].map(|numbers| is_within(numbers.iter(), source));
        assert_eq!([kept(&ignoring), kept(&excluding)], [[true, false], [false, false]]);
    }
}
