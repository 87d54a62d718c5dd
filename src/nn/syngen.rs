//! SynGen's network: an encoder and a small head that classify a span on its own.

use std::path::Path;

use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;

use super::device::unpadded;
use super::learner::Loss;
use super::params::{Linear, Params, Role, WeightSource};
use super::{Devices, Encoder, Network, Packed, losses};
use crate::error::Result;

/// Equation 1 of Fu et al., with one output for each entity type, so that all share the encoder's pass.
pub(crate) struct SpanClassifier {
    pub encoder: Encoder,
    hidden: Linear,
    output: Linear,
    pub type_count: usize,
}

impl SpanClassifier {
    pub fn new(encoder: Encoder, type_count: usize, seed: u64) -> Result<Self> {
        Self::build(encoder, &mut WeightSource::random(seed), type_count)
    }

    pub fn load(folder: &Path, type_count: usize, devices: &Devices) -> Result<Self> {
        let (encoder, mut source) = Encoder::load(folder, devices)?;
        Self::build(encoder, &mut source, type_count)
    }

    fn build(mut encoder: Encoder, source: &mut WeightSource, type_count: usize) -> Result<Self> {
        let width = encoder.width();
        let hidden = Linear::new(encoder.params_mut(), source, "head.hidden", [width, width], Role::New)?;
        let output = Linear::new(encoder.params_mut(), source, "head.output", [width, type_count], Role::New)?;
        Ok(Self { encoder, hidden, output, type_count })
    }

    /// For each sequence, the probability of each type.
    pub fn probabilities(&self, batch: &Packed) -> Vec<f32> {
        self.encoder.run(|params| {
            params.device.read(sigmoid(self.logits(params, self.encoder.pooled(params, batch))), batch.len())
        })
    }

    fn logits(&self, params: &Params, embeddings: Tensor<2>) -> Tensor<2> {
        self.output.forward(params, params.device.gelu(self.hidden.forward(params, embeddings)))
    }
}

#[derive(Default)]
pub(crate) struct SyngenBatch {
    /// The names, then the negatives.
    pub sequences: Packed,
    /// For each sequence, 1 or 0 for each type.
    pub targets: Vec<f32>,
    /// The positions of a name, its synonym and a negative.
    pub triplets: Vec<[usize; 3]>,
    /// For each name, a vector to add to its embedding.
    pub noise: Vec<f32>,
    pub objective: Objective,
}

/// The weights of equation 6, and the margin of equation 4.
#[derive(Clone, Copy, Default)]
pub(crate) struct Objective {
    pub alpha: f32,
    pub beta: f32,
    pub margin: f32,
}

impl Network for SpanClassifier {
    type Batch = SyngenBatch;

    fn params(&self) -> &Params {
        self.encoder.params()
    }

    fn set_params(&mut self, params: Params) {
        *self.encoder.params_mut() = params;
    }

    fn devices(&self) -> &Devices {
        self.encoder.devices()
    }

    fn pieces(batch: &SyngenBatch) -> usize {
        batch.sequences.piece_count()
    }

    fn activations(&self) -> usize {
        self.encoder.activations()
    }

    /// The terms are classification, synonym distance and noise perturbation.
    fn loss(&self, params: &Params, batch: &SyngenBatch) -> Loss {
        let (device, Objective { alpha, beta, margin }) = (&params.device, batch.objective);
        let embeddings = unpadded(self.encoder.pooled(params, &batch.sequences), batch.sequences.len());
        let logits = self.logits(params, embeddings.clone());
        let mut total = losses::classification(logits.clone(), device.matrix(batch.targets.clone(), self.type_count));
        let zero = device.zeros([1, 1]).reshape([1]);
        let mut terms = vec![total.clone(), zero.clone(), zero];
        if alpha > 0.0 && !batch.triplets.is_empty() {
            let rows =
                |part: usize| embeddings.clone().select(0, device.indices(batch.triplets.iter().map(|t| t[part])));
            terms[1] = losses::synonym_distance([0, 1, 2].map(rows), margin);
            total = total + terms[1].clone() * alpha;
        }
        if beta > 0.0 {
            let noise = device.matrix(batch.noise.clone(), self.encoder.width());
            let names = noise.dims()[0];
            let noisy = self.logits(params, embeddings.narrow(0, 0, names) + noise);
            terms[2] = losses::noise_perturbation(logits.narrow(0, 0, names), noisy);
            total = total + terms[2].clone() * beta;
        }
        Loss { total, terms }
    }
}
