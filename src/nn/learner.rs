//! Steps of training with gradient clipping, and checkpoints.

use std::path::Path;

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::Devices;
use super::adamw::Update;
use super::device::{Device, Footprint};
use super::kernels::simd::{dot, vectorised};
use super::params::{Param, Params, Role};
use super::tensors::{matrix, values};
use super::weights::Weights;
use crate::error::{Error, Result};
use crate::parallel::CorePools;

const WEIGHT_DECAY: f32 = 0.01;
/// The most parts that a step is split into on the CPU. Each part has its own copy of the gradients, and small parts
/// make slow matrix products.
const MAX_PARTS: usize = 4;
const MAX_GRADIENT_NORM: f32 = 1.0;
/// How much faster than pretrained weights new ones learn.
const NEW_RATE_FACTOR: f32 = 10.0;
/// How many copies of a trained weight are in memory at once: the weight, its two moments, the sum of gradients, the
/// gradient being added, and the weight's next value.
const COPIES: usize = 6;

/// A network that can be trained.
pub(crate) trait Network: Sync {
    /// A part of a step's examples.
    type Batch: Send + Sync;

    fn params(&self) -> &Params;
    fn set_params(&mut self, params: Params);
    fn devices(&self) -> &Devices;
    fn pieces(batch: &Self::Batch) -> usize;
    /// How many numbers the backward pass needs to keep for each piece.
    fn activations(&self) -> usize;
    fn loss(&self, params: &Params, batch: &Self::Batch) -> Loss;
}

pub(crate) struct Loss {
    pub(super) total: Tensor<1>,
    /// The terms of the loss, before each is multiplied by its weight in `total`.
    pub(super) terms: Vec<Tensor<1>>,
}

/// How a step's examples are cut into parts.
#[derive(Clone, Copy)]
pub(crate) struct StepSplit {
    /// The fewest parts. On the CPU they run in parallel, so there is one for each pool of cores.
    least_parts: usize,
    /// The most pieces that a part may have, to fit a device's memory. There the parts run in turn, and their gradients
    /// are summed.
    most_pieces: usize,
}

impl StepSplit {
    pub fn is_by_memory(self) -> bool {
        self.most_pieces < usize::MAX
    }

    /// Calls `cut` with a growing number of parts until every part fits, or no finer split is possible, and returns
    /// those parts.
    pub fn apply<N: Network>(self, cut: impl Fn(usize) -> Vec<N::Batch>) -> Vec<N::Batch> {
        let mut count = self.least_parts;
        loop {
            let parts = cut(count);
            let (total, largest) = parts.iter().map(N::pieces).fold((0, 0), |all, one| (all.0 + one, one.max(all.1)));
            if largest <= self.most_pieces || parts.len() < count {
                return parts;
            }
            count = total.div_ceil(self.most_pieces).max(count + 1);
        }
    }
}

/// A network's weights as they learn, on the first of its devices, with the optimiser's state.
pub(crate) struct Learner<'a, N> {
    network: &'a N,
    params: Params,
    /// How many steps are done.
    pub step: usize,
    pub split: StepSplit,
    /// The running mean and mean square of each parameter's gradient. `None` for frozen ones.
    moments: Vec<Option<[Tensor<2>; 2]>>,
    /// The loss terms of each part, and the gradient norm of each step, since they were last read. They stay on the
    /// device until then.
    terms: Vec<Tensor<2>>,
    norms: Vec<Tensor<1>>,
    pools: CorePools,
}

type Gradients = Vec<Option<Tensor<2>>>;

impl<'a, N: Network> Learner<'a, N> {
    pub fn new(network: &'a N) -> Result<Self> {
        let copies = |param: &Param| if param.role == Role::Frozen { 1 } else { COPIES };
        let fixed = network.params().list.iter().map(|param| copies(param) * param.len()).sum();
        let pools = CorePools::new(MAX_PARTS);
        let split = match network.devices().batch_pieces(Footprint { fixed, per_piece: network.activations() })? {
            Some(most_pieces) => StepSplit { least_parts: 1, most_pieces },
            None => StepSplit { least_parts: pools.len(), most_pieces: usize::MAX },
        };
        let (params, moments) = network.devices().run_on_first(|device| {
            let params = Params { allows_bfloat16: true, ..network.params().on(&device.in_full_precision()) };
            let zeros = |param: &Param| [(); 2].map(|()| device.zeros(param.tensor.dims()));
            let moments = params.list.iter().map(|param| (param.role != Role::Frozen).then(|| zeros(param))).collect();
            (params, moments)
        });
        Ok(Self { network, params, step: 0, split, moments, terms: Vec::new(), norms: Vec::new(), pools })
    }

