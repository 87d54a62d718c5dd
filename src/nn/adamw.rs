//! One update of AdamW, for the CPU and for other devices.

use burn::tensor::Tensor;

use super::kernels::simd::vectorised;

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// This is added to the moments in each step. Otherwise they could decay into subnormal numbers, which are very slow.
const FLOOR: f32 = 1e-30;

pub(super) struct Update {
    pub rate: f32,
    pub decay: f32,
    /// The number of this step, counted from 1.
    pub step: i32,
}

impl Update {
    /// Returns the factor of weight decay, the rate with the first moment's bias correction, and the second moment's
    /// bias correction.
    fn factors(&self) -> [f32; 3] {
        [1.0 - self.rate * self.decay, self.rate / (1.0 - BETA_1.powi(self.step)), 1.0 / (1.0 - BETA_2.powi(self.step))]
    }

    /// Updates the weights and moments on the CPU, in one pass. Burn's optimiser makes over a dozen passes, each into a
    /// new tensor.
    pub fn in_place(&self, [weights, means, squares]: &mut [Vec<f32>; 3], gradient: &[f32], clip: f32) {
        let [kept, rate, square_scale] = self.factors();
        vectorised!(
            for (((weight, gradient), mean), square) in weights.iter_mut().zip(gradient).zip(means).zip(squares) {
                let gradient = gradient * clip;
                *mean = BETA_1 * *mean + (1.0 - BETA_1) * gradient + FLOOR;
                *square = BETA_2 * *square + (1.0 - BETA_2) * gradient * gradient + FLOOR;
                *weight = *weight * kept - rate * *mean / ((*square * square_scale).sqrt() + EPSILON);
            }
        );
    }

    /// Computes the same update with tensor operations, which a GPU fuses.
    pub fn of_tensors(&self, [weights, means, squares]: [Tensor<2>; 3], gradient: Tensor<2>) -> [Tensor<2>; 3] {
        let [kept, rate, square_scale] = self.factors();
        let means = means * BETA_1 + gradient.clone() * (1.0 - BETA_1) + FLOOR;
        let squares = squares * BETA_2 + gradient.square() * (1.0 - BETA_2) + FLOOR;
        let step = means.clone() * rate / ((squares.clone() * square_scale).sqrt() + EPSILON);
        [weights * kept - step, means, squares]
    }
}

#[cfg(test)]
mod tests {
    use burn::optim::{AdamWConfig, Optimizer};

    use super::*;
    use crate::nn::tensors::{matrix, values};

    #[test]
    fn both_forms_equal_burns_adamw() {
        let reference = AdamWConfig::new().with_epsilon(EPSILON).with_weight_decay(0.01).build();
        let mut slices = [vec![1.0, -2.0, 0.5], vec![0.0; 3], vec![0.0; 3]];
        let mut tensors = slices.clone().map(|values| matrix(values, 3));
        let (mut expected, mut state) = (tensors[0].clone(), None);
        for (step, gradient) in (1..).zip([[0.1, 0.3, 0.0], [-0.4, 0.2, 0.001], [0.2, 0.2, -0.7]]) {
            let update = Update { rate: 0.1, decay: 0.01, step };
            update.in_place(&mut slices, &gradient, 1.0);
            tensors = update.of_tensors(tensors, matrix(gradient.to_vec(), 3));
            (expected, state) = reference.step(0.1, expected, matrix(gradient.to_vec(), 3), state);
        }
        for ours in [slices[0].clone(), values(tensors[0].clone())] {
            assert!(ours.iter().zip(values(expected.clone())).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5));
        }
    }
}
