//! A residual connection and layer normalisation in one pass.

use burn::tensor::Tensor;

use super::kernel::{Kernel, apply};
use super::simd::{dot, sum_over, vectorised};

pub fn add_norm(x: Tensor<2>, residual: Tensor<2>, [scale, shift]: [Tensor<2>; 2], epsilon: f32) -> Tensor<2> {
    let shape = x.dims();
    apply(AddNorm { epsilon }, [x, residual, scale, shift], shape)
}

#[derive(Debug)]
struct AddNorm {
    epsilon: f32,
}

impl AddNorm {
    /// Writes the standardised sum, and returns one over its standard deviation.
    #[inline(always)]
    fn standardise(&self, x: &[f32], residual: &[f32], row: &mut [f32]) -> f32 {
        let width = row.len() as f32;
        let mean = sum_over(x, residual, |x, residual| x + residual) / width;
        for ((value, x), residual) in row.iter_mut().zip(x).zip(residual) {
            *value = x + residual - mean;
        }
        let inverse = 1.0 / (dot(row, row) / width + self.epsilon).sqrt();
        row.iter_mut().for_each(|value| *value *= inverse);
        inverse
    }
}

impl Kernel<4> for AddNorm {
    fn forward(&self, [x, residual, scale, shift]: [&[f32]; 4]) -> Vec<f32> {
        let width = scale.len();
        let mut output = vec![0.0; x.len()];
        vectorised!(for ((row, x), residual) in
            output.chunks_mut(width).zip(x.chunks(width)).zip(residual.chunks(width))
        {
            self.standardise(x, residual, row);
            for ((value, scale), shift) in row.iter_mut().zip(scale).zip(shift) {
                *value = *value * scale + shift;
            }
        });
        output
    }

    fn backward(&self, [x, residual, scale, _]: [&[f32]; 4], gradient: &[f32]) -> [Vec<f32>; 4] {
        let width = scale.len();
        let mut of_sum = vec![0.0; x.len()];
        let [mut of_scale, mut of_shift, mut standard] = [(); 3].map(|()| vec![0.0; width]);
        vectorised!(for (index, row) in of_sum.chunks_mut(width).enumerate() {
            let [x, residual, gradient] = [x, residual, gradient].map(|matrix| &matrix[index * width..][..width]);
            let inverse = self.standardise(x, residual, &mut standard);
            for column in 0..width {
                of_scale[column] += gradient[column] * standard[column];
                of_shift[column] += gradient[column];
                row[column] = gradient[column] * scale[column];
            }
            let (mean, along) = (dot(gradient, scale) / width as f32, dot(row, &standard) / width as f32);
            for (value, standard) in row.iter_mut().zip(&standard) {
                *value = inverse * (*value - mean - standard * along);
            }
        });
        [of_sum.clone(), of_sum, of_scale, of_shift]
    }
}
