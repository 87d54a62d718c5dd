//! A logistic model that tells the words around a type's distinctive names from those around other words.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::text::{TokenSpan, Tokens};

/// How many tokens on each side are read. The nearest two also count by their position.
const REACH: usize = 4;
const PLACED: usize = 2;
const FEATURES: usize = 2 * (REACH + PLACED);
const WEIGHT_BITS: u32 = 18;
const EPOCHS: usize = 3;
const LEARNING_RATE: f32 = 0.1;
/// With fewer distinctive names than this in the text, chance would decide, and drop words such as `influenza`.
const LEAST_NAMES: usize = 150;
/// One name in so many is held out, to see what the model gives names that it has not learnt from.
const HELD_OUT: u64 = 5;
/// The model is used only if those names' mean probability is this far above that of other words.
const LEAST_SEPARATION: f32 = 0.1;

/// The positions of the weights for the tokens around a span.
#[derive(Clone, Copy)]
pub(super) struct Context([u32; FEATURES]);

impl Context {
    pub fn of(tokens: &Tokens, span: TokenSpan) -> Self {
        let sentence = tokens.sentences[tokens.sentence_of(span.start)].range();
        let feature = |index: usize, role: usize| {
            let word = match Some(index).filter(|index| sentence.contains(index)) {
                Some(index) if tokens.get(index).starts_with(|c: char| c.is_ascii_digit()) => 1,
                Some(index) => tokens.keys()[index].hash ^ 2,
                None => 0,
            };
            (mix(mix(word) ^ role as u64) >> (64 - WEIGHT_BITS)) as u32
        };
        Self(std::array::from_fn(|number| {
            let (is_left, step) = (number % 2 == 0, number / 2);
            let (distance, role) = if step < PLACED { (step, number + 2) } else { (step - PLACED, number % 2) };
            feature(if is_left { span.start.wrapping_sub(distance + 1) } else { span.end + distance }, role)
        }))
    }
}

pub(super) fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 31).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// Contexts, by the hash of the word or name that stands in them.
pub(super) type Examples = HashMap<u64, Vec<Context>>;

/// How often each feature occurs around any word.
pub(super) struct Background(Vec<f32>);

/// What sets the contexts of one name apart from the background, as a vector of length 1.
pub(super) struct Profile(BTreeMap<u32, f32>);

impl Background {
    /// Added to each share, so that a rare feature does not outweigh all others.
    const SMOOTHING: f32 = 0.02;

    pub fn new(words: &Examples) -> Self {
        let (mut shares, contexts) = (vec![0.0; 1 << WEIGHT_BITS], words.values().flatten());
        let step = 1.0 / contexts.clone().count() as f32;
        contexts.flat_map(|context| context.0).for_each(|feature| shares[feature as usize] += step);
        Self(shares)
    }

    pub fn profile(&self, contexts: &[Context]) -> Profile {
        let mut weights: BTreeMap<u32, f32> = BTreeMap::new();
        for feature in contexts.iter().flat_map(|context| context.0) {
            *weights.entry(feature).or_default() += 1.0 / contexts.len() as f32;
        }
        for (&feature, weight) in &mut weights {
            let usual = self.0[feature as usize];
            *weight = (*weight - usual).max(0.0) / (usual + Self::SMOOTHING).sqrt();
        }
        let length = weights.values().map(|weight| weight * weight).sum::<f32>().sqrt().max(f32::EPSILON);
        weights.values_mut().for_each(|weight| *weight /= length);
        Profile(weights)
    }
}

impl Profile {
    pub fn cosine(&self, other: &Self) -> f32 {
        self.0.iter().filter_map(|(feature, weight)| Some(weight * other.0.get(feature)?)).sum()
    }
}

pub(super) struct ContextModel {
    weights: Vec<f32>,
    /// The mean probabilities of held-out words and names.
    scale: [f32; 2],
}

impl ContextModel {
    /// `None` if the text does not show what the names' contexts are like. Nothing in it is random.
    pub fn fit(names: &Examples, words: &Examples) -> Option<Self> {
        if names.len() < LEAST_NAMES {
            return None;
        }
        let (mut learnt, mut held_out, mut counts) = (Vec::new(), Vec::new(), [0.0; 2]);
        for (label, examples) in [words, names].into_iter().enumerate() {
            for (&hash, contexts) in examples {
                let is_learnt = !mix(hash).is_multiple_of(HELD_OUT);
                counts[label] += if is_learnt { contexts.len() as f64 } else { 0.0 };
                let ordered = (1..).zip(contexts).map(|(number, context)| (mix(mix(hash) ^ number), label, context));
                if is_learnt { &mut learnt } else { &mut held_out }.extend(ordered);
            }
        }
        [&mut learnt, &mut held_out]
            .into_iter()
            .for_each(|all| all.sort_unstable_by_key(|&(order, label, _)| (order, label)));
        let mut model = Self { weights: vec![0.0; 1 << WEIGHT_BITS], scale: [0.0, 1.0] };
        // AdaGrad, with both labels weighing the same in all.
        let (mut squares, shares) = (vec![1.0f32; model.weights.len()], [(counts[1] / counts[0]) as f32, 1.0]);
        for &(_, label, context) in learnt.iter().cycle().take(EPOCHS * learnt.len()) {
            let error = (model.probability(context) - label as f32) * shares[label];
            for feature in context.0.map(|feature| feature as usize) {
                squares[feature] += error * error;
                model.weights[feature] -= LEARNING_RATE * error / squares[feature].sqrt();
            }
        }
        let of_label = |label| held_out.iter().filter(move |example| example.1 == label).map(|example| example.2);
        model.scale = [0, 1].map(|label| model.likeness(of_label(label)));
        (model.scale[1] - model.scale[0] >= LEAST_SEPARATION).then_some(model)
    }

    fn probability(&self, context: &Context) -> f32 {
        let logit: f32 = context.0.iter().map(|&feature| self.weights[feature as usize]).sum();
        1.0 / (1.0 + (-logit).exp())
    }

    /// About 0 for the contexts of any word, and about 1 for those of a name.
    pub fn likeness<'a>(&self, contexts: impl Iterator<Item = &'a Context>) -> f32 {
        let (sum, count) = contexts
            .fold((0.0, 0.0), |(sum, count), context| (sum + f64::from(self.probability(context)), count + 1.0));
        ((sum / count) as f32 - self.scale[0]) / (self.scale[1] - self.scale[0])
    }
}
