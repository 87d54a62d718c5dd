//! Class words, such as `syndrome` and `acid`. They end the names of so many concepts that on their own they name a
//! class of things, and not one concept.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::dictionary::Dictionary;
use crate::text::fold_words;

/// A class word ends the names of at least `LEAST_CONCEPTS` concepts, and of at least one in `LEAST_SHARE` of its
/// type's concepts.
const LEAST_CONCEPTS: usize = 200;
const LEAST_SHARE: usize = 20;

/// For each type, its class words in lower case, by their folded forms.
pub(crate) struct ClassWords(Vec<BTreeMap<Vec<u8>, String>>);

impl ClassWords {
    pub fn new(dictionary: &Dictionary) -> Self {
        let of_type = |entity_type| {
            let concepts = dictionary.concepts_of(entity_type);
            let mut counts: HashMap<String, usize> = HashMap::default();
            for concept in concepts.clone() {
                let heads = concept.names().filter_map(|name| Some(name.rsplit_once(' ')?.1.to_lowercase()));
                heads.collect::<HashSet<_>>().into_iter().for_each(|head| *counts.entry(head).or_default() += 1);
            }
            let least = LEAST_CONCEPTS.max(concepts.len() / LEAST_SHARE);
            let mut words: Vec<_> =
                counts.into_iter().filter(|&(_, count)| count >= least).map(|(head, _)| head).collect();
            words.sort_by(|a, b| b.cmp(a));
            words.into_iter().map(|word| (fold_words(&word), word)).collect()
        };
        Self((0..dictionary.entity_types.len()).map(of_type).collect())
    }

    pub fn contains(&self, entity_type: usize, name: &str) -> bool {
        !name.contains(' ') && self.0[entity_type].contains_key(&fold_words(name))
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(BTreeMap::values)
    }
}
