//! What the readers of all formats have in common.

use super::DictionarySource;

/// One name of one concept, as a file gives it.
pub(super) struct Entry {
    pub id: String,
    pub name: String,
    pub preferred: bool,
    /// The vocabulary that the name comes from.
    pub source: String,
    pub taxon: Option<u32>,
}

pub(super) type Emit<'a> = &'a mut dyn FnMut(Entry);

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
