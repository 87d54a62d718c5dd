//! Finds the concepts that a text may mean, and weighs the evidence for each against "none of them".
//!
//! The weights are the same for every dictionary. They were chosen on the train and dev splits of the benchmarks.

use std::sync::{Arc, Mutex};

use super::ConceptVectors;
use super::alignment::{Phrase, Vocabulary};
use crate::dictionary::{ConceptId, Dictionary};
use crate::lexicon::{Lexicon, natural_form};
use crate::nn::names::Code;
use crate::text::Tokens;

/// At most so many names are looked at for each concept that is asked for.
const NAMES_PER_CONCEPT: usize = 100;
/// A name that is further from the text has no chance.
const LEAST_COSINE: f32 = 0.6;
/// So many of a concept's nearest names are compared word by word.
const NAMES_COMPARED: usize = 2;
/// A name whose cosine is this far below the best is not compared, because it could not win.
const HOPELESS_GAP: f32 = 0.2;
/// For a single long word, the name that is most alike in spelling is a candidate too, from this similarity on.
const SPELLING_SIMILARITY: f32 = 0.5;
/// The least cosine that counts for a name with the same words in other forms or spellings.
const SAME_WORDS_COSINE: f32 = 0.85;

#[derive(Clone, Copy)]
pub(super) struct Ranked {
    pub concept: ConceptId,
    /// The logarithm of the odds against no concept, without the document's evidence.
    pub logit: f32,
    /// The cosine to the concept's best name.
    pub similarity: f32,
    /// Whether the text says more than that name.
    pub is_broader: bool,
}

/// Ranks the concepts of one entity type.
pub(super) struct Ranker {
    lexicon: Arc<Lexicon>,
    vectors: Arc<ConceptVectors>,
    entity_type: usize,
    /// The share of the concepts that have a single word as their preferred name. Where that is high, as with drugs and
    /// genes, another word mostly means another concept. Diseases have paraphrases instead.
    one_word_share: f32,
    /// A thread takes one while it ranks, and then puts it back.
    vocabularies: Mutex<Vec<Vocabulary>>,
}

fn one_word_share(dictionary: &Dictionary, entity_type: usize) -> f32 {
    let concepts = dictionary.concepts_of(entity_type);
    let sample = concepts.clone().step_by(concepts.len().div_ceil(1000).max(1));
    let words = sample.clone().filter(|concept| !concept.preferred_name().contains([' ', ',', '-']));
    words.count() as f32 / sample.len().max(1) as f32
}

impl Ranker {
    pub fn new(lexicon: &Arc<Lexicon>, vectors: &Arc<ConceptVectors>, entity_type: usize) -> Self {
        let one_word_share = one_word_share(&lexicon.dictionary, entity_type);
        Self {
            lexicon: lexicon.clone(),
            vectors: vectors.clone(),
            entity_type,
            one_word_share,
            vocabularies: Mutex::default(),
        }
    }

    /// The `count` nearest concepts and any that the text has a name of, best first. Unless `wants_all`, those without a
    /// chance are left out.
    pub fn rank(&self, text: &str, count: usize, wants_all: bool) -> Vec<Ranked> {
        let spare = || self.vocabularies.lock().expect("no holder panics");
        let mut vocabulary = spare().pop().unwrap_or_default();
        let ranked = self.rank_with(text, count, wants_all, &mut vocabulary);
        spare().push(vocabulary);
        ranked
    }