    /// Takes one optimiser step on the mean of the parts' losses. It does not wait for a device's results.
    pub fn learn(&mut self, parts: &[N::Batch], rate: f32) {
        self.step += 1;
        if parts.is_empty() {
            return;
        }
        let (network, step) = (self.network, self.step as i32);
        let has_pretrained = self.params.list.iter().any(|param| param.role == Role::Pretrained);
        let update = move |param: &Param| Update {
            rate: if param.role == Role::New && has_pretrained { rate * NEW_RATE_FACTOR } else { rate },
            decay: if param.tensor.dims()[0] > 1 { WEIGHT_DECAY } else { 0.0 },
            step,
        };
        network.devices().run_on_first(|device| match device.is_portable {
            true => self.descend_in_turn(parts, update),
            false => self.descend_side_by_side(parts, update),
        });
    }

    /// Runs one of a step's `count` parts forward and backward. Returns its gradients, and its loss terms as a row.
    fn differentiate(&self, part: &N::Batch, count: usize) -> (Gradients, Tensor<2>) {
        let mut tracked = self.params.clone();
        for param in tracked.list.iter_mut().filter(|param| param.role != Role::Frozen) {
            param.tensor = param.tensor.clone().autodiff().require_grad();
        }
        let Loss { total, terms } = self.network.loss(&tracked, part);
        let terms = Tensor::cat(terms.into_iter().map(Tensor::without_autodiff).collect(), 0);
        let mut tape = (total / count as f32).backward();
        let trained = tracked.list.into_iter().map(|param| (param.role != Role::Frozen).then_some(param.tensor));
        (trained.map(|tensor| tensor?.grad_remove(&mut tape)).collect(), terms.unsqueeze())
    }

    /// Each part gets threads of its own, which scales better than sharing every operation.
    fn descend_side_by_side(&mut self, parts: &[N::Batch], update: impl Fn(&Param) -> Update + Sync) {
        let differentiate = |part: &N::Batch| {
            let (gradients, terms) = self.differentiate(part, parts.len());
            (gradients.into_iter().map(|gradient| gradient.map(values)).collect::<Vec<_>>(), terms)
        };
        let (gradients, terms): (Vec<_>, Vec<_>) = self.pools.run(parts, differentiate).into_iter().unzip();
        let add = |mut sum: Vec<f32>, more: Vec<f32>| {
            sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            sum
        };
        let add_all = |sums: Vec<_>, more| (sums, more).into_par_iter().map(|pair| sum_of(pair, add)).collect();
        let gradients = gradients.into_iter().reduce(add_all).unwrap_or_default();
        let squares: Vec<f32> =
            gradients.par_iter().flatten().map(|gradient| vectorised!(dot(gradient, gradient))).collect();
        let norm = squares.iter().sum::<f32>().sqrt();
        (&mut self.params.list, &mut self.moments, gradients).into_par_iter().for_each(|(param, moments, gradient)| {
            let Some(gradient) = gradient else { return };
            let (update, columns) = (update(param), param.tensor.dims()[1]);
            // With no other owner, a tensor gives up its values without a copy.
            let mut state = take_state(param, moments).map(values);
            update.in_place(&mut state, &gradient, (MAX_GRADIENT_NORM / norm).min(1.0));
            put_state(param, moments, state.map(|values| matrix(values, columns)));
        });
        self.terms.extend(terms);
        self.norms.push(matrix(vec![norm], 1).reshape([1]));
    }

