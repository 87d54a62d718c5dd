//! The joint model's inference: a span's score for a concept is its context score plus λ × its
//! dictionary score, and the best concept must beat the Null class.

use super::{Candidate, windows};
use crate::lexicon::Lexicon;
use crate::link::Link;
use crate::model::JointModel;
use crate::nn::SpanBatch;
use crate::text::{Glossary, TokenSpan, Tokens};

/// The dictionary score of the Null class, which stands for "not a mention". A span gains probability if its similarity
/// to a name is above this, and loses some if it is below.
const NULL_SIMILARITY: f32 = 0.7;

pub(super) struct JointScorer<'a> {
    pub joint: &'a JointModel,
    pub lexicon: &'a Lexicon,
    /// The word pieces in one pass. Default: the encoder's.
    pub batch_pieces: Option<usize>,
    pub threshold: f32,
}

impl JointScorer<'_> {
    /// Scores the spans that `spans_of` gives for each text, and returns those that reach the threshold, with their
    /// concepts.
    pub fn candidates(
        &self,
        texts: &[Tokens],
        glossaries: &[Glossary],
        spans_of: impl Fn(&Tokens) -> Vec<TokenSpan>,
    ) -> Vec<Vec<Candidate>> {
        let (encoder, mut candidates) = (&self.joint.network.encoder, vec![Vec::new(); texts.len()]);
        let windows_of = |(text, tokens)| {
            windows(tokens, spans_of(tokens).into_iter(), encoder).into_iter().map(move |window| (text, window))
        };
        let mut windows = texts.iter().enumerate().flat_map(windows_of).peekable();
        let budget = self.batch_pieces.unwrap_or(encoder.batch_pieces());
        while windows.peek().is_some() {
            let (mut batch, mut places) = (SpanBatch::default(), Vec::new());
            while let Some((text, window)) = windows.next_if(|_| batch.sequences.piece_count() < budget) {
                window.add_to(&mut batch);
                places.extend(window.spans().map(|span| (text, span)));
            }
            let expand = |(text, span): (usize, TokenSpan)| glossaries[text].expand(&texts[text], span);
            for (position, entity_type, score, link) in self.score(&batch, |position| expand(places[position])) {
                let (text, span) = places[position];
                candidates[text].push(Candidate { link, ..Candidate::of_network(span, entity_type, score) });
            }
        }
        candidates
    }

    /// The position, type, probability and concept of each span of the batch that reaches the threshold.
    fn score(&self, batch: &SpanBatch, text_of: impl Fn(usize) -> String) -> Vec<(usize, usize, f32, Option<Link>)> {
        let JointModel { network, concepts } = self.joint;
        let probability = |context: f32, similarity: f32| {
            1.0 / (1.0 + (-context - concepts.lambda * (similarity - NULL_SIMILARITY)).exp())
        };
        // Most spans would miss the threshold even with a similarity of 1, so no names are searched for them.
        let scores = network.score(batch, |context| probability(context, 1.0) >= self.threshold);
        let decide = |(&(span, entity_type, context), row_scores): (&(usize, usize, f32), &[f32])| {
            let link = concepts.choose(self.lexicon, &text_of(span), entity_type, row_scores);
            let score = probability(context, link.map_or(0.0, Link::score));
            (score >= self.threshold).then_some((span, entity_type, score, link))
        };
        scores.types.iter().zip(scores.concepts.chunks(network.concept_rows)).filter_map(decide).collect()
    }
}
