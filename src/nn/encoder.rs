//! A BERT with its tokenizer and pooling: short texts in, vectors out.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::bert::{Bert, BertConfig};
use super::device::{Footprint, Replicas};
use super::layout::Layout;
use super::params::{Params, WeightSource};
use super::pretrained::{self, Pooling};
use super::tokenizer::Tokenizer;
use super::weights::Weights;
use super::{Devices, EncoderSource, HubModel, Packed, nearest};
use crate::error::{AtPath, Result};
use crate::parallel;
use crate::progress::Bar;
use crate::store::atomic;

/// Names and spans are cut to this many pieces, as in the SynGen authors' experiments.
const SPAN_PIECES: usize = 25;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct EncoderConfig {
    pub bert: BertConfig,
    pub lowercase: bool,
    pub pooling: Pooling,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<HubModel>,
}

/// Cloning shares the weights.
#[derive(Clone)]
pub(crate) struct Encoder {
    pub(super) config: EncoderConfig,
    pub(super) bert: Bert,
    pub(super) tokenizer: Arc<Tokenizer>,
    /// The encoder's weights, followed by those of whatever is built on it.
    params: Params,
    replicas: Replicas,
    batch_pieces: usize,
}

impl Encoder {
    pub fn pretrained(source: &EncoderSource, devices: &Devices) -> Result<Self> {
        Self::first_layers(source, 1.0, devices)
    }

    /// The pretrained encoder with only the first `share` of its layers.
    pub fn first_layers(source: &EncoderSource, share: f32, devices: &Devices) -> Result<Self> {
        let (folder, origin) = source.fetch()?;
        let mut bert = pretrained::sizes(&pretrained::first_of(&folder, &pretrained::CONFIGS)?)?;
        bert.num_hidden_layers = ((bert.num_hidden_layers as f32 * share).round() as usize).max(1);
        let vocabulary = read_vocabulary(&folder)?;
        let lowercase = source.lowercase.map_or_else(|| pretrained::lowercase(&folder, &vocabulary), Ok)?;
        let pooling = source.pooling.map_or_else(|| pretrained::pooling(&folder), Ok)?;
        let mut weights = WeightSource::File(pretrained::weights(&folder, &bert)?);
        Self::new(&folder, EncoderConfig { bert, lowercase, pooling, origin }, vocabulary, &mut weights, devices)
    }

    /// Opens what [`Self::save`] wrote. The returned source holds the file's remaining weights: those of the layers
    /// that are built on the encoder.
    pub(super) fn load(folder: &Path, devices: &Devices) -> Result<(Self, WeightSource)> {
        let path = folder.join("encoder.json");
        let config: EncoderConfig = atomic::read_json(&path)?;
        config.bert.check().at(&path)?;
        let mut source = WeightSource::File(Weights::read(&folder.join("weights.safetensors"))?);
        Ok((Self::new(folder, config, read_vocabulary(folder)?, &mut source, devices)?, source))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        atomic::write_json(&folder.join("encoder.json"), &self.config)?;
        atomic::write(&folder.join(pretrained::VOCABULARY), self.tokenizer.vocabulary.as_bytes())?;
        self.params.save(&folder.join("weights.safetensors"))
    }

    pub(super) fn new(
        folder: &Path,
        config: EncoderConfig,
        vocabulary: String,
        source: &mut WeightSource,
        devices: &Devices,
    ) -> Result<Self> {
        let tokenizer = Tokenizer::new(vocabulary, config.lowercase, config.bert.vocab_size);
        let tokenizer = Arc::new(tokenizer.at(&folder.join(pretrained::VOCABULARY))?);
        let mut params = Params::default();
        let bert = Bert::new(&mut params, source, &config.bert)?;
        let footprint = Footprint { fixed: params.size(), per_piece: config.bert.activations() };
        let batch_pieces = devices.batch_pieces(footprint)?.unwrap_or(Packed::BUDGET);
        Ok(Self { config, bert, tokenizer, params, replicas: Replicas::new(devices), batch_pieces })
    }

    pub(super) fn params(&self) -> &Params {
        &self.params
    }

    /// Gives the weights for changing. The devices' copies are dropped, and made again when they are next needed.
    pub(super) fn params_mut(&mut self) -> &mut Params {
        self.replicas = Replicas::new(&self.replicas.devices);
        &mut self.params
    }

    /// Runs `work` with the weights on a device that is free.
    pub(super) fn run<T: Send>(&self, work: impl FnOnce(&Params) -> T + Send) -> T {
        self.replicas.run(&self.params, work)
    }

