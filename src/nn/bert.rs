//! BERT over packed sequences.

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::layout::{LANES, Layout};
use super::params::{Linear, ParamId, Params, Role, WeightSource};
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

impl BertConfig {
    pub fn check(&self) -> Result<(), &'static str> {
        if self.hidden_size == 0 || self.intermediate_size == 0 || self.max_position_embeddings < 8 {
            Err("a size is too small for a BERT")
        } else if !self.hidden_size.is_multiple_of(self.num_attention_heads) {
            Err("hidden_size is not a multiple of num_attention_heads")
        } else {
            Ok(())
        }
    }

    /// About how many numbers one layer computes for a piece, on the path that is made for GPUs.
    pub fn activations(&self) -> usize {
        4 * self.intermediate_size + 16 * self.hidden_size + 4 * self.num_attention_heads * LANES[1]
    }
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
    fn new(
        params: &mut Params,
        source: &mut WeightSource,
        name: &str,
        config: &BertConfig,
        role: Role,
    ) -> Result<Self> {
        let [scale, shift] = ["weight", "bias"].map(|part| {
            let name = format!("{name}.{part}");
            source.take(&name, [1, config.hidden_size], 0.0).map(|tensor| params.add(name, role, tensor))
        });
        Ok(Self { scale: scale?, shift: shift?, epsilon: config.layer_norm_eps })
    }

    fn forward(self, params: &Params, x: Tensor<2>, residual: Tensor<2>) -> Tensor<2> {
        params.device.add_norm(x, residual, [self.scale, self.shift].map(|id| params[id].clone()), self.epsilon)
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
    /// The position embeddings. That of segment 0 is already added to each, since no input has a second segment.
    positions: ParamId,
    norm: Norm,
    layers: Vec<Layer>,
    heads: usize,
}

impl Bert {
    /// The embeddings stay frozen: updating the whole table would double the cost of a training
    /// step, and pieces that training never sees would drift away from the ones that it does.
    pub fn new(params: &mut Params, source: &mut WeightSource, config: &BertConfig) -> Result<Self> {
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

    /// Returns a vector for each piece, in the row that `layout` gives that piece.
    pub fn forward(&self, params: &Params, layout: &Layout) -> Tensor<2> {
        self.transform(params, layout, self.embed(params, layout))
    }

    pub fn embed(&self, params: &Params, layout: &Layout) -> Tensor<2> {
        let words = layout.spread(layout.batch.pieces.iter().map(|&piece| piece as usize));
        let positions = layout.spread(layout.batch.sequences.iter().flat_map(|sequence| 0..sequence.len()));
        let [words, positions] =
            [(self.words, words), (self.positions, positions)].map(|(id, rows)| params[id].clone().select(0, rows));
        self.norm.forward(params, words, positions)
    }

    /// Runs the transformer layers. Even in half precision, the residual sums and their layer norms stay in f32.
    pub fn transform(&self, params: &Params, layout: &Layout, mut x: Tensor<2>) -> Tensor<2> {
        let device = &params.device;
        for layer in &self.layers {
            let attended = layout.attention(layer.qkv.forward(params, device.narrowed(x.clone())), self.heads);
            x = layer.attention_norm.forward(params, layer.mix.forward(params, attended), x);
            let expanded = device.gelu(layer.expand.forward(params, device.narrowed(x.clone())));
            x = layer.output_norm.forward(params, layer.contract.forward(params, expanded), x);
        }
        x
    }
}
