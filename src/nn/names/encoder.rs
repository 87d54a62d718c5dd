//! The trained table of vectors, and which of its rows a word is summed from.

use super::vector::{Vector, WIDTH};
use crate::error::Result;
use crate::nn::kernels::simd::vectorised;
use crate::store::arrays::{Array, ArrayFile, ArrayWriter};

const GRAM_LENGTHS: [usize; 3] = [3, 4, 5];
/// The weight of the whole word's row. Those of its n-grams make a vector of length 1.
const WORD_WEIGHT: f32 = 0.6;
/// Only so many bytes of a word are read.
const MAX_BYTES: usize = 48;

pub(crate) struct NameEncoder {
    /// A power of two of rows, in one byte for each number.
    rows: Array<i8>,
    scales: Array<f32>,
}

/// Calls `visit` with each row of a folded word, and its weight.
#[inline(always)]
pub(super) fn rows_of(word: &[u8], row_count: usize, mut visit: impl FnMut(usize, f32)) {
    let mix = |bits: u64| bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let row = |bits: u64| (mix(bits) >> 32) as usize & (row_count - 1);
    let word = &word[..word.len().min(MAX_BYTES)];
    let weight = 1.0 / ((GRAM_LENGTHS.len() * word.len()).saturating_sub(3).max(1) as f32).sqrt();
    let (mut recent, mut whole) = (u64::from(b'<'), 1);
    for (before, &byte) in (1..).zip(word.iter().chain(b">")) {
        (recent, whole) = (recent << 8 | u64::from(byte), mix(whole ^ u64::from(byte)).rotate_left(29));
        for length in GRAM_LENGTHS {
            if length <= before + 1 {
                visit(row(mix(recent & ((1 << (8 * length)) - 1)).rotate_left(29)), weight);
            }
        }
    }
    visit(row(whole), WORD_WEIGHT);
}

pub(super) fn words_of(folded: &[u8]) -> impl Iterator<Item = &[u8]> {
    folded.split(|&byte| byte == b' ').filter(|word| !word.is_empty())
}

impl NameEncoder {
    pub(super) fn new(table: &[Vector]) -> Self {
        let largest = |row: &Vector| row.0.iter().fold(f32::EPSILON, |largest, value| value.abs().max(largest));
        let scales: Vec<_> = table.iter().map(|row| largest(row) / 127.0).collect();
        let rows = table.iter().zip(&scales).flat_map(|(row, scale)| row.0.map(|value| (value / scale).round() as i8));
        Self { rows: rows.collect(), scales: scales.into() }
    }

    pub fn put(&self, writer: &mut ArrayWriter) {
        writer.put("encoder.rows", &self.rows);
        writer.put("encoder.scales", &self.scales);
    }

    pub fn open(file: &ArrayFile) -> Result<Self> {
        Ok(Self { rows: file.get("encoder.rows")?, scales: file.get("encoder.scales")? })
    }

    /// The vector of one or more folded words. A word that tells names apart has a longer one than a word that does not.
    pub fn encode(&self, folded: &[u8]) -> Vector {
        let (mut sum, rows) = (Vector::ZERO, self.rows.as_chunks::<WIDTH>().0);
        vectorised!(for word in words_of(folded) {
            rows_of(
                word,
                rows.len(),
                #[inline(always)]
                |row, weight| {
                    let scale = weight * self.scales[row];
                    sum.0.iter_mut().zip(&rows[row]).for_each(|(sum, &value)| *sum += scale * f32::from(value));
                },
            );
        });
        sum
    }
}
