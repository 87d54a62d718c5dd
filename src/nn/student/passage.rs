//! The distilled model's input: words, and the spans of them to score.

use std::ops::Range;

use super::tables::LAYERS;

/// Sentences laid end to end, with an empty word around each.
#[derive(Default)]
pub(crate) struct Passage<'a> {
    /// Each word, and whether it is attached to the one before.
    pub words: Vec<(&'a str, bool)>,
    /// The spans to score, as ranges of `words`. Any order works, but sorted by start and then by end is fastest.
    pub spans: Vec<Range<usize>>,
}

impl Passage<'_> {
    /// A span's score depends on so many words on each side of it.
    pub const REACH: usize = LAYERS;

    /// Cuts the passage into blocks. Each is a range of spans that start within about `size` words, and the range of
    /// words that is needed to score them.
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
