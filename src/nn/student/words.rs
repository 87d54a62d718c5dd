//! What a word's vector is summed from: its word pieces, and hashes of its character n-grams.

use crate::nn::tokenizer::Tokenizer;

pub(super) const GRAM_ROWS: usize = 1 << 15;
const GRAM_LENGTHS: [usize; 3] = [3, 4, 5];
/// Only this many bytes at the end of a word are read. The end says the most about a word's type.
const MAX_BYTES: usize = 32;

fn ending(word: &str) -> &str {
    &word[word.ceil_char_boundary(word.len().saturating_sub(MAX_BYTES))..]
}

/// Rows of the encoder's vocabulary, and their weights.
pub(super) fn pieces(word: &str, tokenizer: &Tokenizer) -> impl Iterator<Item = (usize, f32)> + use<> {
    let pieces = if word.is_empty() { Vec::new() } else { tokenizer.pieces(ending(word)) };
    let weight = 1.0 / (pieces.len() as f32).sqrt();
    pieces.into_iter().map(move |piece| (piece as usize, weight))
}

/// Rows of the n-gram table, and their weights.
pub(super) fn grams(word: &str) -> impl Iterator<Item = (usize, f32)> + use<> {
    let word = ending(word).as_bytes();
    let (mut rows, mut count, mut recent) = ([0; GRAM_LENGTHS.len() * MAX_BYTES], 0, u64::from(b'<'));
    for (before, byte) in (1..).zip(word.iter().map(u8::to_ascii_lowercase).chain([b'>'])) {
        recent = recent << 8 | u64::from(byte);
        for length in GRAM_LENGTHS.into_iter().filter(|&length| length <= before + 1) {
            let gram = recent & ((1 << (8 * length)) - 1);
            rows[count] = (gram.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - GRAM_ROWS.ilog2())) as u16;
            count += 1;
        }
    }
    let weight = 1.0 / (count as f32).sqrt();
    rows.into_iter().take(count).map(move |row| (usize::from(row), weight))
}
