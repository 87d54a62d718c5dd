//! Hashes of folded text.

use std::cell::RefCell;

use super::{Tokens, fold_token};

const CACHE_BITS: u32 = 14;

thread_local! {
    /// Recent words of up to 16 bytes, with their keys. A few thousand words make up most of any text.
    static RECENT: RefCell<Vec<(u128, Key)>> = RefCell::new(vec![(0, Key::EMPTY); 1 << CACHE_BITS]);
}

/// A 64-bit hash of folded text. The key of a longer span follows from its parts' keys in constant time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub hash: u64,
    scale: u64,
}

impl Key {
    pub const EMPTY: Self = Self { hash: 0, scale: 1 };
    const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

    pub fn new(folded: &[u8]) -> Self {
        folded.iter().fold(Self::EMPTY, |key, &byte| key.then(Self { hash: u64::from(byte) + 1, scale: Self::BASE }))
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            hash: self.hash.wrapping_mul(next.scale).wrapping_add(next.hash),
            scale: self.scale.wrapping_mul(next.scale),
        }
    }
}

/// The key of each token.
pub(super) fn keys(tokens: &Tokens) -> Vec<Key> {
    let mut folded = Vec::new();
    let mut compute = |index| {
        folded.clear();
        fold_token(tokens, index, &mut folded);
        Key::new(&folded)
    };
    RECENT.with_borrow_mut(|recent| {
        let key_of = |index: usize| {
            let span = tokens.tokens[index].span;
            let length = span.end - span.start;
            // What a full stop or an `s` folds to depends on its neighbours.
            let is_plain =
                |window: &&[u8; 16]| length <= 16 && (length > 1 || !matches!(window[0], b'.' | b's' | b'S'));
            let window = tokens.text.as_bytes()[span.start as usize..].first_chunk().filter(is_plain);
            let Some(&window) = window else { return compute(index) };
            let word = u128::from_le_bytes(window) << (8 * (16 - length));
            let mixed = (word as u64 ^ ((word >> 64) as u64).swap_bytes()).wrapping_mul(Key::BASE);
            let slot = &mut recent[(mixed >> (64 - CACHE_BITS)) as usize];
            if slot.0 != word {
                *slot = (word, compute(index));
            }
            slot.1
        };
        (0..tokens.len()).map(key_of).collect()
    })
}