    fn rank_with(&self, text: &str, count: usize, wants_all: bool, vocabulary: &mut Vocabulary) -> Vec<Ranked> {
        let mut phrase = |text: &str| Phrase::new(text, &self.vectors.encoder, vocabulary);
        let mention = phrase(text);
        if mention.len() == 0 {
            return Vec::new();
        }
        let query = mention.vector.code();
        let with_names = |concept| (concept, self.vectors.names_of(&self.lexicon.dictionary, &query, concept));
        let candidates: Vec<_> = self.candidates(text, &query, count, wants_all).into_iter().map(with_names).collect();
        let highest = candidates.iter().filter_map(|(_, names)| Some(names.first()?.1)).fold(0.0, f32::max);
        let best_name = |(concept, names): &(ConceptId, Vec<(&str, f32)>)| {
            let hopeful =
                names.iter().take(NAMES_COMPARED).filter(|(_, cosine)| wants_all || *cosine > highest - HOPELESS_GAP);
            let weighed = hopeful.map(|&(name, cosine)| {
                self.weigh(&mention, *concept, &phrase(&natural_form(name)), cosine, names.len())
            });
            weighed.max_by(|a, b| a.logit.total_cmp(&b.logit))
        };
        let mut ranked: Vec<_> = candidates.iter().filter_map(best_name).collect();
        ranked.sort_by(|a, b| b.logit.total_cmp(&a.logit));
        ranked
    }

    fn candidates(&self, text: &str, query: &Code, count: usize, wants_all: bool) -> Vec<ConceptId> {
        let (Lexicon { dictionary, matcher, trigrams }, mut concepts) = (&*self.lexicon, Vec::new());
        let add = |concepts: &mut Vec<_>, concept| {
            concepts.extend(Some(concept).filter(|concept| !concepts.contains(concept)))
        };
        let least = if wants_all { -1.0 } else { LEAST_COSINE };
        let nearest = self.vectors.nearest(dictionary, query, self.entity_type, least);
        for concept in nearest.take(NAMES_PER_CONCEPT * count) {
            add(&mut concepts, concept);
            if concepts.len() == count {
                break;
            }
        }
        let within = matcher.find(&Tokens::new(text)).into_iter();
        let within =
            within.filter(|name| name.entity_type == self.entity_type && name.doubt.is_none() && !name.is_class_word);
        within.for_each(|name| add(&mut concepts, name.concept));
        if text.len() > 7 && text.chars().skip(1).all(char::is_lowercase) {
            let near =
                trigrams[self.entity_type].respelling(text).filter(|near| near.similarity >= SPELLING_SIMILARITY);
            near.into_iter().for_each(|near| add(&mut concepts, near.concept));
        }
        concepts
    }

    /// `name` is one of the concept's `name_count` names.
    fn weigh(&self, mention: &Phrase, concept: ConceptId, name: &Phrase, cosine: f32, name_count: usize) -> Ranked {
        let (ours, its) = (mention.surplus(name), name.surplus(mention));
        let has_same_words = ours.other_words + its.other_words == 0;
        let similarity = if has_same_words { cosine.max(SAME_WORDS_COSINE) } else { cosine };
        let is_broader =
            ours.other_words > 0 && mention.len() > name.len() && (its.other_words == 0 || ours.worst > 0.6);
        let documents = (self.vectors.count(concept) as f32).ln_1p();
        let terms = [
            (-4.9, 1.0),
            (7.7, similarity),
            (6.0, (similarity - 0.8).max(0.0)),
            // The training text names the concept. That counts more for a text that may be its name cut short.
            (0.8, f32::from(documents > 0.0)),
            (0.07, documents),
            (0.2, documents * f32::from(ours.other_words == 0 && its.other_words > 0)),
            // A name that adds a modifier is of a narrower concept: not every `eating disorder` is a `binge eating disorder`.
            (-1.0, its.worst * (1.0 - its.head) * f32::from(ours.other_words == 0)),
            // Of many names, one is near by chance.
            (-0.3, (name_count as f32).ln()),
            (-0.6, ours.worst),
            (-3.0, its.share),
            (-0.7, f32::from(ours.has_label)),
            (-1.2, f32::from(its.has_label)),
            (-2.5, f32::from(mention.contradicts(name) || ours.has_lookalike && its.has_lookalike)),
            (-0.5, f32::from(mention.len() == 1 && ours.other_words > 0)),
            (-3.7, self.one_word_share * f32::from(!has_same_words)),
            // `sodium polyacrylate` is no kind of sodium.
            (-1.5, ours.head * f32::from(is_broader)),
        ];
        Ranked { concept, logit: terms.iter().map(|(weight, value)| weight * value).sum(), similarity, is_broader }
    }
}
