//! Hashes of folded text.

/// A 64-bit polynomial hash of folded text. [`Self::then`] gives the hash of two texts joined, in constant time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TextHash {
    pub hash: u64,
    scale: u64,
}

impl TextHash {
    pub const EMPTY: Self = Self { hash: 0, scale: 1 };
    pub(super) const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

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