    pub fn devices(&self) -> &Devices {
        &self.replicas.devices
    }

    /// The word pieces in a batch to score.
    pub fn batch_pieces(&self) -> usize {
        self.batch_pieces
    }

    pub fn origin(&self) -> Option<&HubModel> {
        self.config.origin.as_ref()
    }

    /// Lets matrix products round to bfloat16 on processors where that is faster. Results then change in about the
    /// third digit, which is acceptable for a teacher model.
    pub fn allow_bfloat16(&mut self) {
        self.params.allows_bfloat16 = true;
    }

    pub fn width(&self) -> usize {
        self.config.bert.hidden_size
    }

    /// Returns the encoder's input for a name or a span: its word pieces, cut to [`SPAN_PIECES`] with `[CLS]` and
    /// `[SEP]`.
    pub fn encode(&self, text: &str) -> Vec<u32> {
        let pieces = self.word_pieces(text);
        self.sequence(&pieces[..pieces.len().min(SPAN_PIECES.min(self.max_pieces()) - 2)])
    }

    /// Splits a word into its word pieces. The result is never empty: a word without any gives `[UNK]`.
    pub fn word_pieces(&self, word: &str) -> Vec<u32> {
        self.tokenizer.pieces(word)
    }

    /// Puts `[CLS]` before the pieces and `[SEP]` after them.
    pub fn sequence(&self, pieces: &[u32]) -> Vec<u32> {
        self.tokenizer.sequence(pieces)
    }

    /// The longest sequence that it can read.
    pub fn max_pieces(&self) -> usize {
        self.config.bert.max_position_embeddings
    }

    /// The fine-tuned encoder of a saved model, without what is built on it.
    pub fn of_model(folder: &Path, devices: &Devices) -> Result<Self> {
        Self::load(folder, devices).map(|(encoder, _)| encoder)
    }

    /// For each text, the position of the name whose embedding is nearest, and the distance to it.
    /// With `normalize`, embeddings have length 1. It uses all cores and devices.
    pub fn nearest(&self, texts: &[&str], names: &[&str], normalize: bool, label: &str) -> Vec<(usize, f32)> {
        let bar = Bar::new(label, (names.len() + texts.len()) as u64);
        let [keys, queries] = [names, texts].map(|texts| self.embed_texts(texts, normalize, &bar));
        nearest::nearest(&queries, &keys, self.width(), self.devices())
    }

    /// Returns [`Self::width`] numbers for each text. It uses all cores and devices.
    pub fn embed_texts(&self, texts: &[&str], normalize: bool, bar: &Bar) -> Vec<f32> {
        // Each parallel task gets enough texts to fill a few batches.
        let tasks: Vec<_> = texts.chunks(self.batch_pieces / 2).collect();
        let embed_task = |texts: &&[&str]| {
            let batches = Packed::batches(texts.iter().map(|text| self.encode(text)), self.batch_pieces);
            let vectors: Vec<f32> = batches.flat_map(|batch| self.embed(&batch)).collect();
            bar.advance(texts.len() as u64);
            vectors
        };
        let mut vectors = Vec::with_capacity(texts.len() * self.width());
        parallel::map_on(self.devices().worker_threads(), &tasks, embed_task)
            .into_iter()
            .for_each(|part| vectors.extend(part));
        for vector in vectors.chunks_mut(self.width()).filter(|_| normalize) {
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|value| *value /= length);
        }
        vectors
    }

    pub(super) fn embed(&self, batch: &Packed) -> Vec<f32> {
        self.run(|params| params.device.read(self.pooled(params, batch), batch.len()))
    }

    /// Returns one embedding for each sequence, followed by the device's rows of padding.
    pub(super) fn pooled(&self, params: &Params, batch: &Packed) -> Tensor<2> {
        let layout = Layout::new(batch, &params.device);
        let (pieces, sequences) = (self.bert.forward(params, &layout), batch.sequences.iter());
        match self.config.pooling {
            Pooling::Cls => layout.select(pieces, sequences.map(|sequence| sequence.start)),
            Pooling::Mean => layout.sums(sequences.map(|all| (all.clone(), 1.0 / all.len() as f32)))(pieces),
        }
    }

    /// Estimates how many numbers the backward pass needs to keep for each piece.
    pub(super) fn activations(&self) -> usize {
        (self.config.bert.num_hidden_layers + 1) * self.config.bert.activations()
    }
}

fn read_vocabulary(folder: &Path) -> Result<String> {
    let path = folder.join(pretrained::VOCABULARY);
    fs::read_to_string(&path).at(&path)
}
