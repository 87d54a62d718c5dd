//! Cuts a text into the pieces of input that the joint model reads: sentences, and overlapping
//! windows of those that are too long. Every span lies whole in one window.

use std::ops::Range;

use crate::nn::{Encoder, SpanBatch};
use crate::text::{TokenSpan, Tokens, shape};

/// The most word pieces in a window. The time that attention takes grows with the square of this.
const MAX_PIECES: usize = 128;
/// The most pieces that are read of one word. The rest are dropped.
const MAX_WORD_PIECES: usize = 16;
/// How many tokens a window repeats before its first span.
const CONTEXT_TOKENS: usize = 4;

pub(crate) struct Window {
    pieces: Vec<u32>,
    shapes: Vec<usize>,
    /// Each span with its pieces.
    spans: Vec<(TokenSpan, Range<usize>)>,
}

impl Window {
    pub fn spans(&self) -> impl Iterator<Item = TokenSpan> {
        self.spans.iter().map(|(span, _)| *span)
    }

    pub fn add_to(&self, batch: &mut SpanBatch) {
        let offset = batch.sequences.piece_count();
        batch.sequences.push(&self.pieces);
        batch.shapes.extend(&self.shapes);
        batch.spans.extend(
            self.spans.iter().map(|(span, pieces)| (offset + pieces.start..offset + pieces.end, span.range().len())),
        );
    }
}

/// Makes the windows that cover `spans`, which must be in order and must each lie within a sentence. A span that is too
/// long for any window is left out.
pub(crate) fn windows(tokens: &Tokens, spans: impl Iterator<Item = TokenSpan>, encoder: &Encoder) -> Vec<Window> {
    let (mut pieces, mut shapes, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    for token in 0..tokens.len() {
        pieces.extend(encoder.word_pieces(tokens.get(token)).into_iter().take(MAX_WORD_PIECES));
        shapes.resize(pieces.len(), SpanBatch::shape(shape(tokens.get(token)), tokens.is_attached(token)));
        starts.push(pieces.len());
    }
    let room = MAX_PIECES.min(encoder.max_pieces()) - 2;
    let fits = |start: usize, end: usize| starts[end] - starts[start] <= room;
    let mut spans = spans.filter(|span| fits(span.start, span.end)).peekable();
    let mut windows = Vec::new();
    while let Some(&first) = spans.peek() {
        let sentence = tokens.sentences[tokens.sentence_of(first.start)];
        let starts_to_try = [sentence.start, first.start.saturating_sub(CONTEXT_TOKENS).max(sentence.start)];
        let is_roomy = |&start: &usize| {
            fits(start, sentence.end) || fits(start, first.end) && starts[first.start] - starts[start] <= room / 4
        };
        let start = starts_to_try.into_iter().find(is_roomy).unwrap_or(first.start);
        let end = (first.end..=sentence.end).take_while(|&end| fits(start, end)).last().unwrap_or(first.end);
        let within =
            |span: TokenSpan| (span, 1 + starts[span.start] - starts[start]..1 + starts[span.end] - starts[start]);
        let inside = std::iter::from_fn(|| spans.next_if(|span| start <= span.start && span.end <= end));
        windows.push(Window {
            pieces: encoder.sequence(&pieces[starts[start]..starts[end]]),
            shapes: [&[0], &shapes[starts[start]..starts[end]], &[0]].concat(),
            spans: inside.map(within).collect(),
        });
    }
    windows
}
