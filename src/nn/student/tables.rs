//! The sizes of the distilled model, and its weights as plain arrays.

use crate::store::arrays::Array;
use crate::text::SHAPES;

/// The width of the word vectors and of every layer.
pub(super) const WIDTH: usize = 64;
/// The number of convolutions. Each reads a token and its two neighbours.
pub(super) const LAYERS: usize = 3;
/// Each token ends up with three vectors, its parts. A span's vector is the sum of its first token's first part, its
/// last token's second part, and the mean of all its tokens' third parts.
pub(super) const PARTS: usize = 3;
/// Each span length up to this many tokens has a learnt vector. Longer spans share the last one.
pub(super) const LENGTHS: usize = 16;
/// The row of the table `marks` that means "attached to the token before". It follows one row for each shape.
pub(super) const ATTACHED: usize = SHAPES;
/// This is added to every type's logit. Few spans are mentions, and starting from a low probability saves the training
/// steps that would learn that.
pub(super) const PRIOR_LOGIT: f32 = -4.0;

/// Row-major matrices. A layer has its bias as a last row.
pub(super) struct Tables {
    pub pieces: Array<f32>,
    pub grams: Array<f32>,
    pub marks: Array<f32>,
    pub layers: Array<f32>,
    pub parts: Array<f32>,
    pub lengths: Array<f32>,
    /// A row for each type.
    pub types: Array<f32>,
    pub type_biases: Array<f32>,
}

pub(super) fn rows(table: &[f32]) -> &[[f32; WIDTH]] {
    table.as_chunks().0
}
