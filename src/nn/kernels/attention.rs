//! Self-attention within each of a batch's packed sequences.

use std::ops::Range;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::kernel::{Kernel, apply};
use super::simd::{dot, exp, vectorised};

/// Each row of `qkv` is a piece's query, key and value, side by side. `sequences` cover the rows in order.
pub fn attention(qkv: Tensor<2>, sequences: &[Range<usize>], heads: usize) -> Tensor<2> {
    let [rows, columns] = qkv.dims();
    let width = columns / 3;
    apply(Attention { sequences: sequences.to_vec(), width, head_width: width / heads }, [qkv], [rows, width])
}

#[derive(Debug)]
struct Attention {
    sequences: Vec<Range<usize>>,
    width: usize,
    head_width: usize,
}

const QUERY: usize = 0;
const KEY: usize = 1;
const VALUE: usize = 2;
/// A product is computed in tiles of `ROWS` by `LANES`, whose sums stay in registers.
const ROWS: usize = 4;
const LANES: usize = 16;

/// A matrix within a slice.
#[derive(Clone, Copy)]
struct View<'a> {
    values: &'a [f32],
    size: [usize; 2],
    strides: [usize; 2],
}

impl View<'_> {
    #[inline(always)]
    fn transposed(self) -> Self {
        Self { size: [self.size[1], self.size[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }
}

/// A small matrix whose rows are padded to whole vectors.
#[derive(Default)]
struct Block {
    values: Vec<f32>,
    size: [usize; 2],
    /// The right factor of the last product, one strip of columns at a time.
    strip: Vec<[f32; LANES]>,
}

impl Block {
    #[inline(always)]
    fn stride(&self) -> usize {
        self.size[1].next_multiple_of(LANES)
    }

    #[inline(always)]
    fn view(&self) -> View<'_> {
        View { values: &self.values, size: self.size, strides: [self.stride(), 1] }
    }

    /// Overwrites this block with the product of `left` and `right`.
    #[inline(always)]
    fn multiply(&mut self, left: View, right: View) {
        let ([rows, depth], columns) = (left.size, right.size[1]);
        self.size = [rows, columns];
        let stride = self.stride();
        self.values.resize(rows.next_multiple_of(ROWS) * stride, 0.0);
        self.strip.resize(depth, [0.0; LANES]);
        for first in (0..columns).step_by(LANES) {
            for (k, lanes) in self.strip.iter_mut().enumerate() {
                let start = k * right.strides[0] + first * right.strides[1];
                if right.strides[1] == 1 && first + LANES <= columns {
                    lanes.copy_from_slice(&right.values[start..start + LANES]);
                } else {
                    for (lane, value) in lanes.iter_mut().enumerate().take(columns - first) {
                        *value = right.values[start + lane * right.strides[1]];
                    }
                }
            }
            for top in (0..rows).step_by(ROWS) {
                let mut sums = [[0.0; LANES]; ROWS];
                for (k, lanes) in self.strip.iter().enumerate() {
                    for (row, sums) in sums.iter_mut().enumerate() {
                        let factor = left.values[(top + row).min(rows - 1) * left.strides[0] + k * left.strides[1]];
                        for lane in 0..LANES {
                            sums[lane] += factor * lanes[lane];
                        }
                    }
                }
                for (row, sums) in sums.iter().enumerate() {
                    self.values[(top + row) * stride + first..][..LANES].copy_from_slice(sums);
                }
            }
        }
    }

    #[inline(always)]
    fn store(&self, target: &mut [f32], stride: usize) {
        for row in 0..self.size[0] {
            target[row * stride..][..self.size[1]].copy_from_slice(&self.values[row * self.stride()..][..self.size[1]]);
        }
    }
}

impl Attention {
    /// Where one head's query, key or value starts in a row of `qkv`.
    #[inline(always)]
    fn at(&self, part: usize, head: usize) -> usize {
        part * self.width + head * self.head_width
    }

    #[inline(always)]
    fn view<'a>(&self, qkv: &'a [f32], rows: &Range<usize>, part: usize, head: usize) -> View<'a> {
        let values = &qkv[rows.start * 3 * self.width + self.at(part, head)..];
        View { values, size: [rows.len(), self.head_width], strides: [3 * self.width, 1] }
    }

    #[inline(always)]
    fn scale(&self) -> f32 {
        1.0 / (self.head_width as f32).sqrt()
    }

    /// Writes how much each piece attends to each other one.
    #[inline(always)]
    fn weights(&self, qkv: &[f32], rows: &Range<usize>, head: usize, weights: &mut Block) {
        weights.multiply(self.view(qkv, rows, QUERY, head), self.view(qkv, rows, KEY, head).transposed());
        let (stride, scale) = (weights.stride(), self.scale());
        for row in weights.values.chunks_mut(stride).take(rows.len()) {
            let mut highest = f32::NEG_INFINITY;
            for &score in &row[..rows.len()] {
                highest = if score > highest { score } else { highest };
            }
            row[rows.len()..].fill(f32::MIN);
            let mut sums = [0.0; LANES];
            for lanes in row.as_chunks_mut::<LANES>().0 {
                for lane in 0..LANES {
                    lanes[lane] = exp(scale * (lanes[lane] - highest));
                    sums[lane] += lanes[lane];
                }
            }
            let inverse = 1.0 / sums.iter().sum::<f32>();
            for weight in row {
                *weight *= inverse;
            }
        }
    }

    /// A zeroed matrix of `columns` columns, with each sequence's rows filled in parallel.
    fn fill(&self, columns: usize, work: impl Fn(&Range<usize>, &mut [f32], &mut [Block; 3]) + Sync) -> Vec<f32> {
        let mut matrix = vec![0.0; self.sequences.last().map_or(0, |last| last.end) * columns];
        let mut rest = &mut matrix[..];
        let split =
            |rows: &Range<usize>| rest.split_off_mut(..rows.len() * columns).expect("the sequences cover the rows");
        let parts: Vec<_> = self.sequences.iter().map(split).collect();
        self.sequences
            .par_iter()
            .zip(parts)
            .for_each_init(Default::default, |blocks, (rows, part)| work(rows, part, blocks));
        matrix
    }
}