    fn descend_in_turn(&mut self, parts: &[N::Batch], update: impl Fn(&Param) -> Update) {
        let mut sums: Gradients = vec![None; self.params.list.len()];
        for part in parts {
            let (gradients, terms) = self.differentiate(part, parts.len());
            sums = sums.into_iter().zip(gradients).map(|pair| sum_of(pair, |sum, more| sum + more)).collect();
            self.terms.push(terms);
        }
        let squares = sums.iter().flatten().map(|gradient| gradient.clone().square().sum());
        let norm = squares.reduce(|sum, more| sum + more).expect("a loss depends on some weight").sqrt();
        let clip = (norm.clone() / MAX_GRADIENT_NORM).clamp_min(1.0).recip().reshape([1, 1]);
        for ((param, moments), gradient) in self.params.list.iter_mut().zip(&mut self.moments).zip(sums) {
            let Some(gradient) = gradient else { continue };
            let state = update(param).of_tensors(take_state(param, moments), gradient * clip.clone());
            put_state(param, moments, state);
        }
        self.norms.push(norm);
    }

    /// Waits for the steps since the last call, and returns the loss terms of all their parts, one part after another.
    /// Fails if training has diverged.
    pub fn read_terms(&mut self) -> Result<Vec<f32>> {
        let (terms, norms) = (std::mem::take(&mut self.terms), std::mem::take(&mut self.norms));
        if norms.is_empty() {
            return Ok(Vec::new());
        }
        let read = |_: &Device| (values(Tensor::cat(terms, 0)), values(Tensor::cat(norms, 0)));
        let (terms, norms) = self.network.devices().run_on_first(read);
        match norms.iter().all(|norm| norm.is_finite()) {
            true => Ok(terms),
            false => Err(Error::Failed(format!("training diverged by step {}: lower the learning rate", self.step))),
        }
    }

    /// The weights, on the CPU, for [`Network::set_params`].
    pub fn finish(self) -> Params {
        let Self { network, params, moments, .. } = self;
        network.devices().run_on_first(move |device| {
            let learnt = Params { allows_bfloat16: network.params().allows_bfloat16, ..params.on(&Device::default()) };
            drop((params, moments));
            device.release_memory();
            learnt
        })
    }

    pub fn save_checkpoint(&self, path: &Path) -> Result<()> {
        self.network.devices().run_on_first(|_| {
            let mut state = Params::default();
            state.add("step".into(), Role::Frozen, matrix(vec![self.step as f32], 1));
            for (param, moments) in self.params.list.iter().zip(&self.moments) {
                if let Some(moments) = moments {
                    state.list.push(param.clone());
                    let moments = matrix(moments.clone().map(values).concat(), param.len());
                    state.add(format!("{}.moments", param.name), param.role, moments);
                }
            }
            state.save(path)
        })
    }

    /// Restores the weights, the moments and the step. If any part of the checkpoint does not fit, nothing is changed.
    pub fn load_checkpoint(&mut self, path: &Path) -> Result<()> {
        let mut file = Weights::read(path)?;
        let step = file.take("step", &[1, 1])?[0] as usize;
        let read = |param: &Param| {
            let weights = file.take(&param.name, &param.tensor.dims())?;
            let mut means = file.take(&format!("{}.moments", param.name), &[2, param.len()])?;
            let squares = means.split_off(param.len());
            Ok([weights, means, squares])
        };
        let states = self.params.list.iter().filter(|param| param.role != Role::Frozen).map(read);
        let states = states.collect::<Result<Vec<_>>>()?;
        self.network.devices().run_on_first(|device| {
            let trained = self.params.list.iter_mut().zip(&mut self.moments).filter(|(_, moments)| moments.is_some());
            for ((param, moments), state) in trained.zip(states) {
                let columns = param.tensor.dims()[1];
                put_state(param, moments, state.map(|values| device.matrix(values, columns)));
            }
        });
        self.step = step;
        Ok(())
    }
}

/// A parameter that a part did not use has no gradient from it.
fn sum_of<T>(gradients: (Option<T>, Option<T>), add: impl Fn(T, T) -> T) -> Option<T> {
    match gradients {
        (Some(sum), Some(more)) => Some(add(sum, more)),
        (sum, more) => sum.or(more),
    }
}

fn take_state(param: &mut Param, moments: &mut Option<[Tensor<2>; 2]>) -> [Tensor<2>; 3] {
    let [means, squares] = moments.take().expect("a parameter with a gradient has moments");
    [std::mem::replace(&mut param.tensor, matrix(vec![0.0], 1)), means, squares]
}

fn put_state(param: &mut Param, moments: &mut Option<[Tensor<2>; 2]>, [weights, means, squares]: [Tensor<2>; 3]) {
    (param.tensor, *moments) = (weights, Some([means, squares]));
}
