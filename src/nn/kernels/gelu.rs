//! The exact GELU, x·Φ(x).

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::kernel::{Kernel, apply};
use super::simd::{exp, vectorised};

const CHUNK: usize = 1 << 16;

pub fn gelu(x: Tensor<2>) -> Tensor<2> {
    let shape = x.dims();
    apply(Gelu, [x], shape)
}

#[derive(Debug)]
struct Gelu;

/// The normal distribution's Φ(x) and density. Φ is formula 26.2.17 of Abramowitz and Stegun (error below 1e-7).
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    let density = 0.398_942_3 * exp(-0.5 * x * x);
    let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let tail =
        density * t * (0.319_381_53 + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_5))));
    (if x < 0.0 { tail } else { 1.0 - tail }, density)
}

impl Kernel<1> for Gelu {
    fn forward(&self, [x]: [&[f32]; 1]) -> Vec<f32> {
        let mut output = vec![0.0; x.len()];
        output.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK)).for_each(|(output, x)| {
            vectorised!(for (y, &x) in output.iter_mut().zip(x) {
                *y = x * normal(x).0;
            });
        });
        output
    }

    fn backward(&self, [x]: [&[f32]; 1], gradient: &[f32]) -> [Vec<f32>; 1] {
        let mut result = vec![0.0; x.len()];
        (result.par_chunks_mut(CHUNK), x.par_chunks(CHUNK), gradient.par_chunks(CHUNK)).into_par_iter().for_each(
            |(result, x, gradient)| {
                vectorised!(for ((result, &x), gradient) in result.iter_mut().zip(x).zip(gradient) {
                    let (cumulative, density) = normal(x);
                    *result = gradient * (cumulative + x * density);
                });
            },
        );
        [result]
    }
}
