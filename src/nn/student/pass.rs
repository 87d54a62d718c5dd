//! The compiled model's pass over a passage, for any instruction set.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use pulp::{Simd, WithSimd};

use super::integer::Kernel;
use super::layer::{Arithmetic, Layer, Rounded, Vector};
use super::tables::{ATTACHED, LAYERS, LENGTHS, PARTS, Tables, WIDTH, rows};
use super::{Passage, words};
use crate::nn::kernels::simd::add_scaled;
use crate::nn::tokenizer::Tokenizer;
use crate::text::shape;

/// A thread remembers the vectors of about so many words. When it has more, it starts again.
const CACHED_WORDS: usize = 110_000;
const UNKNOWN: u32 = u32::MAX;
/// A long passage is read in overlapping blocks of about this many words, which stay in the processor's cache.
const BLOCK: usize = 384;

/// The convolutions, and then the layer that gives each word's [`PARTS`].
pub(super) fn layers(tables: &Tables, arithmetic: Arithmetic) -> Vec<Layer> {
    let convolution = |table: &[[f32; WIDTH]]| {
        Layer::new(arithmetic, |input, output| table[output / WIDTH * WIDTH + input][output % WIDTH])
    };
    let parts = Layer::new(arithmetic, |input, output| tables.parts[input * PARTS * WIDTH + output]);
    rows(&tables.layers).chunks(3 * WIDTH + 1).map(convolution).chain([parts]).collect()
}

#[derive(Default)]
pub(super) struct Workspace {
    /// The position in `vectors` of each word's hash. Common words come early, and so lie close together.
    cached: HashMap<u64, u32>,
    vectors: Vec<Vector>,
    hashes: Vec<u64>,
    positions: Vec<u32>,
    states: Vec<Vector>,
    rounded: Rounded,
    parts: Vec<[Vector; PARTS]>,
}

pub(super) struct Pass<'a> {
    pub tables: &'a Tables,
    pub tokenizer: &'a Tokenizer,
    pub layers: &'a [Layer],
    pub kernel: Kernel,
    pub space: &'a mut Workspace,
    pub passage: &'a Passage<'a>,
    /// The threshold as a logit.
    pub least: f32,
}

impl WithSimd for Pass<'_> {
    type Output = Vec<(usize, usize, f32)>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) -> Self::Output {
        let mut found = Vec::new();
        for (spans, words) in self.passage.blocks(BLOCK) {
            self.embed(words.clone());
            self.convolve();
            self.score_spans(spans, words.start, &mut found);
        }
        found
    }
}

