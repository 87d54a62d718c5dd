//! A BERT with its tokenizer and pooling: short texts in, vectors out.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::tensor::Tensor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bert::{Bert, BertConfig};
use super::params::{Params, Source, Weights, indices, matrix, values};
use super::{Packed, Tokenizer, pretrained};
use crate::error::{AtPath, Error, Result};
use crate::fetch::hub;
use crate::parallel;
use crate::progress::Bar;
use crate::store::{FileHashes, Fingerprint, atomic};

/// Names and spans are cut to this many pieces, as in the SynGen authors' experiments.
const SPAN_PIECES: usize = 25;
const TEXTS_PER_TASK: usize = 512;

/// A model's name on the Hugging Face hub, or a folder that holds one.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String", extend("format" = "path-or-hub-name"))]
pub(crate) enum EncoderSource {
    Hub(String),
    Folder(PathBuf),
}

impl From<String> for EncoderSource {
    fn from(text: String) -> Self {
        if hub::is_name(&text) { Self::Hub(text) } else { Self::Folder(text.into()) }
    }
}

impl EncoderSource {
    /// A hub model is known by its name, so that a new revision never causes retraining.
    pub fn fingerprint(&self, hashes: &FileHashes) -> Result<Fingerprint> {
        match self {
            Self::Hub(name) => Ok(Fingerprint::of(name)),
            Self::Folder(folder) if !folder.is_dir() => Err(Error::file(folder, "there is no such encoder folder")),
            Self::Folder(folder) => {
                let files = pretrained::FILES.map(|name| folder.join(name));
                let contents = files.iter().filter(|file| file.exists()).map(|file| hashes.of(file));
                Ok(Fingerprint::of(&contents.collect::<Result<Vec<_>>>()?))
            }
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Pooling {
    Cls,
    Mean,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct EncoderConfig {
    pub bert: BertConfig,
    pub lowercase: bool,
    pub pooling: Pooling,
}

/// Cloning shares the weights.
#[derive(Clone)]
pub(crate) struct Encoder {
    pub(super) config: EncoderConfig,
    pub(super) bert: Bert,
    pub(super) tokenizer: Arc<Tokenizer>,
    /// The encoder's weights, followed by those of whatever is built on it.
    pub(super) params: Params,
}

impl Encoder {
    pub fn pretrained(source: &EncoderSource) -> Result<Self> {
        let folder = match source {
            EncoderSource::Hub(name) => hub::snapshot(name)?,
            EncoderSource::Folder(folder) => folder.clone(),
        };
        let vocabulary = read_vocabulary(&folder)?;
        let config = pretrained::config(&folder, &vocabulary)?;
        check(&config.bert).at(&folder.join("config.json"))?;
        let mut source = Source::File(pretrained::weights(&folder, &config.bert)?);
        Self::new(&folder, config, vocabulary, &mut source)
    }

    /// Opens what [`Self::save`] wrote. The source that is returned holds the other weights.
    pub(super) fn load(folder: &Path) -> Result<(Self, Source)> {
        let path = folder.join("encoder.json");
        let config: EncoderConfig = atomic::read_json(&path)?;
        check(&config.bert).at(&path)?;
        let mut source = Source::File(Weights::read(&folder.join("weights.safetensors"))?);
        Ok((Self::new(folder, config, read_vocabulary(folder)?, &mut source)?, source))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        atomic::write_json(&folder.join("encoder.json"), &self.config)?;
        atomic::write(&folder.join("vocab.txt"), self.tokenizer.vocabulary.as_bytes())?;
        self.params.save(&folder.join("weights.safetensors"))
    }

    fn new(folder: &Path, config: EncoderConfig, vocabulary: String, source: &mut Source) -> Result<Self> {
        let tokenizer =
            Tokenizer::new(vocabulary, config.lowercase, config.bert.vocab_size).at(&folder.join("vocab.txt"))?;
        let mut params = Params::default();
        let bert = Bert::new(&mut params, source, &config.bert)?;
        Ok(Self { config, bert, tokenizer: Arc::new(tokenizer), params })
    }

    /// Trades the third digit of its results for speed, on processors that allow it. That suits a teacher.
    pub fn coarsen(&mut self) {
        self.params.is_coarse = true;
    }

    pub fn width(&self) -> usize {
        self.config.bert.hidden_size
    }

    /// The pieces of a name or a span.
    pub fn encode(&self, text: &str) -> Vec<u32> {
        let pieces = self.word_pieces(text);
        self.sequence(&pieces[..pieces.len().min(SPAN_PIECES.min(self.max_pieces()) - 2)])
    }

    /// At least one.
    pub fn word_pieces(&self, word: &str) -> Vec<u32> {
        self.tokenizer.pieces(word)
    }

    /// Adds the two pieces that stand around every input.
    pub fn sequence(&self, pieces: &[u32]) -> Vec<u32> {
        self.tokenizer.sequence(pieces)
    }

    /// The longest sequence that it can read.
    pub fn max_pieces(&self) -> usize {
        self.config.bert.max_position_embeddings
    }

    /// The fine-tuned encoder of a saved model, without what is built on it.
    pub fn of_model(folder: &Path) -> Result<Self> {
        Self::load(folder).map(|(encoder, _)| encoder)
    }

    /// One vector of [`Self::width`] for each text, of length 1 if `normalize` is set. It uses all cores.
    pub fn embed_texts(&self, texts: &[&str], normalize: bool, bar: &Bar) -> Vec<f32> {
        let tasks: Vec<_> = texts.chunks(TEXTS_PER_TASK).collect();
        let embed_task = |texts: &&[&str]| {
            let batches = Packed::batches(texts.iter().map(|text| self.encode(text)), Packed::BUDGET);
            let vectors: Vec<f32> = batches.flat_map(|batch| self.embed(&batch)).collect();
            bar.advance(texts.len() as u64);
            vectors
        };
        let mut vectors = parallel::map(&tasks, embed_task).concat();
        for vector in vectors.chunks_mut(self.width()).filter(|_| normalize) {
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|value| *value /= length);
        }
        vectors
    }

    pub(super) fn embed(&self, batch: &Packed) -> Vec<f32> {
        values(self.pooled(&self.params, batch))
    }

    pub(super) fn pooled(&self, params: &Params, batch: &Packed) -> Tensor<2> {
        let pieces = self.bert.forward(params, batch);
        match self.config.pooling {
            Pooling::Cls => pieces.select(0, indices(batch.sequences.iter().map(|sequence| sequence.start))),
            Pooling::Mean => {
                let mut weights = vec![0.0; batch.len() * batch.piece_count()];
                for (row, sequence) in weights.chunks_mut(batch.piece_count()).zip(&batch.sequences) {
                    row[sequence.clone()].fill(1.0 / sequence.len() as f32);
                }
                matrix(weights, batch.piece_count()).matmul(pieces)
            }
        }
    }
}

fn read_vocabulary(folder: &Path) -> Result<String> {
    let path = folder.join("vocab.txt");
    fs::read_to_string(&path).at(&path)
}

fn check(config: &BertConfig) -> Result<(), &'static str> {
    if config.hidden_size == 0 || config.intermediate_size == 0 || config.max_position_embeddings < 8 {
        Err("a size is too small for a BERT")
    } else if !config.hidden_size.is_multiple_of(config.num_attention_heads) {
        Err("hidden_size is not a multiple of num_attention_heads")
    } else {
        Ok(())
    }
}
