//! The hashes of a text's folded tokens, by which names are looked up.

use std::cell::RefCell;

use super::fold::is_broken_off;
use super::{TextHash, TokenSpan, Tokens, fold_token};

const CACHE_BITS: u32 = 14;

thread_local! {
    /// A cache of the hashes of recent words of up to 16 bytes. A few thousand words make up most of any text.
    static RECENT: RefCell<Vec<(u128, TextHash)>> = RefCell::new(vec![(0, TextHash::EMPTY); 1 << CACHE_BITS]);
}

impl Tokens<'_> {
    /// Returns the hash of each token's folded form. They are computed on the first call.
    pub fn keys(&self) -> &[TextHash] {
        self.keys.get_or_init(|| keys(self))
    }

    pub fn key(&self, span: TokenSpan) -> TextHash {
        self.keys()[span.range()].iter().copied().fold(TextHash::EMPTY, TextHash::then)
    }
}

/// Hashes each token's folded form, using the cache where it can.
fn keys(tokens: &Tokens) -> Vec<TextHash> {
    let (mut folded, has_lines) = (Vec::new(), memchr::memchr(b'\n', tokens.text.as_bytes()).is_some());
    let mut compute = |index| {
        folded.clear();
        fold_token(tokens, index, &mut folded);
        TextHash::new(&folded)
    };
    RECENT.with_borrow_mut(|recent| {
        let key_of = |index: usize| {
            let span = tokens.tokens[index].span;
            let length = span.end - span.start;
            // What these fold to depends on their neighbours, so they are not cached.
            let varies = |first: u8| match tokens.is_word(index) {
                true if length == 1 => matches!(first | 0x20, b's' | b'i' | b'v' | b'x'),
                true => has_lines && is_broken_off(tokens, index),
                false => first != b',',
            };
            let is_plain = |window: &&[u8; 16]| length <= 16 && !varies(window[0]);
            let window = tokens.text.as_bytes()[span.start as usize..].first_chunk().filter(is_plain);
            let Some(&window) = window else { return compute(index) };
            let word = u128::from_le_bytes(window) << (8 * (16 - length));
            let mixed = (word as u64 ^ ((word >> 64) as u64).swap_bytes()).wrapping_mul(TextHash::BASE);
            let slot = &mut recent[(mixed >> (64 - CACHE_BITS)) as usize];
            if slot.0 != word {
                *slot = (word, compute(index));
            }
            slot.1
        };
        (0..tokens.len()).map(key_of).collect()
    })
}
