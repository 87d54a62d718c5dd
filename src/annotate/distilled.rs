//! The distilled model's inference: one pass over a text scores all its spans for all types.

use super::{Candidate, SpanLattice};
use crate::nn::{Passage, Student};
use crate::text::{TokenSpan, Tokens};

/// Adds a text to a passage, and returns the spans that it added.
pub(crate) fn extend<'a>(passage: &mut Passage<'a>, tokens: &Tokens<'a>, max_words: usize) -> Vec<TokenSpan> {
    let offset = passage.words.len();
    passage.words.reserve(tokens.len() + tokens.sentences.len() + 1);
    for sentence in &tokens.sentences {
        passage.words.push(("", false));
        passage.words.extend(sentence.range().map(|token| (tokens.get(token), tokens.is_attached(token))));
    }
    passage.words.push(("", false));
    let (spans, mut sentence) = (SpanLattice::new(tokens, max_words).spans().collect::<Vec<_>>(), 0);
    passage.spans.extend(spans.iter().map(|span| {
        while tokens.sentences[sentence].end < span.end {
            sentence += 1;
        }
        let shift = offset + sentence + 1;
        span.start + shift..span.end + shift
    }));
    spans
}

/// For each text, the spans that reach the threshold.
pub(super) fn candidates(student: &Student, texts: &[Tokens], max_words: usize, threshold: f32) -> Vec<Vec<Candidate>> {
    let mut passages: Vec<_> = texts.iter().map(|_| Passage::default()).collect();
    let spans: Vec<_> =
        passages.iter_mut().zip(texts).map(|(passage, tokens)| extend(passage, tokens, max_words)).collect();
    let of_text = |(found, spans): (Vec<(usize, usize, f32)>, Vec<TokenSpan>)| {
        let candidate =
            |(position, entity_type, score): (usize, _, _)| Candidate::of_network(spans[position], entity_type, score);
        found.into_iter().map(candidate).collect()
    };
    student.score(&passages, threshold).into_iter().zip(spans).map(of_text).collect()
}
