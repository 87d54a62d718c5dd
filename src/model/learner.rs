//! AdamW with gradient clipping, and checkpoints.

use std::path::Path;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::kernels::simd::{dot, vectorised};
use super::params::{Params, Role, Weights, matrix, values};
use crate::error::{Error, Result};
use crate::parallel::Teams;

const BETA_1: f32 = 0.9;
const BETA_2: f32 = 0.999;
const EPSILON: f32 = 1e-8;
const WEIGHT_DECAY: f32 = 0.01;
/// Each part of a batch has its own copy of the gradients, and small parts make slow matrix products.
const MAX_PARTS: usize = 4;
const MAX_GRADIENT_NORM: f32 = 1.0;
/// How much faster than pretrained weights new ones learn.
const NEW_RATE_FACTOR: f32 = 10.0;

/// A network that can be trained.
pub(crate) trait Network: Sync {
    fn params(&mut self) -> &mut Params;
}

/// A network with the optimiser's state.
pub(crate) struct Learner<N> {
    pub network: N,
    /// How many steps are done.
    pub step: usize,
    /// The running mean and mean square of each parameter's gradient. Empty for frozen ones.
    moments: Vec<[Vec<f32>; 2]>,
    teams: Teams,
}

impl<N: Network> Learner<N> {
    pub fn new(mut network: N) -> Self {
        let size = |role, [rows, columns]: [usize; 2]| if role == Role::Frozen { 0 } else { rows * columns };
        let sizes = network.params().list.iter().map(|param| size(param.role, param.tensor.dims()));
        Self {
            moments: sizes.map(|size| [vec![0.0; size], vec![0.0; size]]).collect(),
            network,
            step: 0,
            teams: Teams::new(MAX_PARTS),
        }
    }

    /// How many parts a batch is best cut into.
    pub fn parts(&self) -> usize {
        self.teams.len()
    }

    /// Takes one step down the mean of the losses that `objective` computes for the parts of a batch.
    /// Each part gets threads of its own, which scales better than sharing every operation.
    pub(super) fn descend<P: Sync, T: Send>(
        &mut self,
        parts: &[P],
        rate: f32,
        objective: impl Fn(&N, &Params, &P) -> (Tensor<1>, T) + Sync,
    ) -> Result<Vec<T>> {
        if parts.is_empty() {
            self.step += 1;
            return Ok(Vec::new());
        }
        let (params, network) = (self.network.params().clone(), &self.network);
        let differentiate = |part: &P| {
            let mut tracked = Params { is_coarse: true, ..params.clone() };
            for param in tracked.list.iter_mut().filter(|param| param.role != Role::Frozen) {
                param.tensor = param.tensor.clone().autodiff().require_grad();
            }
            let (loss, figures) = objective(network, &tracked, part);
            let mut tape = (loss / parts.len() as f32).backward();
            let trained = tracked.list.into_iter().map(|param| (param.role != Role::Frozen).then_some(param.tensor));
            (trained.map(|tensor| Some(values(tensor?.grad_remove(&mut tape)?))).collect::<Vec<_>>(), figures)
        };
        let (gradients, figures): (Vec<_>, Vec<_>) = self.teams.run(parts, differentiate).into_iter().unzip();
        // With no other owner left, the weights are updated in place.
        drop(params);
        let gradients = gradients.into_iter().reduce(add).unwrap_or_default();

        let squares: Vec<f32> =
            gradients.par_iter().flatten().map(|gradient| vectorised!(dot(gradient, gradient))).collect();
        let norm = squares.iter().sum::<f32>().sqrt();
        if !norm.is_finite() {
            return Err(Error::Failed(format!("training diverged at step {}: lower the learning rate", self.step + 1)));
        }
        self.step += 1;
        let (step, clip) = (self.step as i32, (MAX_GRADIENT_NORM / norm).min(1.0));
        let has_pretrained = self.network.params().list.iter().any(|param| param.role == Role::Pretrained);
        let new_factor = if has_pretrained { NEW_RATE_FACTOR } else { 1.0 };
        let work = (&mut self.network.params().list, &mut self.moments, gradients).into_par_iter();
        work.for_each(|(param, moments, gradient)| {
            let Some(gradient) = gradient else { return };
            let [rows, columns] = param.tensor.dims();
            let rate = if param.role == Role::New { rate * new_factor } else { rate };
            let update = Update { rate, decay: if rows > 1 { WEIGHT_DECAY } else { 0.0 }, clip, step };
            let mut weights = values(std::mem::replace(&mut param.tensor, matrix(vec![0.0], 1)));
            update.apply(&mut weights, &gradient, moments);
            param.tensor = matrix(weights, columns);
        });
        Ok(figures)
    }

