//! Text as the distilled network reads it: which rows of which tables it sums. It is built without a device.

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
    pub fn new(passage: &Passage, tokenizer: &Tokenizer) -> Self {
        let (mut inputs, mut rows) = (Self::default(), HashMap::default());
        for (at, &(word, is_attached)) in passage.words.iter().enumerate() {
            let row = *rows.entry(word).or_insert(inputs.grams.len());
            if row == inputs.grams.len() {
                inputs.pieces.push(words::pieces(word, tokenizer));
                inputs.grams.push(words::grams(word));
            }
            inputs.uses.push([(row, 1.0)]);
            inputs.marks.push([(shape(word), 1.0), (ATTACHED, f32::from(is_attached))]);
            for at in [at.wrapping_sub(1), at, at + 1] {
                inputs.neighbours.push((at < passage.words.len()).then_some((at, 1.0)));
            }
        }
        for span in &passage.spans {
            let inside = span.clone().map(|at| (PARTS * at + 2, 1.0 / span.len() as f32));
            inputs.parts.push([(PARTS * span.start, 1.0), (PARTS * (span.end - 1) + 1, 1.0)].into_iter().chain(inside));
            inputs.lengths.push([(span.len().min(LENGTHS) - 1, 1.0)]);
        }
        inputs
    }
}
