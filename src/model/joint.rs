//! The context scores of Ujiie et al. (2021): one encoder pass for a sentence, and a vector for each of its spans.

use std::ops::Range;
use std::path::Path;

use burn::tensor::Tensor;
use burn::tensor::activation::tanh;

use super::kernels::gelu;
use super::learner::Network;
use super::params::{Linear, ParamId, Params, Role, Source, indices, matrix, values};
use super::{Encoder, Learner, Packed, losses};
use crate::error::Result;
use crate::text::SHAPES;

const SPAN_WIDTH: usize = 192;
/// Spans of more tokens share the last width feature.
const WIDTH_FEATURES: usize = 16;
/// Few spans are mentions. Starting from that saves the steps that would learn it.
const PRIOR_LOGIT: f32 = -4.0;
/// Attention scores lie within this of 0, so their exponentials need no shift.
const ATTENTION_RANGE: f32 = 4.0;
/// A concept's own score lies within this of 0. Training never meets a concept without a row as the
/// right answer, so with no bound the concepts that have one would come to beat even an exact name.
const CONCEPT_RANGE: f32 = 2.0;

/// A span's context score for a concept is the sum of two parts: that of the concept's type over
/// the Null class, and that of the concept itself. Only concepts with a row have the second.
pub(crate) struct JointNetwork {
    pub encoder: Encoder,
    /// Added to the pieces' embeddings.
    shapes: ParamId,
    /// The feed-forward layer over [start, end, pooled, width], applied to each part before they
    /// are gathered: there are fewer pieces than spans.
    parts: [Linear; 3],
    widths: ParamId,
    attention: Linear,
    types: Linear,
    concepts: ParamId,
    pub type_count: usize,
    pub concept_rows: usize,
}

#[derive(Default)]
pub(crate) struct SpanBatch {
    pub sequences: Packed,
    /// Each span's pieces in the batch, and its length in tokens.
    pub spans: Vec<(Range<usize>, usize)>,
    /// For each piece, [`Self::shape`] of its token, or 0 for the two around a sequence.
    pub shapes: Vec<usize>,
}

impl SpanBatch {
    pub fn shape(shape: usize, is_attached: bool) -> usize {
        1 + 2 * shape + usize::from(is_attached)
    }
}

pub(crate) struct ContextScores {
    /// For each span, each type's score over Null.
    pub types: Vec<f32>,
    vectors: Vec<f32>,
}

#[derive(Default)]
pub(crate) struct JointBatch {
    pub input: SpanBatch,
    /// For each span, 1 or 0 for each type.
    pub targets: Vec<f32>,
    /// For each span and type, 0 if the target is not known, and otherwise 1.
    pub known: Vec<f32>,
    pub links: Vec<LinkExample>,
}

/// A mention and the concepts that it may have: those with a row, then any others.
pub(crate) struct LinkExample {
    pub span: usize,
    /// Each concept's weighted dictionary score.
    pub priors: Vec<f32>,
    /// The right concept's position.
    pub target: usize,
}

impl JointNetwork {
    pub fn new(encoder: Encoder, type_count: usize, concept_rows: usize, seed: u64) -> Result<Self> {
        Self::build(encoder, &mut Source::random(seed), type_count, concept_rows)
    }

    pub fn load(folder: &Path, type_count: usize, concept_rows: usize) -> Result<Self> {
        let (encoder, mut source) = Encoder::load(folder)?;
        Self::build(encoder, &mut source, type_count, concept_rows)
    }

    fn build(mut encoder: Encoder, source: &mut Source, type_count: usize, concept_rows: usize) -> Result<Self> {
        let (width, concept_rows) = (encoder.width(), concept_rows.max(1));
        let params = &mut encoder.params;
        let mut linear = |name: &str, shape| Linear::new(params, source, name, shape, Role::New);
        let parts = [
            linear("span.start", [width, SPAN_WIDTH])?,
            linear("span.end", [width, SPAN_WIDTH])?,
            linear("span.pooled", [width, SPAN_WIDTH])?,
        ];
        let (attention, types) = (linear("span.attention", [width, 1])?, linear("types", [SPAN_WIDTH, type_count])?);
        let mut table =
            |name: &str, shape| source.take(name, shape, 0.0).map(|table| params.add(name.into(), Role::New, table));
        let (widths, concepts) =
            (table("span.widths", [WIDTH_FEATURES, SPAN_WIDTH])?, table("concepts", [concept_rows, SPAN_WIDTH])?);
        let shapes = table("shapes", [SpanBatch::shape(SHAPES, false), width])?;
        Ok(Self { encoder, shapes, parts, widths, attention, types, concepts, type_count, concept_rows })
    }

