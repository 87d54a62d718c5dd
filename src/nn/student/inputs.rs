//! Text as the distilled network reads it: which rows of which tables it sums. It is built without a device.

use std::ops::Range;

use foldhash::HashMap;

use super::tables::{ATTACHED, LENGTHS, PARTS};
use super::words;
use crate::nn::Passage;
use crate::nn::kernels::Bags;
use crate::nn::tokenizer::Tokenizer;
use crate::text::shape;

#[derive(Default)]
pub(super) struct Inputs {
    /// `pieces` and `grams` have a bag for each distinct word.
    pub pieces: Bags,
    pub grams: Bags,
    /// `uses` and `marks` have a bag for each word of the text, and `uses` points to its distinct word. `neighbours`
    /// has three for each: the word before, the word itself and the word after.
    pub uses: Bags,
    pub marks: Bags,
    pub neighbours: Bags,
    /// `parts` and `lengths` have a bag for each span.
    pub parts: Bags,
    pub lengths: Bags,
}

impl Inputs {
    /// Each block is a passage, a range of its spans and a range of its words. The convolutions do not look from one
    /// block into another.
    pub fn new<'a>(
        blocks: impl IntoIterator<Item = (&'a Passage<'a>, Range<usize>, Range<usize>)>,
        tokenizer: &Tokenizer,
    ) -> Self {
        let (mut inputs, mut rows) = (Self::default(), HashMap::default());
        for (passage, spans, read) in blocks {
            let own = inputs.uses.len()..inputs.uses.len() + read.len();
            for (at, &(word, is_attached)) in own.clone().zip(&passage.words[read.clone()]) {
                let row = *rows.entry(word).or_insert(inputs.grams.len());
                if row == inputs.grams.len() {
                    inputs.pieces.push(words::pieces(word, tokenizer));
                    inputs.grams.push(words::grams(word));
                }
                inputs.uses.push([(row, 1.0)]);
                inputs.marks.push([(shape(word), 1.0), (ATTACHED, f32::from(is_attached))]);
                for at in [at.wrapping_sub(1), at, at + 1] {
                    inputs.neighbours.push(own.contains(&at).then_some((at, 1.0)));
                }
            }
            for span in &passage.spans[spans] {
                let (start, share) = (span.start - read.start + own.start, 1.0 / span.len() as f32);
                let (end, inside) = (start + span.len(), (start..start + span.len()).map(|at| (PARTS * at + 2, share)));
                inputs.parts.push([(PARTS * start, 1.0), (PARTS * (end - 1) + 1, 1.0)].into_iter().chain(inside));
                inputs.lengths.push([(span.len().min(LENGTHS) - 1, 1.0)]);
            }
        }
        inputs
    }

    pub fn of_whole(passage: &Passage, tokenizer: &Tokenizer) -> Self {
        Self::new([(passage, 0..passage.spans.len(), 0..passage.words.len())], tokenizer)
    }
}
