//! The distilled model's input: words, and the spans of them to score.

use std::ops::Range;

use super::tables::LAYERS;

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
    pub(super) fn blocks(&self, size: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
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
