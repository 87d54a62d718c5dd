//! Reads a BERT folder as Hugging Face lays it out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::bert::BertConfig;
use super::weights::Weights;
use crate::error::{AtPath, Error, Result};
use crate::progress;
use crate::store::atomic::read_json;

/// How the vectors of a text's pieces become one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Pooling {
    /// The vector of the first piece, `[CLS]`.
    Cls,
    /// The mean of all pieces' vectors.
    Mean,
}

/// `CONFIGS` and `WEIGHTS` list alternative file names. The first one that a model has is read.
pub(super) const CONFIGS: [&str; 2] = ["config.json", "bert_config.json"];
pub(super) const WEIGHTS: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];
pub(super) const VOCABULARY: &str = "vocab.txt";
pub(super) const CASING: &str = "tokenizer_config.json";
pub(super) const POOLING: &str = "1_Pooling/config.json";

const WORDS: &str = "embeddings.word_embeddings.weight";
/// A vocabulary is cased if more than one piece in this many starts with a capital. An uncased one may have a few added
/// pieces that do, while in bert-base-cased over a quarter do.
const PIECES_PER_CAPITAL: usize = 100;

pub(super) fn first_of(folder: &Path, names: &[&str]) -> Result<PathBuf> {
    let found = names.iter().map(|name| folder.join(name)).find(|path| path.exists());
    found.ok_or_else(|| Error::file(folder, format_args!("not an encoder: it has no {}", names.join(" or "))))
}

/// Returns the files in an encoder's folder that this program reads.
pub(super) fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    [&CONFIGS[..], &[VOCABULARY], &WEIGHTS, &[CASING], &[POOLING]]
        .map(|names| first_of(folder, names))
        .into_iter()
        .flatten()
}

/// Reads a `config.json`, and fails unless it is that of a plain BERT.
pub(super) fn sizes(path: &Path) -> Result<BertConfig> {
    let json: Value = read_json(path)?;
    // The oldest files have no `model_type`.
    let class = json["architectures"][0].as_str().filter(|class| !class.starts_with("Bert"));
    if let Some(found) = json["model_type"].as_str().or(class).filter(|&found| found != "bert") {
        return Err(Error::file(path, format_args!("the architecture is {found}, but only BERT is supported")));
    }
    for (key, supported) in [("hidden_act", "gelu"), ("position_embedding_type", "absolute")] {
        if let Some(found) = json[key].as_str().filter(|&found| found != supported) {
            return Err(Error::file(path, format_args!("{key} is {found}, but only {supported} is supported")));
        }
    }
    let config: BertConfig = serde_json::from_value(json).at(path)?;
    config.check().at(path).map(|()| config)
}

fn optional_json(path: &Path) -> Result<Value> {
    if path.exists() { read_json(path) } else { Ok(Value::Null) }
}

pub(super) fn lowercase(folder: &Path, vocabulary: &str) -> Result<bool> {
    let capitals = vocabulary.lines().filter(|piece| piece.starts_with(|c: char| c.is_ascii_uppercase())).count();
    let (is_cased, path) = (capitals * PIECES_PER_CAPITAL > vocabulary.lines().count(), folder.join(CASING));
    let stated = optional_json(&path)?["do_lower_case"].as_bool();
    if stated == Some(is_cased) {
        let (found, remedy) = (if is_cased { "is cased" } else { "has no capitals" }, "set the encoder's `lowercase`");
        progress::warn(format_args!(
            "{}: do_lower_case is {is_cased}, but the vocabulary {found}. If the file is wrong, {remedy}",
            path.display()
        ));
    }
    Ok(stated.unwrap_or(!is_cased))
}

pub(super) fn pooling(folder: &Path) -> Result<Pooling> {
    let path = folder.join(POOLING);
    let json = optional_json(&path)?;
    let flags = json.as_object().into_iter().flatten().filter(|(_, value)| **value == true);
    let modes = flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).chain(json["pooling_mode"].as_str());
    match modes.collect::<Vec<_>>()[..] {
        [] | ["cls" | "cls_token"] => Ok(Pooling::Cls),
        ["mean" | "mean_tokens"] => Ok(Pooling::Mean),
        ref modes => {
            let cause = format!("the pooling is {}: set the encoder's `pooling` to cls or mean", modes.join(" and "));
            Err(Error::file(&path, cause))
        }
    }
}

/// The weights under the names and in the shapes that [`super::bert::Bert`] uses.
pub(super) fn weights(folder: &Path, config: &BertConfig) -> Result<Weights> {
    let mut file = Weights::read(&first_of(folder, &WEIGHTS)?)?;
    // A model that was saved with a head has its encoder under a prefix, such as `bert.`.
    let prefix = file.tensors.keys().find_map(|name| name.strip_suffix(WORDS)).unwrap_or("bert.").to_owned();
    let modern =
        |name: &str| name.strip_prefix(&prefix).unwrap_or(name).replace(".gamma", ".weight").replace(".beta", ".bias");
    file.tensors = file.tensors.into_iter().map(|(name, tensor)| (modern(&name), tensor)).collect();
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
        let words = self.file.take(WORDS, &[config.vocab_size, width])?;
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

    /// Joins linear layers that share an input into one, and transposes PyTorch's [outputs, inputs] weights.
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
