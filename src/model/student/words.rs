//! What a word's vector is summed from: its word pieces, and hashes of its character n-grams.

use crate::model::Tokenizer;

pub(super) const GRAM_ROWS: usize = 1 << 15;
const GRAM_LENGTHS: [usize; 3] = [3, 4, 5];
/// Of a longer word only the end is read, which says the most about its type.
const MAX_BYTES: usize = 32;

fn ending(word: &str) -> &str {
    &word[word.ceil_char_boundary(word.len().saturating_sub(MAX_BYTES))..]
}

/// Rows of the encoder's vocabulary, and their weights.
pub(super) fn pieces(word: &str, tokenizer: &Tokenizer) -> impl Iterator<Item = (usize, f32)> + use<> {
    let pieces = if word.is_empty() { Vec::new() } else { tokenizer.pieces(ending(word)) };
    let weight = (pieces.len() as f32).powf(-0.5);
    pieces.into_iter().map(move |piece| (piece as usize, weight))
}

/// Rows of the n-gram table, and their weights.
pub(super) fn grams(word: &str) -> impl Iterator<Item = (usize, f32)> + use<> {
    let marked = [b"<", ending(word).to_ascii_lowercase().as_bytes(), b">"].concat();
    let row = |gram: &[u8]| {
        let packed = gram.iter().fold(0, |packed, &byte| packed << 8 | u64::from(byte));
        (packed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - GRAM_ROWS.ilog2())) as usize
    };
    let rows: Vec<_> = GRAM_LENGTHS.into_iter().flat_map(|length| marked.windows(length)).map(row).collect();
    let weight = (rows.len() as f32).powf(-0.5);
    rows.into_iter().map(move |row| (row, weight))
}
