//! Trains the linker, without labels. Synonyms draw together, as in SapBERT (Liu et al. 2021), and the words of the
//! training text learn their meaning from a pretrained encoder.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::name_pairs::NamePairs;
use super::random::rng;
use crate::error::Result;
use crate::lexicon::{Lexicon, in_running_text, natural_form};
use crate::link::ConceptVectors;
use crate::nn::Encoder;
use crate::nn::names::{NameLearner, Vector, project};
use crate::progress::Bar;
use crate::stop;
use crate::text::{Tokens, fold_words, is_function_word};

const PAIRS_PER_STEP: usize = 256;
/// Training takes a step for every so many names, within these limits for each entity type.
const NAMES_PER_STEP: usize = 25;
const STEPS: [usize; 2] = [40, 1000];
/// The table has two rows for every name and word, within these limits.
const ROWS: [usize; 2] = [1 << 12, 1 << 17];
/// The encoder is asked about so many words, and so many names.
const TAUGHT_WORDS: usize = 12_000;
const TAUGHT_NAMES: usize = 3000;
/// Training begins with so many passes over the encoder's vectors alone, which the synonyms then sharpen.
const FIRST_PASSES: usize = 5;
/// The weight of the loss for one of the encoder's vectors, beside that for a pair of synonyms.
const ENCODER_WEIGHT: f32 = 2.0;
const PEAK_RATE: f32 = 0.3;

pub(crate) fn train(encoder: &Encoder, lexicon: &Lexicon, texts: &[String], seed: u64) -> Result<ConceptVectors> {
    let (dictionary, mut rng) = (&lexicon.dictionary, rng(seed, "linker", 0));
    let (counts, words) = survey(lexicon, texts);
    let pairs: Vec<_> = (0..dictionary.entity_types.len())
        .map(|entity_type| NamePairs::new(dictionary, entity_type, &counts, &mut rng))
        .collect();
    let targets = encoder_targets(encoder, lexicon, words, &pairs, &mut rng);
    let steps_of = |pairs: &NamePairs| (pairs.name_count() / NAMES_PER_STEP).clamp(STEPS[0], STEPS[1]);
    let mut steps: Vec<_> = pairs.iter().flat_map(|pairs| std::iter::repeat_n(pairs, steps_of(pairs))).collect();
    steps.shuffle(&mut rng);
    let rows = (2 * (dictionary.name_count() + targets.len())).next_power_of_two().clamp(ROWS[0], ROWS[1]);
    let (mut learner, bar) = (NameLearner::new(rows, &mut rng), Bar::new("linker", steps.len() as u64));
    for (text, target) in targets.iter().cycle().take(FIRST_PASSES * targets.len()) {
        learner.imitate(text, target, ENCODER_WEIGHT, PEAK_RATE);
    }
    for (step, pairs) in steps.iter().enumerate() {
        let rate = PEAK_RATE * (1.0 - step as f32 / steps.len() as f32);
        learner.contrast(&pairs.draw(PAIRS_PER_STEP, &mut rng), rate);
        for (text, target) in (0..PAIRS_PER_STEP).filter_map(|_| targets.choose(&mut rng)) {
            learner.imitate(text, target, ENCODER_WEIGHT, rate);
        }
        bar.advance(1);
        stop::check()?;
    }
    Ok(ConceptVectors::new(learner.finish(), dictionary, counts))
}

/// The linker for other names, without training.
pub(crate) fn reindex(trained: ConceptVectors, lexicon: &Lexicon, texts: &[String]) -> ConceptVectors {
    trained.for_names(&lexicon.dictionary, survey(lexicon, texts).0)
}

/// How many texts name each concept, and how many have each word.
fn survey(lexicon: &Lexicon, texts: &[String]) -> (Vec<u32>, HashMap<String, usize>) {
    let (mut counts, mut words) = (vec![0; lexicon.dictionary.concepts().len()], HashMap::default());
    for tokens in texts.iter().map(|text| Tokens::new(text)) {
        let names =
            lexicon.matcher.find(&tokens).into_iter().filter(|name| name.doubt.is_none() && !name.is_class_word);
        names
            .map(|name| name.concept)
            .collect::<HashSet<_>>()
            .into_iter()
            .for_each(|concept| counts[concept as usize] += 1);
        add_words(&tokens, &mut words);
    }
    (counts, words)
}

fn add_words(tokens: &Tokens, counts: &mut HashMap<String, usize>) {
    let is_word = |word: &&str| {
        word.len() > 3 && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) && !is_function_word(word)
    };
    let words: HashSet<_> =
        (0..tokens.len()).map(|index| tokens.get(index)).filter(is_word).map(str::to_lowercase).collect();
    words.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
}

/// Folded words and names, each with the encoder's vector for it. The words are the commonest in the text and the names.
fn encoder_targets(
    encoder: &Encoder,
    lexicon: &Lexicon,
    mut words: HashMap<String, usize>,
    pairs: &[NamePairs],
    rng: &mut impl Rng,
) -> Vec<(Vec<u8>, Vector)> {
    let mut names = Vec::new();
    for pairs in pairs {
        let concepts = pairs.concepts().map(|concept| lexicon.dictionary.concept(concept));
        concepts.clone().for_each(|concept| add_words(&Tokens::new(concept.preferred_name()), &mut words));
        names.extend(
            concepts
                .take(TAUGHT_NAMES / lexicon.entity_types().len())
                .map(|concept| in_running_text(&natural_form(concept.preferred_name()), false)),
        );
    }
    let mut words: Vec<_> = words.into_iter().map(|(word, count)| (Reverse(count), word)).collect();
    words.sort_unstable();
    let mut seen = HashSet::default();
    let mut texts: Vec<_> =
        words.iter().map(|(_, word)| &**word).filter(|word| seen.insert(fold_words(word))).take(TAUGHT_WORDS).collect();
    texts.extend(names.iter().map(String::as_str));
    let embeddings = encoder.embed_texts(&texts, true, &Bar::new("words", texts.len() as u64));
    texts.iter().map(|text| fold_words(text)).zip(project(embeddings, encoder.width(), rng)).collect()
}