    pub fn save_checkpoint(&mut self, path: &Path) -> Result<()> {
        let mut state = Params::default();
        state.add("step".into(), Role::Frozen, matrix(vec![self.step as f32], 1));
        for (param, moments) in self.network.params().list.iter().zip(&self.moments) {
            if param.role != Role::Frozen {
                state.list.push(param.clone());
                state.add(format!("{}.moments", param.name), param.role, matrix(moments.concat(), moments[0].len()));
            }
        }
        state.save(path)
    }

    /// Changes nothing unless the whole checkpoint fits.
    pub fn load_checkpoint(&mut self, path: &Path) -> Result<()> {
        let mut file = Weights::read(path)?;
        let step = file.take("step", &[1, 1])?[0] as usize;
        let (mut params, mut all_moments) = (self.network.params().clone(), self.moments.clone());
        for (param, moments) in
            params.list.iter_mut().zip(&mut all_moments).filter(|(param, _)| param.role != Role::Frozen)
        {
            let [rows, columns] = param.tensor.dims();
            param.tensor = matrix(file.take(&param.name, &[rows, columns])?, columns);
            let mut means = file.take(&format!("{}.moments", param.name), &[2, rows * columns])?;
            let squares = means.split_off(rows * columns);
            *moments = [means, squares];
        }
        (*self.network.params(), self.moments, self.step) = (params, all_moments, step);
        Ok(())
    }
}

type Gradients = Vec<Option<Vec<f32>>>;

fn add(mut sums: Gradients, more: Gradients) -> Gradients {
    sums.par_iter_mut().zip(more).for_each(|(sum, more)| match (sum.as_mut(), more) {
        (Some(sum), Some(more)) => sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more),
        (None, more) => *sum = more,
        (_, None) => {}
    });
    sums
}

/// AdamW in one pass over the weights. Burn's optimiser makes over a dozen, each into a new tensor.
struct Update {
    rate: f32,
    decay: f32,
    clip: f32,
    step: i32,
}

impl Update {
    fn apply(&self, weights: &mut [f32], gradient: &[f32], [means, squares]: &mut [Vec<f32>; 2]) {
        // Moments that decay for long would become subnormal, and those are very slow.
        const FLOOR: f32 = 1e-30;
        let (clip, kept) = (self.clip, 1.0 - self.rate * self.decay);
        let (rate, square_scale) = (self.rate / (1.0 - BETA_1.powi(self.step)), 1.0 / (1.0 - BETA_2.powi(self.step)));
        vectorised!(
            for (((weight, gradient), mean), square) in weights.iter_mut().zip(gradient).zip(means).zip(squares) {
                let gradient = gradient * clip;
                *mean = BETA_1 * *mean + (1.0 - BETA_1) * gradient + FLOOR;
                *square = BETA_2 * *square + (1.0 - BETA_2) * gradient * gradient + FLOOR;
                *weight = *weight * kept - rate * *mean / ((*square * square_scale).sqrt() + EPSILON);
            }
        );
    }
}

#[cfg(test)]
mod tests {
    use burn::optim::{AdamWConfig, Optimizer};

    use super::*;

    #[test]
    fn the_update_equals_burns_adamw() {
        let reference = AdamWConfig::new().with_epsilon(EPSILON).with_weight_decay(WEIGHT_DECAY).build();
        let (mut weights, mut moments) = (vec![1.0, -2.0, 0.5], [vec![0.0; 3], vec![0.0; 3]]);
        let (mut expected, mut state) = (matrix(weights.clone(), 3), None);
        for (step, gradient) in (1..).zip([[0.1, 0.3, 0.0], [-0.4, 0.2, 0.001], [0.2, 0.2, -0.7]]) {
            Update { rate: 0.1, decay: WEIGHT_DECAY, clip: 1.0, step }.apply(&mut weights, &gradient, &mut moments);
            (expected, state) = reference.step(0.1, expected, matrix(gradient.to_vec(), 3), state);
        }
        assert!(weights.iter().zip(values(expected)).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5));
    }
}