impl Kernel<1> for Attention {
    fn forward(&self, [qkv]: [&[f32]; 1]) -> Vec<f32> {
        self.fill(self.width, |rows, output, [weights, product, _]| {
            vectorised!(for head in 0..self.width / self.head_width {
                self.weights(qkv, rows, head, weights);
                product.multiply(weights.view(), self.view(qkv, rows, VALUE, head));
                product.store(&mut output[self.at(0, head)..], self.width);
            });
        })
    }

    fn backward(&self, [qkv]: [&[f32]; 1], gradient: &[f32]) -> [Vec<f32>; 1] {
        [self.fill(3 * self.width, |rows, result, [weights, of_scores, product]| {
            vectorised!(for head in 0..self.width / self.head_width {
                let values = &gradient[rows.start * self.width + self.at(0, head)..];
                let gradient = View { values, size: [rows.len(), self.head_width], strides: [self.width, 1] };
                self.weights(qkv, rows, head, weights);
                of_scores.multiply(gradient, self.view(qkv, rows, VALUE, head).transposed());
                let stride = weights.stride();
                for (row, weights) in
                    of_scores.values.chunks_mut(stride).zip(weights.values.chunks(stride)).take(rows.len())
                {
                    row[rows.len()..].fill(0.0);
                    let mean = dot(weights, row);
                    for (value, weight) in row.iter_mut().zip(weights) {
                        *value = weight * (*value - mean) * self.scale();
                    }
                }
                for (part, left, right) in [
                    (QUERY, of_scores.view(), self.view(qkv, rows, KEY, head)),
                    (KEY, of_scores.view().transposed(), self.view(qkv, rows, QUERY, head)),
                    (VALUE, weights.view().transposed(), gradient),
                ] {
                    product.multiply(left, right);
                    product.store(&mut result[self.at(part, head)..], 3 * self.width);
                }
            });
        })]
    }
}
