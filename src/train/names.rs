//! The dictionary's names as training examples.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand::{Rng, RngExt};

use super::TrainSettings;
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::lexicon::{ClassWords, Lexicon, natural_form};
use crate::text::{Tokens, is_function_word};

/// A type with more concepts than this is sampled evenly, since training is too short to see more.
const MAX_CONCEPTS: usize = 50_000;

/// Keeps a random share of each type's names, as `train.dictionary_fraction` asks. Each type keeps at least one.
pub(crate) fn few_shot(dictionary: Dictionary, settings: &TrainSettings) -> Dictionary {
    if settings.dictionary_fraction >= 1.0 {
        return dictionary;
    }
    let mut rng = crate::train::random::rng(settings.seed, "fraction", 0);
    let mut keep = (0..dictionary.entity_types.len()).flat_map(|entity_type| {
        let count: usize = dictionary.concepts_of(entity_type).map(|concept| concept.names().len()).sum();
        let kept = ((count as f64 * settings.dictionary_fraction).round() as usize).max(1);
        let mut keep: Vec<_> = (0..count).map(|position| position < kept).collect();
        keep.shuffle(&mut rng);
        keep
    });
    dictionary.edited(|| keep.next() == Some(true), &[], "")
}

/// Each concept's distinct names in natural word order, grouped by type.
pub(super) struct Names {
    by_type: Vec<Vec<Vec<String>>>,
    /// Maps each name that belongs to several types, in lower case, to those types.
    shared: HashMap<String, Vec<usize>>,
    pub class_words: ClassWords,
    /// For each type, the names that occur in text: each as it is written there, and a synonym.
    attested: Vec<Vec<[String; 2]>>,
}

impl Names {
    pub fn new(dictionary: &Dictionary) -> Result<Self> {
        let mut by_type = vec![Vec::new(); dictionary.entity_types.len()];
        let mut shared: HashMap<String, Vec<usize>> = HashMap::default();
        let class_words = ClassWords::new(dictionary);
        let sample = |entity_type| {
            let concepts = dictionary.concepts_of(entity_type);
            concepts.clone().step_by(concepts.len().div_ceil(MAX_CONCEPTS))
        };
        for concept in (0..by_type.len()).flat_map(sample) {
            let mut seen = HashSet::default();
            let mut names: Vec<_> = concept.names().map(natural_form).collect();
            names.retain(|name| !class_words.contains(concept.entity_type(), name));
            // An uncased encoder could not tell the name `WAS` from the word.
            names.retain(|name| {
                !name.is_empty() && !is_function_word(&name.to_lowercase()) && seen.insert(name.to_lowercase())
            });
            if by_type.len() > 1 {
                seen.into_iter().for_each(|name| shared.entry(name).or_default().push(concept.entity_type()));
            }
            if !names.is_empty() {
                by_type[concept.entity_type()].push(names);
            }
        }
        shared.retain(|_, types| types.iter().any(|&other| other != types[0]));
        match by_type.iter().position(Vec::is_empty).map(|empty| &dictionary.entity_types[empty]) {
            Some(name) => Err(Error::Failed(format!("`{name}` has no name to learn from: all are function words"))),
            None => Ok(Self { attested: vec![Vec::new(); by_type.len()], by_type, shared, class_words }),
        }
    }

    pub fn len(&self) -> usize {
        self.by_type.iter().flatten().map(Vec::len).sum()
    }

    /// 1 for each type that the name has, and 0 for the others.
    pub fn targets(&self, entity_type: usize, name: &str) -> impl Iterator<Item = f32> {
        let others = self.shared.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
        (0..self.by_type.len()).map(move |other| f32::from(other == entity_type || others.contains(&other)))
    }

