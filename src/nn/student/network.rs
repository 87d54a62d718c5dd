//! The distilled model in burn's terms.

use std::sync::Arc;

use burn::tensor::Tensor;
use burn::tensor::activation::{relu, sigmoid};

use super::inputs::Inputs;
use super::tables::{ATTACHED, LAYERS, LENGTHS, PARTS, PRIOR_LOGIT, Tables, WIDTH};
use super::words;
use crate::error::Result;
use crate::nn::device::{Replicas, unpadded};
use crate::nn::learner::Loss;
use crate::nn::params::{Linear, ParamId, Params, Role, WeightSource};
use crate::nn::tensors::values;
use crate::nn::tokenizer::Tokenizer;
use crate::nn::{Devices, Encoder, Network, Passage, losses};

pub(crate) struct StudentNetwork {
    pub(super) params: Params,
    devices: Devices,
    pub(super) tokenizer: Arc<Tokenizer>,
    /// The encoder's word pieces. They stay frozen, and so mean something even if training never sees them.
    pieces: ParamId,
    /// Maps the pieces' vectors to [`WIDTH`].
    projection: Linear,
    grams: ParamId,
    marks: ParamId,
    layers: Vec<Linear>,
    parts: Linear,
    lengths: ParamId,
    types: Linear,
    pub type_count: usize,
}

pub(crate) struct StudentBatch {
    inputs: Inputs,
    targets: Vec<f32>,
    sentences: usize,
}

impl StudentNetwork {
    pub fn new(teacher: &Encoder, type_count: usize, seed: u64) -> Result<Self> {
        let pieces = teacher.params()[teacher.bert.words].clone();
        let pieces = pieces.clone() - pieces.mean_dim(1);
        let pieces = pieces.clone() / (pieces.square().mean_dim(1) + 1e-12).sqrt();
        Self::with_pieces(pieces, teacher.tokenizer.clone(), type_count, seed, teacher.devices())
    }

    pub(super) fn with_pieces(
        pieces: Tensor<2>,
        tokenizer: Arc<Tokenizer>,
        type_count: usize,
        seed: u64,
        devices: &Devices,
    ) -> Result<Self> {
        let (mut params, mut source, inputs) = (Params::default(), WeightSource::random(seed), pieces.dims()[1]);
        let pieces = params.add("pieces".into(), Role::Frozen, pieces);
        let mut table = |name: &str, rows| {
            source.take(name, [rows, WIDTH], 0.01).map(|table| params.add(name.into(), Role::New, table))
        };
        let (grams, marks) = (table("grams", words::GRAM_ROWS)?, table("marks", ATTACHED + 1)?);
        let lengths = table("lengths", LENGTHS)?;
        let mut linear = |name: &str, shape| Linear::new(&mut params, &mut source, name, shape, Role::New);
        let layers = (0..LAYERS).map(|layer| linear(&format!("layer.{layer}"), [3 * WIDTH, WIDTH]));
        let layers = layers.collect::<Result<_>>()?;
        let (projection, parts) = (linear("projection", [inputs, WIDTH])?, linear("parts", [WIDTH, PARTS * WIDTH])?);
        let types = linear("types", [WIDTH, type_count])?;
        Ok(Self {
            params,
            devices: devices.clone(),
            tokenizer,
            pieces,
            projection,
            grams,
            marks,
            layers,
            parts,
            lengths,
            types,
            type_count,
        })
    }

    /// `targets` has, for each span, the teacher's probability of each type.
    pub fn batch(&self, passage: &Passage, targets: Vec<f32>, sentences: usize) -> StudentBatch {
        StudentBatch { inputs: Inputs::new(passage, &self.tokenizer), targets, sentences }
    }

    /// For each span, the probability of each type. Only the checks of a device and of the compiled form need this.
    pub fn probabilities(&self, passage: &Passage) -> Vec<f32> {
        let inputs = Inputs::new(passage, &self.tokenizer);
        Replicas::new(&self.devices)
            .run(&self.params, |params| params.device.read(sigmoid(self.logits(params, &inputs)), inputs.parts.len()))
    }

    /// Returns a row of the types' logits for each span, followed by the device's rows of padding.
    fn logits(&self, params: &Params, inputs: &Inputs) -> Tensor<2> {
        let device = &params.device;
        let [distinct, words, spans] =
            [&inputs.grams, &inputs.uses, &inputs.parts].map(|bags| device.padded(bags.len()));
        let pieces = self.projection.forward(params, inputs.pieces.sum(params[self.pieces].clone(), distinct, device));
        let vectors = pieces + inputs.grams.sum(params[self.grams].clone(), distinct, device);
        let mut x =
            inputs.uses.sum(vectors, words, device) + inputs.marks.sum(params[self.marks].clone(), words, device);
        for layer in &self.layers {
            let windows = inputs.neighbours.sum(x.clone(), 3 * words, device).reshape([words, 3 * WIDTH]);
            x = x + relu(layer.forward(params, windows));
        }
        let parts = self.parts.forward(params, x).reshape([PARTS * words, WIDTH]);
        let vectors =
            inputs.parts.sum(parts, spans, device) + inputs.lengths.sum(params[self.lengths].clone(), spans, device);
        self.types.forward(params, relu(vectors)) + PRIOR_LOGIT
    }

    /// The trained weights, with the projection applied to the pieces.
    pub(super) fn tables(&self) -> Tables {
        let projection = self.projection;
        let tensor = |id: ParamId| self.params[id].clone();
        let with_bias = |linear: &Linear| [values(tensor(linear.weight)), values(tensor(linear.bias))].concat();
        let mut marks = values(tensor(self.marks));
        let bias = values(tensor(projection.bias));
        marks[..ATTACHED * WIDTH].iter_mut().zip(bias.iter().cycle()).for_each(|(mark, bias)| *mark += bias);
        Tables {
            pieces: values(tensor(self.pieces).matmul(tensor(projection.weight))).into(),
            grams: values(tensor(self.grams)).into(),
            marks: marks.into(),
            layers: self.layers.iter().flat_map(with_bias).collect(),
            parts: with_bias(&self.parts).into(),
            lengths: values(tensor(self.lengths)).into(),
            types: values(tensor(self.types.weight).transpose()).into(),
            type_biases: values(tensor(self.types.bias) + PRIOR_LOGIT).into(),
        }
    }
}

impl Network for StudentNetwork {
    type Batch = StudentBatch;

    fn params(&self) -> &Params {
        &self.params
    }

    fn set_params(&mut self, params: Params) {
        self.params = params;
    }

    fn devices(&self) -> &Devices {
        &self.devices
    }

    fn pieces(batch: &StudentBatch) -> usize {
        batch.inputs.uses.len()
    }

    /// In training, a GPU sums bags by a matrix product. That takes a row as long as the summed table for each word,
    /// and for each of its roughly three spans. Some tables grow with the batch, so this allows for the largest batch.
    fn activations(&self) -> usize {
        6 * words::GRAM_ROWS
    }

    /// The one term is the cross-entropy with the teacher, per sentence.
    fn loss(&self, params: &Params, batch: &StudentBatch) -> Loss {
        let logits = unpadded(self.logits(params, &batch.inputs), batch.inputs.parts.len());
        let targets = params.device.matrix(batch.targets.clone(), self.type_count);
        let total = losses::classification(logits, targets) * (batch.targets.len() as f32 / batch.sentences as f32);
        Loss { terms: vec![total.clone()], total }
    }
}
