//! Self-attention within each of a batch's packed sequences.

use std::ops::Range;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::simd::{add_scaled, dot, exp, vectorised};
use super::{Kernel, apply};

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

impl Attention {
    /// Where one head's query, key or value of a piece is in its sequence's `qkv`.
    #[inline(always)]
    fn at(&self, piece: usize, part: usize, head: usize) -> Range<usize> {
        let start = (3 * piece + part) * self.width + head * self.head_width;
        start..start + self.head_width
    }

    #[inline(always)]
    fn output_at(&self, piece: usize, head: usize) -> Range<usize> {
        let start = piece * self.width + head * self.head_width;
        start..start + self.head_width
    }

    #[inline(always)]
    fn scale(&self) -> f32 {
        1.0 / (self.head_width as f32).sqrt()
    }

    /// Writes how much `piece` attends to each piece of its sequence.
    #[inline(always)]
    fn weights(&self, qkv: &[f32], piece: usize, head: usize, weights: &mut [f32]) {
        let (query, scale) = (&qkv[self.at(piece, QUERY, head)], self.scale());
        let mut highest = f32::NEG_INFINITY;
        for (other, weight) in weights.iter_mut().enumerate() {
            *weight = scale * dot(query, &qkv[self.at(other, KEY, head)]);
            highest = if *weight > highest { *weight } else { highest };
        }
        for weight in weights.iter_mut() {
            *weight = exp(*weight - highest);
        }
        let inverse = 1.0 / weights.iter().sum::<f32>();
        weights.iter_mut().for_each(|weight| *weight *= inverse);
    }

    /// A zeroed matrix of `columns` columns, with each sequence's rows filled in parallel.
    fn fill(&self, columns: usize, work: impl Fn(&Range<usize>, &mut [f32]) + Sync) -> Vec<f32> {
        let mut matrix = vec![0.0; self.sequences.last().map_or(0, |last| last.end) * columns];
        let mut rest = &mut matrix[..];
        let split =
            |rows: &Range<usize>| rest.split_off_mut(..rows.len() * columns).expect("the sequences cover the rows");
        let parts: Vec<_> = self.sequences.iter().map(split).collect();
        self.sequences.par_iter().zip(parts).for_each(|(rows, part)| work(rows, part));
        matrix
    }
}

impl Kernel<1> for Attention {
    fn forward(&self, [qkv]: [&[f32]; 1]) -> Vec<f32> {
        self.fill(self.width, |rows, output| {
            let qkv = &qkv[rows.start * 3 * self.width..];
            let mut weights = vec![0.0; rows.len()];
            vectorised!(for head in 0..self.width / self.head_width {
                for piece in 0..rows.len() {
                    self.weights(qkv, piece, head, &mut weights);
                    let output = &mut output[self.output_at(piece, head)];
                    for (other, &weight) in weights.iter().enumerate() {
                        add_scaled(output, weight, &qkv[self.at(other, VALUE, head)]);
                    }
                }
            });
        })
    }

    fn backward(&self, [qkv]: [&[f32]; 1], gradient: &[f32]) -> [Vec<f32>; 1] {
        [self.fill(3 * self.width, |rows, result| {
            let (qkv, gradient) = (&qkv[rows.start * 3 * self.width..], &gradient[rows.start * self.width..]);
            let (mut weights, mut of_weights) = (vec![0.0; rows.len()], vec![0.0; rows.len()]);
            vectorised!(for head in 0..self.width / self.head_width {
                for piece in 0..rows.len() {
                    self.weights(qkv, piece, head, &mut weights);
                    let gradient = &gradient[self.output_at(piece, head)];
                    for (other, of_weight) in of_weights.iter_mut().enumerate() {
                        *of_weight = dot(gradient, &qkv[self.at(other, VALUE, head)]);
                    }
                    let (mean, query) = (dot(&weights, &of_weights), self.at(piece, QUERY, head));
                    for (other, (&weight, of_weight)) in weights.iter().zip(&of_weights).enumerate() {
                        let (of_score, key) = (weight * (of_weight - mean) * self.scale(), self.at(other, KEY, head));
                        add_scaled(&mut result[self.at(other, VALUE, head)], weight, gradient);
                        add_scaled(&mut result[query.clone()], of_score, &qkv[key.clone()]);
                        add_scaled(&mut result[key], of_score, &qkv[query.clone()]);
                    }
                }
            });
        })]
    }
}