    /// Records which names occur in `texts`, except the `held_out` ones, so that they can be drawn more often. Training
    /// sees only part of a large dictionary, and these few names are most of what the model will have to find.
    pub fn attest(&mut self, texts: &[String], lexicon: &Lexicon, held_out: &[(usize, String)], rng: &mut impl Rng) {
        let (Lexicon { dictionary, matcher, .. }, mut counts) = (lexicon, BTreeMap::new());
        for tokens in texts.iter().map(|text| Tokens::new(text)) {
            for found in matcher.find(&tokens).into_iter().filter(|found| found.doubt.is_none() && !found.is_class_word)
            {
                *counts.entry((found.concept, tokens.slice(found.span).to_lowercase())).or_insert(0u32) += 1;
            }
        }
        let held_out: HashSet<_> = held_out.iter().map(|(_, name)| name.to_lowercase()).collect();
        let is_usable = |name: &String| !name.is_empty() && !is_function_word(name) && !held_out.contains(name);
        for ((concept, name), count) in counts.into_iter().filter(|((_, name), _)| is_usable(name)) {
            let concept = dictionary.concept(concept);
            for _ in 0..=count.ilog2() {
                let synonym = concept.names().choose(rng).map(natural_form);
                let synonym = synonym.filter(|synonym| is_usable(&synonym.to_lowercase()));
                self.attested[concept.entity_type()].push([name.clone(), synonym.unwrap_or_else(|| name.clone())]);
            }
        }
    }

    /// Draws a type, a name and, if its concept has one, a synonym. All types are equally likely. With probability
    /// `attested_share`, the name is one that occurs in the training text.
    pub fn draw(&self, attested_share: f64, rng: &mut impl Rng) -> (usize, &str, Option<&str>) {
        let entity_type = rng.random_range(0..self.by_type.len());
        let (name, synonym) = match self.attested[entity_type].choose(rng).filter(|_| rng.random_bool(attested_share)) {
            Some([name, synonym]) => (name.as_str(), Some(synonym.as_str())),
            None => self.of_type(entity_type, rng),
        };
        (entity_type, name, synonym)
    }

    /// Draws a name of the type, and a synonym if it has one.
    ///
    /// Two concepts are drawn, and the one with more names is used. That favours well-known concepts, which have the
    /// most names. Drawing among all names would go too far, and spend the training on a few concepts' permutations.
    pub fn of_type(&self, entity_type: usize, rng: &mut impl Rng) -> (&str, Option<&str>) {
        let concepts = [(); 2].map(|()| self.by_type[entity_type].choose(rng).expect("each type has a name"));
        let concept = if concepts[1].len() > concepts[0].len() { concepts[1] } else { concepts[0] };
        let mut names = concept.sample(rng, 2).map(String::as_str);
        (names.next().expect("each concept has a name"), names.next())
    }

    /// Removes up to `count` names for validation, and returns them with their types. Every concept keeps its first
    /// name.
    pub fn hold_out(&mut self, count: usize, rng: &mut impl Rng) -> Vec<(usize, String)> {
        let mut concepts: Vec<_> = self
            .by_type
            .iter_mut()
            .enumerate()
            .flat_map(|(entity_type, all)| all.iter_mut().map(move |names| (entity_type, names)))
            .collect();
        concepts.retain(|(_, names)| names.len() > 1);
        concepts.shuffle(rng);
        concepts
            .into_iter()
            .take(count)
            .map(|(entity_type, names)| (entity_type, names.remove(rng.random_range(1..names.len()))))
            .collect()
    }

    /// Up to `limit` names: one of each concept, then a second of each, and so on.
    pub fn spread(&self, limit: usize, rng: &mut impl Rng) -> Vec<&str> {
        let mut ranked = Vec::new();
        for names in self.by_type.iter().flatten() {
            let mut names: Vec<_> = names.iter().map(String::as_str).collect();
            names[1..].shuffle(rng);
            ranked.extend(names.into_iter().enumerate());
        }
        ranked.shuffle(rng);
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().take(limit).map(|(_, name)| name).collect()
    }
}
