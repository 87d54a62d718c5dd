//! Shortens an encoder's embeddings to the linker's width, by principal component analysis.

use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::vector::{Vector, WIDTH};
use crate::nn::kernels::simd::{add_scaled, dot, vectorised};

const ITERATIONS: usize = 12;
/// The components are found from about this many embeddings.
const SAMPLE: usize = 4000;

/// `embeddings` has `width` numbers for each text. The results have length 1.
pub(crate) fn project(mut embeddings: Vec<f32>, width: usize, rng: &mut impl Rng) -> Vec<Vector> {
    let (mut mean, count) = (vec![0.0; width], embeddings.len() / width);
    embeddings.chunks(width).for_each(|row| add_scaled(&mut mean, 1.0 / count as f32, row));
    embeddings.chunks_mut(width).for_each(|row| add_scaled(row, -1.0, &mean));
    let mut covariance = vec![0.0; width * width];
    covariance.par_chunks_mut(width).enumerate().for_each(|(column, sums)| {
        vectorised!(for row in embeddings.chunks(width).step_by(count.div_ceil(SAMPLE).max(1)) {
            add_scaled(sums, row[column], row);
        })
    });
    let random = |_| (0..width).map(|_| rng.random_range(-1.0..1.0)).collect();
    let mut axes: Vec<Vec<f32>> = (0..WIDTH.min(width)).map(random).collect();
    for _ in 0..ITERATIONS {
        for position in 0..axes.len() {
            let mut axis: Vec<_> = covariance.chunks(width).map(|row| dot(row, &axes[position])).collect();
            for earlier in &axes[..position] {
                let overlap = dot(&axis, earlier);
                add_scaled(&mut axis, -overlap, earlier);
            }
            let length = dot(&axis, &axis).sqrt().max(f32::EPSILON);
            axes[position] = axis.iter().map(|value| value / length).collect();
        }
    }
    let shorten = |row: &[f32]| {
        Vector(std::array::from_fn(|position| axes.get(position).map_or(0.0, |axis| dot(axis, row)))).normalised()
    };
    embeddings.par_chunks(width).map(shorten).collect()
}
