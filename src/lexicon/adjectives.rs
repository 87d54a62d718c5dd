//! Adjectives that stand for a name of one word, such as `retinal` for `retina` and `hepatic` for `liver`. The
//! dictionary itself shows them, where one concept has both `hepatic duct` and `duct of liver` as names.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::dictionary::{Concept, ConceptId, Dictionary};
use crate::text::is_function_word;

const ENDINGS: [&str; 7] = ["al", "ic", "ar", "ary", "ous", "iac", "ian"];
const SHORTEST_ADJECTIVE: usize = 5;
/// An adjective with another stem than its noun must take the noun's place in the names of this many concepts, and in
/// one in `LEAST_SHARE` of the concepts that use it.
const LEAST_CONCEPTS: usize = 3;
const LEAST_SHARE: usize = 4;
/// A concept may have thousands of names, and its first ones are enough to learn from.
const NAMES_READ: usize = 64;

/// Returns each adjective with the concepts that have its noun as a name.
pub(super) fn of_type(dictionary: &Dictionary, entity_type: usize) -> Vec<(String, ConceptId)> {
    let concepts = dictionary.concepts_of(entity_type);
    let mut nouns: HashMap<String, Vec<ConceptId>> = HashMap::default();
    for concept in concepts.clone() {
        let is_word = |name: &&str| name.len() > 2 && name.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        concept
            .names()
            .filter(is_word)
            .for_each(|name| nouns.entry(singular(name)).or_default().push(concept.position));
    }
    let mut adjectives: BTreeMap<String, Uses> = BTreeMap::new();
    for concept in concepts.filter(|concept| concept.names().len() > 1) {
        for (adjective, replaced) in replacements(concept) {
            let uses = adjectives.entry(adjective).or_default();
            uses.concepts += 1;
            replaced.into_iter().for_each(|word| *uses.replaced.entry(word).or_default() += 1);
        }
    }
    let forms =
        adjectives.iter().filter(|(adjective, _)| !nouns.contains_key(*adjective)).filter_map(|(adjective, uses)| {
            let concepts = &nouns[uses.noun(adjective, |word| nouns.contains_key(word))?];
            Some(concepts.iter().map(|&concept| (adjective.clone(), concept)))
        });
    forms.flatten().collect()
}

#[derive(Default)]
struct Uses {
    /// How many concepts have the adjective in a name.
    concepts: usize,
    /// The words that it takes the place of, and in how many concepts.
    replaced: BTreeMap<String, usize>,
}

impl Uses {
    fn noun(&self, adjective: &str, is_name: impl Fn(&str) -> bool) -> Option<&str> {
        let nouns = self.replaced.iter().filter(|(word, _)| is_name(word));
        let (commonest, &most) = nouns.clone().max_by_key(|(_, count)| **count)?;
        let related = nouns.filter(|&(noun, count)| has_stem_of(adjective, noun) && LEAST_SHARE * count >= most);
        let is_usual = most >= LEAST_CONCEPTS && LEAST_SHARE * most >= self.concepts;
        related
            .max_by_key(|(_, count)| **count)
            .map(|(noun, _)| noun)
            .or(is_usual.then_some(commonest))
            .map(String::as_str)
    }
}

/// Whether the adjective is the noun with another ending: `cortex` and `cortical`, but not `spine` and `spinocortical`.
fn has_stem_of(adjective: &str, noun: &str) -> bool {
    let shared = adjective.bytes().zip(noun.bytes()).take_while(|(a, b)| a == b).count();
    shared >= 4 && noun.len() <= shared + 2 && adjective.len() <= shared + 4
}

/// The adjectives in a concept's names. With each come the words that other names have in its place.
fn replacements(concept: Concept) -> HashMap<String, HashSet<String>> {
    let mut by_rest: HashMap<Vec<String>, HashSet<String>> = HashMap::default();
    for name in concept.names().take(NAMES_READ) {
        let words = name.split([' ', ',', '-']).filter(|word| !word.is_empty() && !is_function_word(word));
        let mut words: Vec<_> = words.map(singular).collect();
        words.sort_unstable();
        for position in (0..words.len()).filter(|_| (2..=4).contains(&words.len())) {
            let mut rest = words.clone();
            let word = rest.remove(position);
            by_rest.entry(rest).or_default().insert(word);
        }
    }
    let mut found: HashMap<String, HashSet<String>> = HashMap::default();
    for words in by_rest.values() {
        let is_adjective =
            |word: &&String| word.len() >= SHORTEST_ADJECTIVE && ENDINGS.iter().any(|ending| word.ends_with(ending));
        for adjective in words.iter().filter(is_adjective) {
            found
                .entry(adjective.clone())
                .or_default()
                .extend(words.iter().filter(|word| !is_adjective(word)).cloned());
        }
    }
    found
}

fn singular(word: &str) -> String {
    word.strip_suffix('s').filter(|one| !one.ends_with(['s', 'u', 'i'])).unwrap_or(word).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_adjective_counts_if_synonyms_show_that_it_stands_for_the_noun() {
        let pairs = [
            ["retinal layer", "layer of retina"],
            ["hepatic duct", "liver duct"],
            ["hepatic vein", "vein of the liver"],
            ["hepatic lobe", "liver lobe"],
            ["primary vein", "liver vein"],
            ["marginal zone", "edge zone"],
        ];
        let rows = pairs.iter().flat_map(|pair| pair.map(|name| ("part", pair[0], name)));
        let rows: Vec<_> = rows.chain(["retina", "liver", "margin"].map(|name| ("part", name, name))).collect();
        let dictionary = Dictionary::of(&rows);
        let found = of_type(&dictionary, 0);
        let found: Vec<_> = found.iter().map(|(word, concept)| (&**word, dictionary.concept(*concept).id())).collect();
        assert_eq!(found, [("hepatic", "liver"), ("retinal", "retina")]);
    }
}
