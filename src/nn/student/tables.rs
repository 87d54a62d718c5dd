//! The sizes of the distilled model, and its weights as plain arrays.

use crate::store::arrays::Array;
use crate::text::SHAPES;

/// Of the word vectors and of every layer.
pub(super) const WIDTH: usize = 64;
/// Each reads a token and its two neighbours.
pub(super) const LAYERS: usize = 3;
/// A span's vector is made of one part of its first token's, one of its last token's, and the mean of a third.
pub(super) const PARTS: usize = 3;
/// Spans of more tokens share the last length feature.
pub(super) const LENGTHS: usize = 16;
/// The rows of the table of marks: each shape, then "attached to the token before".
pub(super) const ATTACHED: usize = SHAPES;
/// Few spans are mentions. Starting from that saves the steps that would learn it.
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
