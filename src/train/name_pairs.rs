//! What the linker learns from: pairs of a concept's names, some of them misspelt, in batches with close rivals.

use std::cmp::Reverse;

use foldhash::HashMap;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, RngExt};

use crate::dictionary::{ConceptId, Dictionary};
use crate::link::distinct_names;
use crate::nn::names::NamePair;

/// Of a larger dictionary, the concepts that the text names are used, and then those with the most names.
const MOST_CONCEPTS: usize = 60_000;
/// A concept is drawn together with up to so many rivals, which have one of its words in a name.
const RIVALS: usize = 3;
const MISSPELT_SHARE: f64 = 0.15;

struct Synonyms {
    concept: ConceptId,
    names: Vec<Vec<u8>>,
}

/// The names of one entity type.
pub(super) struct NamePairs {
    concepts: Vec<Synonyms>,
    /// Positions in `concepts`. Each is there the more often, the more names it has.
    lots: Vec<usize>,
    by_word: HashMap<Vec<u8>, Vec<usize>>,
}

impl NamePairs {
    /// `counts` says how many texts name each concept.
    pub fn new(dictionary: &Dictionary, entity_type: usize, counts: &[u32], rng: &mut impl Rng) -> Self {
        let mut chosen: Vec<_> = dictionary.concepts_of(entity_type).collect();
        chosen.shuffle(rng);
        chosen.sort_by_cached_key(|concept| Reverse((counts[concept.position as usize], concept.names().len())));
        let mut this = Self { concepts: Vec::new(), lots: Vec::new(), by_word: HashMap::default() };
        for concept in chosen.into_iter().take(MOST_CONCEPTS) {
            let names: Vec<_> = distinct_names(concept).into_iter().map(|(_, name)| name).collect();
            let position = this.concepts.len();
            for word in names.iter().flat_map(|name| name.split(|&byte| byte == b' ')) {
                let users = this.by_word.entry(word.into()).or_default();
                users.extend(Some(position).filter(|position| users.last() != Some(position)));
            }
            this.lots.extend(std::iter::repeat_n(position, names.len().min(12)));
            this.concepts.push(Synonyms { concept: concept.position, names });
        }
        this
    }

    /// The commonest in the text come first.
    pub fn concepts(&self) -> impl Iterator<Item = ConceptId> + Clone {
        self.concepts.iter().map(|synonyms| synonyms.concept)
    }

    pub fn name_count(&self) -> usize {
        self.concepts.iter().map(|synonyms| synonyms.names.len()).sum()
    }

    /// About `count` pairs, or fewer if there are few names.
    pub fn draw(&self, count: usize, rng: &mut impl Rng) -> Vec<NamePair> {
        let mut pairs = Vec::new();
        while pairs.len() < count.min(self.lots.len()) {
            let pair = self.pair(*self.lots.choose(rng).expect("there is a lot"), rng);
            let words: Vec<_> = pair.names[1].split(|&byte| byte == b' ').collect();
            let users = words.choose(rng).and_then(|&word| self.by_word.get(word)).map_or(&[][..], Vec::as_slice);
            let rivals: Vec<_> =
                users.sample(rng, RIVALS).filter(|&&rival| self.concepts[rival].concept != pair.concept).collect();
            pairs.extend(rivals.into_iter().map(|&rival| self.pair(rival, rng)));
            pairs.push(pair);
        }
        pairs
    }

    fn pair(&self, position: usize, rng: &mut impl Rng) -> NamePair {
        let Synonyms { concept, names } = &self.concepts[position];
        let drawn: Vec<_> = names.sample(rng, 2).collect();
        let (mut first, second) = (drawn[0].clone(), drawn[drawn.len() - 1].clone());
        if drawn.len() == 1 || rng.random_bool(MISSPELT_SHARE) {
            misspell(&mut first, rng);
        }
        NamePair { names: [first, second], concept: *concept }
    }
}

/// Drops, doubles, swaps or replaces one letter in the middle of a word.
fn misspell(name: &mut Vec<u8>, rng: &mut impl Rng) {
    let places: Vec<_> = name
        .windows(5)
        .enumerate()
        .filter(|(_, around)| around.iter().all(u8::is_ascii_lowercase))
        .map(|(start, _)| start + 2)
        .collect();
    let Some(&place) = places.choose(rng) else { return };
    match rng.random_range(0..4) {
        0 => drop(name.remove(place)),
        1 => name.insert(place, name[place]),
        2 => name.swap(place, place + 1),
        _ => name[place] = *b"aeiouy".choose(rng).expect("there are vowels"),
    }
}
