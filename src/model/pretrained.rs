//! Reads a BERT folder as Hugging Face lays it out.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::bert::BertConfig;
use super::encoder::{EncoderConfig, Pooling};
use super::params::Weights;
use crate::error::{AtPath, Error, Result};
use crate::store::atomic::read_json;

pub(super) const FILES: [&str; 5] =
    ["config.json", "vocab.txt", "model.safetensors", "tokenizer_config.json", "1_Pooling/config.json"];

pub(super) fn config(folder: &Path, vocabulary: &str) -> Result<EncoderConfig> {
    let path = folder.join("config.json");
    let json: Value = read_json(&path)?;
    for (key, supported) in [("model_type", "bert"), ("hidden_act", "gelu"), ("position_embedding_type", "absolute")] {
        if let Some(found) = json[key].as_str().filter(|&found| found != supported) {
            return Err(Error::file(&path, format_args!("{key} is {found}, but only {supported} is supported")));
        }
    }
    let optional =
        |name| Some(folder.join(name)).filter(|path| path.exists()).map_or(Ok(Value::Null), |path| read_json(&path));
    let has_capitals = || vocabulary.lines().any(|piece| piece.starts_with(|c: char| c.is_ascii_uppercase()));
    let is_mean = optional("1_Pooling/config.json")?["pooling_mode_mean_tokens"] == true;
    Ok(EncoderConfig {
        bert: serde_json::from_value(json).at(&path)?,
        lowercase: optional("tokenizer_config.json")?["do_lower_case"].as_bool().unwrap_or_else(|| !has_capitals()),
        pooling: if is_mean { Pooling::Mean } else { Pooling::Cls },
    })
}

/// The weights under the names and in the shapes that [`super::bert::Bert`] uses.
pub(super) fn weights(folder: &Path, config: &BertConfig) -> Result<Weights> {
    let mut file = Weights::read(&folder.join("model.safetensors"))?;
    let modern = |name: String| name.trim_start_matches("bert.").replace(".gamma", ".weight").replace(".beta", ".bias");
    file.tensors = file.tensors.into_iter().map(|(name, tensor)| (modern(name), tensor)).collect();
    let mut converter = Converter { file, width: config.hidden_size, converted: BTreeMap::new() };
    converter.embeddings(config)?;
    let (width, inner) = (config.hidden_size, config.intermediate_size);
    for index in 0..config.num_hidden_layers {
        let (ours, theirs) = (|part| format!("layer.{index}.{part}"), |part| format!("encoder.layer.{index}.{part}"));
        let qkv = ["attention.self.query", "attention.self.key", "attention.self.value"].map(theirs);
        converter.linear(ours("qkv"), &qkv, [width, width])?;
        converter.linear(ours("mix"), &[theirs("attention.output.dense")], [width, width])?;
        converter.linear(ours("expand"), &[theirs("intermediate.dense")], [width, inner])?;
        converter.linear(ours("contract"), &[theirs("output.dense")], [inner, width])?;
        converter.norm(&ours("attention_norm"), &theirs("attention.output.LayerNorm"))?;
        converter.norm(&ours("output_norm"), &theirs("output.LayerNorm"))?;
    }
    Ok(Weights { path: converter.file.path, tensors: converter.converted })
}

struct Converter {
    file: Weights,
    width: usize,
    converted: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
}

impl Converter {
    fn put(&mut self, name: String, values: Vec<f32>, columns: usize) {
        self.converted.insert(name, (vec![values.len() / columns, columns], values));
    }

    fn embeddings(&mut self, config: &BertConfig) -> Result<()> {
        const SEGMENTS: &str = "embeddings.token_type_embeddings.weight";
        let width = self.width;
        let segment_count = self.file.tensors.get(SEGMENTS).map_or(1, |(_, values)| (values.len() / width).max(1));
        let segments = self.file.take(SEGMENTS, &[segment_count, width])?;
        let words = self.file.take("embeddings.word_embeddings.weight", &[config.vocab_size, width])?;
        let mut positions =
            self.file.take("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?;
        positions.iter_mut().zip(segments[..width].iter().cycle()).for_each(|(position, segment)| *position += segment);
        self.put("words".into(), words, width);
        self.put("positions".into(), positions, width);
        self.norm("norm", "embeddings.LayerNorm")
    }

    fn norm(&mut self, ours: &str, theirs: &str) -> Result<()> {
        for part in ["weight", "bias"] {
            let values = self.file.take(&format!("{theirs}.{part}"), &[self.width])?;
            self.put(format!("{ours}.{part}"), values, self.width);
        }
        Ok(())
    }

    /// Joins layers that share an input, and turns PyTorch's [outputs, inputs] round.
    fn linear(&mut self, ours: String, theirs: &[String], [inputs, outputs]: [usize; 2]) -> Result<()> {
        let (mut weight, mut bias) = (Vec::new(), Vec::new());
        for name in theirs {
            weight.extend(self.file.take(&format!("{name}.weight"), &[outputs, inputs])?);
            bias.extend(self.file.take(&format!("{name}.bias"), &[outputs])?);
        }
        let columns = bias.len();
        let transposed = (0..weight.len()).map(|at| weight[at % columns * inputs + at / columns]).collect();
        self.put(format!("{ours}.weight"), transposed, columns);
        self.put(format!("{ours}.bias"), bias, columns);
        Ok(())
    }
}
