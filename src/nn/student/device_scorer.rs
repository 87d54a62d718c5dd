//! The distilled model as it scores on a device other than the CPU: many passages in one batch.

use burn::tensor::activation::sigmoid;

use super::inputs::Inputs;
use super::tables::WIDTH;
use crate::error::Result;
use crate::nn::device::{Footprint, Replicas};
use crate::nn::{Network, Passage, StudentNetwork};

/// A word starts about three spans, and each gathers about sixteen rows and then weighs them.
const NUMBERS_PER_WORD: usize = 3 * 16 * 2 * WIDTH;

pub(super) struct DeviceScorer {
    network: StudentNetwork,
    replicas: Replicas,
    batch_words: usize,
}

impl DeviceScorer {
    /// `None` for the CPU.
    pub fn new(network: StudentNetwork) -> Result<Option<Self>> {
        let footprint = Footprint { fixed: network.params.size(), per_piece: NUMBERS_PER_WORD };
        let (batch_words, replicas) = (network.devices().batch_pieces(footprint)?, Replicas::new(network.devices()));
        Ok(batch_words.map(|batch_words| Self { network, replicas, batch_words }))
    }

    pub fn score(&self, passages: &[Passage], threshold: f32) -> Vec<Vec<(usize, usize, f32)>> {
        let (network, mut found) = (&self.network, vec![Vec::new(); passages.len()]);
        let blocks_of =
            |at: usize| passages[at].blocks(self.batch_words / 16).map(move |(spans, words)| (at, spans, words));
        let mut blocks = (0..passages.len()).flat_map(blocks_of).peekable();
        while blocks.peek().is_some() {
            let (mut batch, mut word_count) = (Vec::new(), 0);
            while let Some(block) =
                blocks.next_if(|block| word_count == 0 || word_count + block.2.len() <= self.batch_words)
            {
                word_count += block.2.len();
                batch.push(block);
            }
            let parts = batch.iter().map(|(at, spans, words)| (&passages[*at], spans.clone(), words.clone()));
            let inputs = Inputs::new(parts, &network.tokenizer);
            let scores = self.replicas.run(&network.params, |params| {
                params.device.read(sigmoid(network.logits(params, &inputs)), inputs.parts.len())
            });
            let spans = batch.into_iter().flat_map(|(at, spans, _)| spans.map(move |span| (at, span)));
            for ((at, span), scores) in spans.zip(scores.chunks(network.type_count)) {
                let reached = scores.iter().enumerate().filter(|&(_, &score)| score >= threshold);
                found[at].extend(reached.map(|(entity_type, &score)| (span, entity_type, score)));
            }
        }
        found
    }
}
