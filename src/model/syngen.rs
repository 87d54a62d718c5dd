//! SynGen's network: an encoder and a small head that classify a span on its own.

use std::path::Path;

use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;

use super::kernels::gelu;
use super::learner::Network;
use super::params::{Linear, Params, Role, Source, indices, matrix, values};
use super::{Encoder, Learner, Packed, losses};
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
        Self::build(encoder, &mut Source::random(seed), type_count)
    }

    pub fn load(folder: &Path, type_count: usize) -> Result<Self> {
        let (encoder, mut source) = Encoder::load(folder)?;
        Self::build(encoder, &mut source, type_count)
    }

    fn build(mut encoder: Encoder, source: &mut Source, type_count: usize) -> Result<Self> {
        let width = encoder.width();
        let hidden = Linear::new(&mut encoder.params, source, "head.hidden", [width, width], Role::New)?;
        let output = Linear::new(&mut encoder.params, source, "head.output", [width, type_count], Role::New)?;
        Ok(Self { encoder, hidden, output, type_count })
    }

    /// For each sequence, the probability of each type.
    pub fn probabilities(&self, batch: &Packed) -> Vec<f32> {
        let params = &self.encoder.params;
        values(sigmoid(self.logits(params, self.encoder.pooled(params, batch))))
    }

    fn logits(&self, params: &Params, embeddings: Tensor<2>) -> Tensor<2> {
        self.output.forward(params, gelu(self.hidden.forward(params, embeddings)))
    }
}

impl Network for SpanClassifier {
    fn params(&mut self) -> &mut Params {
        &mut self.encoder.params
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
}

/// The weights of equation 6, and the margin of equation 4.
#[derive(Clone, Copy)]
pub(crate) struct Objective {
    pub alpha: f32,
    pub beta: f32,
    pub margin: f32,
}

impl Learner<SpanClassifier> {
    /// Takes one step, and returns each part's three terms of the loss before their weights.
    pub fn learn(&mut self, parts: &[SyngenBatch], objective: Objective, rate: f32) -> Result<Vec<[f32; 3]>> {
        self.descend(parts, rate, |network, params, batch| {
            let embeddings = network.encoder.pooled(params, &batch.sequences);
            let logits = network.logits(params, embeddings.clone());
            let mut loss = losses::classification(logits.clone(), matrix(batch.targets.clone(), network.type_count));
            let mut terms = [values(loss.clone())[0], 0.0, 0.0];
            if objective.alpha > 0.0 && !batch.triplets.is_empty() {
                let rows = |part: usize| embeddings.clone().select(0, indices(batch.triplets.iter().map(|t| t[part])));
                let term = losses::synonym_distance([0, 1, 2].map(rows), objective.margin);
                terms[1] = values(term.clone())[0];
                loss = loss + term * objective.alpha;
            }
            if objective.beta > 0.0 {
                let noise = matrix(batch.noise.clone(), network.encoder.width());
                let names = noise.dims()[0];
                let noisy = network.logits(params, embeddings.narrow(0, 0, names) + noise);
                let term = losses::noise_perturbation(logits.narrow(0, 0, names), noisy);
                terms[2] = values(term.clone())[0];
                loss = loss + term * objective.beta;
            }
            (loss, terms)
        })
    }
}
