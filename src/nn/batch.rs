//! Sequences of word pieces laid end to end, so that no work goes into padding.

use std::ops::Range;

#[derive(Clone, Default)]
pub(crate) struct Packed {
    pub(super) pieces: Vec<u32>,
    pub(super) sequences: Vec<Range<usize>>,
}

impl Packed {
    /// Pieces in a batch: enough for fast matrix products, and few enough to stay in the cache.
    pub const BUDGET: usize = 1024;

    pub fn push(&mut self, sequence: &[u32]) {
        self.sequences.push(self.pieces.len()..self.pieces.len() + sequence.len());
        self.pieces.extend_from_slice(sequence);
    }

    pub fn len(&self) -> usize {
        self.sequences.len()
    }

    pub fn piece_count(&self) -> usize {
        self.pieces.len()
    }

    /// Packs sequences, in order, into batches of about `budget` pieces.
    pub fn batches<S: AsRef<[u32]>>(
        sequences: impl IntoIterator<Item = S>,
        budget: usize,
    ) -> impl Iterator<Item = Self> {
        let mut sequences = sequences.into_iter();
        std::iter::from_fn(move || {
            let mut batch = Self::default();
            for sequence in sequences.by_ref() {
                batch.push(sequence.as_ref());
                if batch.piece_count() >= budget {
                    break;
                }
            }
            (batch.len() > 0).then_some(batch)
        })
    }
}
