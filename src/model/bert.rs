//! BERT over packed sequences.

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::Packed;
use super::kernels::{add_norm, attention, gelu};
use super::params::{Linear, ParamId, Params, Role, Source, indices};
use crate::error::Result;

/// The sizes in a Hugging Face `config.json`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct BertConfig {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub intermediate_size: usize,
    pub max_position_embeddings: usize,
    #[serde(default = "bert_epsilon")]
    pub layer_norm_eps: f32,
}

fn bert_epsilon() -> f32 {
    1e-12
}

#[derive(Clone, Copy)]
struct Norm {
    scale: ParamId,
    shift: ParamId,
    epsilon: f32,
}

impl Norm {
    fn new(params: &mut Params, source: &mut Source, name: &str, config: &BertConfig, role: Role) -> Result<Self> {
        let [scale, shift] = ["weight", "bias"].map(|part| {
            let name = format!("{name}.{part}");
            source.take(&name, [1, config.hidden_size], 0.0).map(|tensor| params.add(name, role, tensor))
        });
        Ok(Self { scale: scale?, shift: shift?, epsilon: config.layer_norm_eps })
    }

    fn forward(self, params: &Params, x: Tensor<2>, residual: Tensor<2>) -> Tensor<2> {
        add_norm(x, residual, params[self.scale].clone(), params[self.shift].clone(), self.epsilon)
    }
}

#[derive(Clone)]
struct Layer {
    qkv: Linear,
    mix: Linear,
    attention_norm: Norm,
    expand: Linear,
    contract: Linear,
    output_norm: Norm,
}

#[derive(Clone)]
pub(super) struct Bert {
    pub words: ParamId,
    /// With the embedding of segment 0 added.
    positions: ParamId,
    norm: Norm,
    layers: Vec<Layer>,
    heads: usize,
}

impl Bert {
    /// The embeddings stay frozen: updating the whole table would double the cost of a training
    /// step, and pieces that training never sees would drift away from the ones that it does.
    pub fn new(params: &mut Params, source: &mut Source, config: &BertConfig) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let mut table =
            |name: &str, rows| source.take(name, [rows, width], 0.0).map(|t| params.add(name.into(), Role::Frozen, t));
        let (words, positions) =
            (table("words", config.vocab_size)?, table("positions", config.max_position_embeddings)?);
        let norm = Norm::new(params, source, "norm", config, Role::Frozen)?;
        let layer = |index| {
            let (name, role) = (|part| format!("layer.{index}.{part}"), Role::Pretrained);
            Ok(Layer {
                qkv: Linear::new(params, source, &name("qkv"), [width, 3 * width], role)?,
                mix: Linear::new(params, source, &name("mix"), [width, width], role)?,
                attention_norm: Norm::new(params, source, &name("attention_norm"), config, role)?,
                expand: Linear::new(params, source, &name("expand"), [width, inner], role)?,
                contract: Linear::new(params, source, &name("contract"), [inner, width], role)?,
                output_norm: Norm::new(params, source, &name("output_norm"), config, role)?,
            })
        };
        let layers = (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?;
        Ok(Self { words, positions, norm, layers, heads: config.num_attention_heads })
    }

    /// One row for each piece.
    pub fn forward(&self, params: &Params, batch: &Packed) -> Tensor<2> {
        self.transform(params, batch, self.embed(params, batch))
    }

    pub fn embed(&self, params: &Params, batch: &Packed) -> Tensor<2> {
        let words = params[self.words].clone().select(0, indices(batch.pieces.iter().map(|&piece| piece as usize)));
        let positions = indices(batch.sequences.iter().flat_map(|sequence| 0..sequence.len()));
        self.norm.forward(params, words, params[self.positions].clone().select(0, positions))
    }

    pub fn transform(&self, params: &Params, batch: &Packed, mut x: Tensor<2>) -> Tensor<2> {
        for layer in &self.layers {
            let attended = attention(layer.qkv.forward(params, x.clone()), &batch.sequences, self.heads);
            x = layer.attention_norm.forward(params, layer.mix.forward(params, attended), x);
            let expanded = gelu(layer.expand.forward(params, x.clone()));
            x = layer.output_norm.forward(params, layer.contract.forward(params, expanded), x);
        }
        x
    }
}
