//! A layer of the compiled model, which turns each word's vector into three.
//!
//! In a convolution, those are what the word gives to the next word, to itself and to the one before. After the last
//! convolution, they are its [`PARTS`]. Nothing here fuses or reorders operations on floats, so every processor gives
//! the same bits.

use std::array::from_fn;

use super::integer::{Inputs, Kernel, LARGEST_WEIGHT, Matrix, OUTPUTS, Pair, Sums, ZERO};
use super::tables::{PARTS, WIDTH};

/// It starts on a cache line, because loads that straddle two would halve the speed.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Vector(pub [f32; WIDTH]);

impl Vector {
    pub const ZERO: Self = Self([0.0; WIDTH]);
}

/// The numbers that a compiled model multiplies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arithmetic {
    Bytes,
    /// Several times as slow. A model of release 1 has it, so that new shards get the scores that its old ones have.
    Floats,
}

pub(super) enum Layer {
    /// The weights of each output have a scale of their own.
    Bytes(Box<Matrix>, Box<[Vector; PARTS]>),
    /// The weights of each input.
    Floats(Vec<[Vector; PARTS]>),
}

/// Words' vectors in bytes, each with its scale.
#[derive(Default)]
pub(super) struct Rounded {
    bytes: Vec<Inputs>,
    scales: Vec<f32>,
}

impl Layer {
    /// `weight(input, output)` numbers the outputs through all three vectors.
    pub fn new(arithmetic: Arithmetic, weight: impl Fn(usize, usize) -> f32) -> Self {
        let vectors = |value: &dyn Fn(usize) -> f32| from_fn(|part| Vector(from_fn(|at| value(part * WIDTH + at))));
        if arithmetic == Arithmetic::Floats {
            return Self::Floats((0..WIDTH).map(|input| vectors(&|output| weight(input, output))).collect());
        }
        let largest = |output| (0..WIDTH).map(|input| weight(input, output).abs()).fold(f32::EPSILON, f32::max);
        let scales: [_; OUTPUTS] = from_fn(|output| largest(output) / f32::from(LARGEST_WEIGHT));
        let matrix = Matrix::new(|input, output| (weight(input, output) / scales[output]).round() as i8);
        Self::Bytes(matrix, Box::new(vectors(&|output| scales[output])))
    }

    /// Calls `visit` with all the states, each word's position and its three vectors. It may change the states up to
    /// that word's.
    #[inline(always)]
    pub fn apply(
        &self,
        kernel: Kernel,
        states: &mut [Vector],
        rounded: &mut Rounded,
        mut visit: impl FnMut(&mut [Vector], usize, &[Vector; PARTS]),
    ) {
        match self {
            Self::Bytes(matrix, scales) => {
                rounded.fill(states);
                let (mut sums, pairs): (_, &[Pair]) = (Sums([[0; OUTPUTS]; 2]), rounded.bytes.as_chunks().0);
                for (word, &scale) in rounded.scales.iter().enumerate() {
                    if word % 2 == 0 {
                        kernel.multiply(matrix, &pairs[word / 2], &mut sums);
                    }
                    let (sums, mut outputs) = (sums.0[word % 2].as_chunks::<WIDTH>().0, [Vector::ZERO; PARTS]);
                    for part in 0..PARTS {
                        for (at, output) in outputs[part].0.iter_mut().enumerate() {
                            *output = sums[part][at] as f32 * (scales[part].0[at] * scale);
                        }
                    }
                    visit(states, word, &outputs);
                }
            }
            Self::Floats(rows) => {
                for word in 0..states.len() {
                    let mut outputs = [Vector::ZERO; PARTS];
                    for (part, output) in outputs.iter_mut().enumerate() {
                        for (row, input) in rows.iter().zip(states[word].0) {
                            for at in 0..WIDTH {
                                output.0[at] += input * row[part].0[at];
                            }
                        }
                    }
                    visit(states, word, &outputs);
                }
            }
        }
    }
}

impl Rounded {
    #[inline(always)]
    fn fill(&mut self, states: &[Vector]) {
        // Adding 1.5 × 2^23 rounds to an integer, and leaves that integer in the low bits.
        const ROUND: f32 = 12_582_912.0 + ZERO as f32;
        self.bytes.resize(states.len().next_multiple_of(2), [ZERO; WIDTH]);
        self.scales.resize(states.len(), 0.0);
        for (state, scale) in states.iter().zip(&mut self.scales) {
            // The bits of positive floats are ordered as the floats are, and comparing them can be vectorised.
            let mut largest = f32::EPSILON.to_bits();
            for at in 0..WIDTH {
                largest = largest.max(state.0[at].abs().to_bits());
            }
            *scale = f32::from_bits(largest) * (1.0 / 127.0);
        }
        for ((state, scale), bytes) in states.iter().zip(&self.scales).zip(&mut self.bytes) {
            let (factor, state) = (1.0 / scale, *state);
            for (byte, value) in bytes.iter_mut().zip(state.0) {
                *byte = (value * factor + ROUND).to_bits() as u8;
            }
        }
    }
}