#[inline(always)]
fn relu(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

#[inline(always)]
fn word_vector(word: &str, Tables { pieces, grams, marks, .. }: &Tables, tokenizer: &Tokenizer) -> Vector {
    let mut vector = rows(marks)[shape(word)];
    for (row, weight) in words::pieces(word, tokenizer) {
        add_scaled(&mut vector, weight, &rows(pieces)[row]);
    }
    for (row, weight) in words::grams(word) {
        add_scaled(&mut vector, weight, &rows(grams)[row]);
    }
    Vector(vector)
}

/// The sum of the products, by halves. That order is as fast with vectors of any length.
#[inline(always)]
fn dot(a: &[f32; WIDTH], b: &[f32; WIDTH]) -> f32 {
    let mut lanes = [0.0; 16];
    for at in 0..16 {
        lanes[at] = (a[at] * b[at] + a[at + 16] * b[at + 16]) + (a[at + 32] * b[at + 32] + a[at + 48] * b[at + 48]);
    }
    let mut quarters = [0.0; 4];
    for at in 0..4 {
        quarters[at] = (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    }
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}

impl Pass<'_> {
    /// Leaves the vectors of a block of words in `states`.
    #[inline(always)]
    fn embed(&mut self, block: Range<usize>) {
        let (words, Workspace { cached, vectors, hashes, positions, states, .. }) =
            (&self.passage.words[block], &mut *self.space);
        if vectors.len() > CACHED_WORDS {
            cached.clear();
            vectors.clear();
        }
        // With a loop for each step, the processor waits for many rare words' memory at once.
        hashes.clear();
        hashes.extend(words.iter().map(|(word, _)| FixedState::default().hash_one(word)));
        positions.clear();
        positions.extend(hashes.iter().map(|hash| cached.get(hash).copied().unwrap_or(UNKNOWN)));
        for at in 0..words.len() {
            if positions[at] != UNKNOWN {
                continue;
            }
            positions[at] = match cached.entry(hashes[at]) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(unknown) => {
                    vectors.push(word_vector(words[at].0, self.tables, self.tokenizer));
                    *unknown.insert(vectors.len() as u32 - 1)
                }
            };
        }
        states.resize(words.len(), Vector::ZERO);
        let attached = rows(&self.tables.marks)[ATTACHED];
        for ((state, &position), &(_, is_attached)) in states.iter_mut().zip(&*positions).zip(words) {
            let mut vector = vectors[position as usize];
            add_scaled(&mut vector.0, f32::from(is_attached), &attached);
            *state = vector;
        }
    }

    /// Runs the layers over `states`, and leaves each word's three [`PARTS`] in `parts`.
    #[inline(always)]
    fn convolve(&mut self) {
        let Workspace { states, rounded, parts, .. } = &mut *self.space;
        for (layer, table) in self.layers.iter().zip(rows(&self.tables.layers).chunks(3 * WIDTH + 1)) {
            // The sums so far for the word before, and for this one.
            let (mut before, mut own, bias) = ([0.0; WIDTH], table[3 * WIDTH], table[3 * WIDTH]);
            layer.apply(
                self.kernel,
                states,
                rounded,
                #[inline(always)]
                |states, word, [to_next, to_itself, to_previous]| {
                    if let Some(state) = states.get_mut(word.wrapping_sub(1)) {
                        for (at, value) in state.0.iter_mut().enumerate() {
                            *value += relu(before[at] + to_previous.0[at]);
                        }
                    }
                    for at in 0..WIDTH {
                        (before[at], own[at]) = (own[at] + to_itself.0[at], bias[at] + to_next.0[at]);
                    }
                },
            );
            let last = states.last_mut().expect("a block has a word");
            last.0.iter_mut().zip(before).for_each(|(value, sum)| *value += relu(sum));
        }
        parts.resize(parts.len().max(states.len()), [Vector::ZERO; PARTS]);
        let biases: [_; PARTS] = *rows(&self.tables.parts).last_chunk().expect("the biases are the last row");
        self.layers[LAYERS].apply(
            self.kernel,
            states,
            rounded,
            #[inline(always)]
            |_, word, outputs| {
                for (part, vector) in parts[word].iter_mut().enumerate() {
                    for (at, value) in vector.0.iter_mut().enumerate() {
                        *value = outputs[part].0[at] + biases[part][at];
                    }
                }
            },
        );
    }

    /// Scores a block's spans from their words' parts, and adds those that reach the threshold to `found`. `offset` is
    /// the position of the block's first word.
    #[inline(always)]
    fn score_spans(&self, spans: Range<usize>, offset: usize, found: &mut Vec<(usize, usize, f32)>) {
        let (tables, parts) = (self.tables, &self.space.parts[..]);
        let (lengths, types, biases) = (rows(&tables.lengths), rows(&tables.types), &tables.type_biases[..]);
        // Spans with one start come in order of their ends, so each sum goes on from the one before.
        let (mut sum, mut summed) = ([0.0; WIDTH], 0..0);
        for position in spans {
            let span = &self.passage.spans[position];
            let (start, end) = (span.start - offset, span.end - offset);
            if summed.start != start || summed.end > end {
                (sum, summed) = ([0.0; WIDTH], start..start);
            }
            for [_, _, inner] in &parts[summed.end..end] {
                sum.iter_mut().zip(&inner.0).for_each(|(sum, value)| *sum += value);
            }
            summed.end = end;
            let (first, last) = (&parts[start][0].0, &parts[end - 1][1].0);
            let (length, share) = (&lengths[span.len().min(LENGTHS) - 1], 1.0 / span.len() as f32);
            let mut vector = [0.0; WIDTH];
            for at in 0..WIDTH {
                vector[at] = relu(first[at] + last[at] + share * sum[at] + length[at]);
            }
            for (entity_type, (weights, bias)) in types.iter().zip(biases).enumerate() {
                let logit = dot(&vector, weights) + bias;
                if logit >= self.least {
                    found.push((position, entity_type, 1.0 / (1.0 + (-logit).exp())));
                }
            }
        }
    }
}
