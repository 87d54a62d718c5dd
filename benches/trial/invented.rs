//! Networks with random weights, and batches of random pieces, so that a trial needs no download.

use std::path::Path;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::error::Result;
use crate::nn::bert::BertConfig;
use crate::nn::encoder::EncoderConfig;
use crate::nn::params::WeightSource;
use crate::nn::pretrained::Pooling;
use crate::nn::{
    Devices, Encoder, JointBatch, LinkExample, Objective, Packed, Passage, SpanBatch, StudentBatch, StudentNetwork,
    SyngenBatch,
};

pub(super) const TYPES: usize = 3;
pub(super) const CONCEPTS: usize = 256;
/// Every run of up to this many pieces in a sentence is a span.
pub(super) const SPAN_PIECES: usize = 2;
const VOCABULARY: usize = 4096;
const WORDS: [&str; 13] =
    ["", "the", "patients", "had", "Colitis", "and", "gout", ",", "after", "β2", "NaCl", "40", "pneumoconiosis"];

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Size {
    /// For a software device
    Tiny,
    /// Like all-MiniLM-L6-v2
    Mini,
    /// Like PubMedBERT
    Base,
}

pub(super) fn encoder(size: Size, pooling: Pooling, devices: &Devices) -> Result<Encoder> {
    let (num_hidden_layers, hidden_size, num_attention_heads) = match size {
        Size::Tiny => (2, 48, 3),
        Size::Mini => (6, 384, 12),
        Size::Base => (12, 768, 12),
    };
    let bert = BertConfig {
        vocab_size: VOCABULARY,
        hidden_size,
        num_hidden_layers,
        num_attention_heads,
        intermediate_size: 4 * hidden_size,
        max_position_embeddings: 128,
        layer_norm_eps: 1e-12,
    };
    let (config, mut source) =
        (EncoderConfig { bert, lowercase: true, pooling, origin: None }, WeightSource::random(1));
    let vocabulary =
        ["[UNK]", "[CLS]", "[SEP]", "col", "##itis"].iter().chain(&WORDS[1..]).map(|piece| format!("{piece}\n"));
    let mut encoder = Encoder::new(Path::new(""), config, vocabulary.collect(), &mut source, devices)?;
    // Embedding tables, biases and norms would all be 0, so they get random values. The layers' matrices are scaled
    // down, or the layers would make all pieces' vectors alike.
    for param in &mut encoder.params_mut().list {
        let (shape, mean) = (param.tensor.dims(), f32::from(param.name.ends_with("norm.weight")));
        let is_product = shape[0] > 1 && param.name.ends_with(".weight");
        param.tensor = if is_product { param.tensor.clone() * 0.6 } else { source.take("", shape, 0.05)? + mean };
    }
    Ok(encoder)
}

pub(super) struct Text(ChaCha8Rng);

impl Text {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn sequence(&mut self, most: usize) -> Vec<u32> {
        let length = self.0.random_range(3..=most / 2) + self.0.random_range(0..=most / 2);
        (0..length).map(|_| self.0.random_range(0..VOCABULARY as u32)).collect()
    }

    /// Returns a random sequence of 7 pieces on average, the length of a name or a span.
    pub fn span(&mut self) -> Vec<u32> {
        self.sequence(11)
    }

    /// Returns a random sequence of 36 pieces on average, the length of a sentence.
    pub fn sentence(&mut self) -> Vec<u32> {
        self.sequence(70)
    }

    /// Each pair of names comes with eight negatives, as in the paper.
    pub fn syngen(&mut self, pairs: usize, width: usize) -> SyngenBatch {
        let mut sequences = Packed::default();
        (0..10 * pairs).for_each(|_| sequences.push(&self.span()));
        SyngenBatch {
            targets: (0..sequences.len() * TYPES)
                .map(|cell| f32::from(cell % TYPES == 0 && cell < 2 * pairs * TYPES))
                .collect(),
            sequences,
            triplets: (0..pairs).map(|pair| [2 * pair, 2 * pair + 1, 2 * pairs + pair]).collect(),
            noise: (0..2 * pairs * width).map(|_| self.0.random_range(-0.3..0.3)).collect(),
            objective: Objective { alpha: 0.1, beta: 1.0, margin: 1.0 },
        }
    }

    pub fn joint(&mut self, sentences: usize) -> JointBatch {
        let mut sequences = Packed::default();
        (0..sentences).for_each(|_| sequences.push(&self.sentence()));
        let input = with_spans(sequences);
        let mentions = (0..input.spans.len()).step_by(40);
        let links = mentions.map(|span| LinkExample { span, priors: vec![0.0; CONCEPTS + 8], target: span % CONCEPTS });
        let targets: Vec<_> = (0..input.spans.len() * TYPES).map(|cell| f32::from(cell % (40 * TYPES) == 0)).collect();
        JointBatch { links: links.collect(), known: vec![1.0; targets.len()], targets, input }
    }

    pub fn passage(&mut self, words: usize) -> Passage<'static> {
        let spans = (0..words).flat_map(|start| [1, 3, 9].map(|length| start..start + length));
        Passage {
            words: (0..words).map(|at| (WORDS[self.0.random_range(0..WORDS.len())], at % 7 == 0)).collect(),
            spans: spans.filter(|span| span.end <= words).collect(),
        }
    }

    /// Makes a batch with a rule that can be learnt: a span is a mention if it is a single long word.
    pub fn student(&mut self, sentences: usize, network: &StudentNetwork) -> StudentBatch {
        let passage = self.passage(25 * sentences);
        let is_mention = passage.spans.iter().map(|span| span.len() == 1 && passage.words[span.start].0.len() > 6);
        network.batch(&passage, is_mention.flat_map(|is| [f32::from(is); TYPES]).collect(), sentences)
    }
}

pub(super) fn with_spans(sequences: Packed) -> SpanBatch {
    let spans = sequences.sequences.iter().flat_map(|sequence| {
        let of_length = |length| (sequence.start..=sequence.end - length).map(move |at| (at..at + length, length));
        (1..=SPAN_PIECES).flat_map(of_length)
    });
    SpanBatch { spans: spans.collect(), shapes: (0..sequences.piece_count()).map(|at| at % 5).collect(), sequences }
}
