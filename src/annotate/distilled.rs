//! The distilled model's inference: one pass over a text scores all its spans for all types.

use std::ops::Range;

use super::{Candidate, SpanLattice};
use crate::nn::{Passage, Student};
use crate::text::{TokenSpan, Tokens};

/// A long text is scored so many spans at a time, so that it needs little memory.
const SPANS_AT_ONCE: usize = 8192;

/// Adds a range of a text's tokens to a passage, and spans that lie within it. They must be in order of their sentences.
pub(crate) fn extend<'a>(passage: &mut Passage<'a>, tokens: &Tokens<'a>, range: Range<usize>, mut spans: &[TokenSpan]) {
    let sentences = tokens.sentences[tokens.sentence_of(range.start)..].iter();
    passage.words.reserve(range.len() + 16);
    for sentence in sentences.take_while(|sentence| sentence.start < range.end) {
        let (start, end) = (sentence.start.max(range.start), sentence.end.min(range.end));
        passage.words.push(("", false));
        let (first, own) = (passage.words.len(), spans.partition_point(|span| span.end <= end));
        passage.spans.extend(spans[..own].iter().map(|span| first + span.start - start..first + span.end - start));
        passage.words.extend((start..end).map(|token| (tokens.get(token), tokens.is_attached(token))));
        spans = &spans[own..];
    }
    passage.words.push(("", false));
}

/// The spans that reach the threshold.
pub(super) fn candidates(student: &Student, tokens: &Tokens, max_words: usize, threshold: f32) -> Vec<Candidate> {
    let (lattice, mut candidates, mut spans) = (SpanLattice::new(tokens, max_words), Vec::new(), Vec::new());
    spans.reserve(SPANS_AT_ONCE.min(4 * tokens.len()));
    for first in 0..lattice.len() {
        lattice.spans_from(first).for_each(|span| spans.push(span));
        if spans.len() >= SPANS_AT_ONCE || first + 1 == lattice.len() && !spans.is_empty() {
            let (start, end) = spans.iter().fold((usize::MAX, 0), |(a, b), span| (a.min(span.start), b.max(span.end)));
            let range = start.saturating_sub(Passage::REACH)..tokens.len().min(end + Passage::REACH);
            let mut passage = Passage { words: Vec::new(), spans: Vec::with_capacity(spans.len()) };
            extend(&mut passage, tokens, range, &spans);
            let found = student.score(&passage, threshold).into_iter();
            candidates
                .extend(found.map(|(at, entity_type, score)| Candidate::of_network(spans[at], entity_type, score)));
            spans.clear();
        }
    }
    candidates
}
