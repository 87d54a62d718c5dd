//! The distilled model: a vector for each word, three narrow convolutions, and a small layer over spans.
//!
//! `network` is the form that burn trains, and that scores on a GPU. `compiled` is the same function
//! written for speed on the CPU.

mod compiled;
mod dense;
mod inputs;
mod network;
mod remote;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

pub(crate) use compiled::Student;
pub(crate) use network::{StudentBatch, StudentNetwork};

use crate::text::SHAPES;

/// Of the word vectors and of every layer.
const WIDTH: usize = 64;
/// Each reads a token and its two neighbours.
const LAYERS: usize = 3;
/// A span's vector is made of one part of its first token's, one of its last token's, and the mean of a third.
const PARTS: usize = 3;
/// Spans of more tokens share the last length feature.
const LENGTHS: usize = 16;
/// The rows of the table of marks: each shape, then "attached to the token before".
const ATTACHED: usize = SHAPES;
/// Few spans are mentions. Starting from that saves the steps that would learn it.
const PRIOR_LOGIT: f32 = -4.0;

/// Sentences laid end to end, with an empty word around each.
#[derive(Default)]
pub(crate) struct Passage<'a> {
    /// Each word, and whether it is attached to the one before.
    pub words: Vec<(&'a str, bool)>,
    /// Any order is right, but the order of their starts and ends is fastest.
    pub spans: Vec<Range<usize>>,
}

impl Passage<'_> {
    /// Runs of spans that start within about `size` words, each with the words that decide their scores.
    fn blocks(&self, size: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let mut first = 0;
        std::iter::from_fn(move || {
            let span = self.spans.get(first)?;
            let count = self.spans[first..].iter().take_while(|other| other.start < span.start + size).count();
            let spans = first..first + count;
            let covered =
                self.spans[spans.clone()].iter().fold(span.clone(), |a, b| a.start.min(b.start)..a.end.max(b.end));
            first += count;
            // The convolutions see no further than this, so the block's edges change no score.
            Some((spans, covered.start.saturating_sub(LAYERS)..self.words.len().min(covered.end + LAYERS)))
        })
    }
}