    pub fn score(&self, batch: &SpanBatch) -> ContextScores {
        let vectors = self.vectors(&self.encoder.params, batch);
        ContextScores {
            types: values(self.type_scores(&self.encoder.params, vectors.clone())),
            vectors: values(vectors),
        }
    }

    /// For each of the given spans, the score of each concept that has a row.
    pub fn concept_scores(&self, scores: &ContextScores, spans: &[usize]) -> Vec<f32> {
        if spans.is_empty() {
            return Vec::new();
        }
        let vectors =
            spans.iter().flat_map(|span| &scores.vectors[span * SPAN_WIDTH..][..SPAN_WIDTH]).copied().collect();
        values(self.row_scores(&self.encoder.params, matrix(vectors, SPAN_WIDTH)))
    }

    fn vectors(&self, params: &Params, SpanBatch { sequences, spans, shapes }: &SpanBatch) -> Tensor<2> {
        let (bert, shapes) =
            (&self.encoder.bert, params[self.shapes].clone().select(0, indices(shapes.iter().copied())));
        let pieces = bert.transform(params, sequences, bert.embed(params, sequences) + shapes);
        let [start, end, inner] = self.parts.map(|part| part.forward(params, pieces.clone()));
        let weights = bounded(self.attention.forward(params, pieces), ATTENTION_RANGE).exp();
        let mut inside = vec![0.0; spans.len() * sequences.piece_count()];
        for (row, (pieces, _)) in inside.chunks_mut(sequences.piece_count()).zip(spans) {
            row[pieces.clone()].fill(1.0);
        }
        let inside = matrix(inside, sequences.piece_count());
        let pooled = inside.clone().matmul(inner * weights.clone()) / inside.matmul(weights);
        let start = start.select(0, indices(spans.iter().map(|(pieces, _)| pieces.start)));
        let end = end.select(0, indices(spans.iter().map(|(pieces, _)| pieces.end - 1)));
        let width = params[self.widths]
            .clone()
            .select(0, indices(spans.iter().map(|(_, tokens)| tokens.min(&WIDTH_FEATURES) - 1)));
        gelu(start + end + pooled + width)
    }

    fn row_scores(&self, params: &Params, vectors: Tensor<2>) -> Tensor<2> {
        bounded(vectors.matmul(params[self.concepts].clone().transpose()), CONCEPT_RANGE)
    }

    fn type_scores(&self, params: &Params, vectors: Tensor<2>) -> Tensor<2> {
        self.types.forward(params, vectors) + PRIOR_LOGIT
    }
}

/// Close to the identity near 0, and never further from 0 than `range`.
fn bounded(scores: Tensor<2>, range: f32) -> Tensor<2> {
    tanh(scores / range) * range
}

impl Network for JointNetwork {
    fn params(&mut self) -> &mut Params {
        &mut self.encoder.params
    }
}

impl Learner<JointNetwork> {
    /// Takes one step, and returns each part's loss for recognition and for linking, per sentence.
    pub fn learn(&mut self, parts: &[JointBatch], rate: f32) -> Result<Vec<[f32; 2]>> {
        self.descend(parts, rate, |network, params, batch| {
            let sentences = batch.input.sequences.len() as f32;
            let vectors = network.vectors(params, &batch.input);
            let [targets, known] =
                [&batch.targets, &batch.known].map(|table| matrix(table.clone(), network.type_count));
            let mut loss =
                losses::recognition(network.type_scores(params, vectors.clone()), targets, known) / sentences;
            let mut terms = [values(loss.clone())[0], 0.0];
            if let Some(first) = batch.links.first() {
                let (count, columns) = (batch.links.len(), first.priors.len());
                let mentions = vectors.select(0, indices(batch.links.iter().map(|link| link.span)));
                let with_rows = network.row_scores(params, mentions);
                let others = columns - network.concept_rows;
                let context = Tensor::cat(vec![with_rows, matrix(vec![0.0; count * others], others)], 1);
                let priors = matrix(batch.links.iter().flat_map(|link| &link.priors).copied().collect(), columns);
                let term = losses::linking(context + priors, batch.links.iter().map(|link| link.target)) / sentences;
                terms[1] = values(term.clone())[0];
                loss = loss + term;
            }
            (loss, terms)
        })
    }
}
