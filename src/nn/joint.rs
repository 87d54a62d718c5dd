//! The context scores of Ujiie et al. (2021): one encoder pass for a sentence, and a vector for each of its spans.

use std::ops::Range;
use std::path::Path;

use burn::tensor::Tensor;
use burn::tensor::activation::tanh;

use super::device::unpadded;
use super::layout::Layout;
use super::learner::Loss;
use super::params::{Linear, ParamId, Params, Role, WeightSource};
use super::{Devices, Encoder, Network, Packed, losses};
use crate::error::Result;
use crate::text::SHAPES;

const SPAN_WIDTH: usize = 192;
/// Each span length up to this many tokens has a learnt vector. Longer spans share the last one.
const WIDTH_FEATURES: usize = 16;
/// This is added to every type's logit. Few spans are mentions, and starting from a low probability saves the training
/// steps that would learn that.
const PRIOR_LOGIT: f32 = -4.0;
/// Attention scores are bounded to ± this, so their exponentials cannot overflow and no maximum need be subtracted.
const ATTENTION_RANGE: f32 = 4.0;
/// A concept's own score is bounded to ± this. Training only ever favours concepts that have a row, so without a bound
/// they would come to beat even the exact name of a concept that has none.
const CONCEPT_RANGE: f32 = 2.0;
/// Concepts are scored for this many spans at a time.
const LINKED_SPANS: usize = 2048;

/// The joint model's network. A span's context score for a concept is the sum of two parts: the score of the concept's
/// type against the Null class ("not a mention"), and the concept's own score. Only the commonest concepts of the
/// training examples have a row in the table `concepts`, and with it a score of their own.
pub(crate) struct JointNetwork {
    pub encoder: Encoder,
    /// A vector for each token shape, which is added to the embeddings of the token's pieces.
    shapes: ParamId,
    /// The feed-forward layer over [start, end, pooled, width], split into one matrix for each of the first three. They
    /// are applied to the pieces before spans are formed, which is cheaper: there are fewer pieces than spans.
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
    /// For each piece, the [`Self::shape`] of its token, or 0 for `[CLS]` and `[SEP]`.
    pub shapes: Vec<usize>,
}

impl SpanBatch {
    pub fn shape(shape: usize, is_attached: bool) -> usize {
        1 + 2 * shape + usize::from(is_attached)
    }
}

/// The scores of the spans that may be mentions.
pub(crate) struct ContextScores {
    /// A span's position, a type, and that type's score over Null.
    pub types: Vec<(usize, usize, f32)>,
    /// For each of those, the score of each concept that has a row.
    pub concepts: Vec<f32>,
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

/// A mention to learn linking from. Its candidate concepts are all those with a row, followed by others with similar
/// names.
pub(crate) struct LinkExample {
    pub span: usize,
    /// Each concept's weighted dictionary score.
    pub priors: Vec<f32>,
    /// The position of the right concept among the candidates.
    pub target: usize,
}

impl JointNetwork {
    pub fn new(encoder: Encoder, type_count: usize, concept_rows: usize, seed: u64) -> Result<Self> {
        Self::build(encoder, &mut WeightSource::random(seed), type_count, concept_rows)
    }

    pub fn load(folder: &Path, type_count: usize, concept_rows: usize, devices: &Devices) -> Result<Self> {
        let (encoder, mut source) = Encoder::load(folder, devices)?;
        Self::build(encoder, &mut source, type_count, concept_rows)
    }

    fn build(mut encoder: Encoder, source: &mut WeightSource, type_count: usize, concept_rows: usize) -> Result<Self> {
        let (width, concept_rows) = (encoder.width(), concept_rows.max(1));
        let params = encoder.params_mut();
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

    /// Scores a batch, and keeps only the pairs of a span and a type whose score over Null passes `is_hopeful`.
    pub fn score(&self, batch: &SpanBatch, is_hopeful: impl Fn(f32) -> bool + Send) -> ContextScores {
        self.encoder.run(move |params| {
            let (device, vectors) = (&params.device, self.vectors(params, batch));
            let all = device.read(self.type_scores(params, vectors.clone()), batch.spans.len());
            let hopeful = all.into_iter().enumerate().filter(|&(_, score)| is_hopeful(score));
            let types: Vec<_> =
                hopeful.map(|(at, score)| (at / self.type_count, at % self.type_count, score)).collect();
            let of_concepts = |some: &[(usize, usize, f32)]| {
                let vectors = device.rows(vectors.clone(), some.iter().map(|&(span, ..)| span));
                device.read(self.row_scores(params, vectors), some.len())
            };
            ContextScores { concepts: types.chunks(LINKED_SPANS).flat_map(of_concepts).collect(), types }
        })
    }

    /// Returns one vector for each span, followed by the device's rows of padding.
    fn vectors(&self, params: &Params, SpanBatch { sequences, spans, shapes }: &SpanBatch) -> Tensor<2> {
        let (bert, device, layout) = (&self.encoder.bert, &params.device, Layout::new(sequences, &params.device));
        let shapes = params[self.shapes].clone().select(0, layout.spread(shapes.iter().copied()));
        let pieces = bert.transform(params, &layout, bert.embed(params, &layout) + shapes);
        let [start, end, inner] = self.parts.map(|part| part.forward(params, pieces.clone()));
        let weights = bounded(self.attention.forward(params, pieces), ATTENTION_RANGE).exp();
        let sum_inside = layout.sums(spans.iter().map(|(pieces, _)| (pieces.clone(), 1.0)));
        let pooled = sum_inside(inner * weights.clone()) / sum_inside(weights);
        let start = layout.select(start, spans.iter().map(|(pieces, _)| pieces.start));
        let end = layout.select(end, spans.iter().map(|(pieces, _)| pieces.end - 1));
        let widths = spans.iter().map(|(_, tokens)| tokens.min(&WIDTH_FEATURES) - 1);
        device.gelu(start + end + pooled + device.rows(params[self.widths].clone(), widths))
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
    type Batch = JointBatch;

    fn params(&self) -> &Params {
        self.encoder.params()
    }

    fn set_params(&mut self, params: Params) {
        *self.encoder.params_mut() = params;
    }

    fn devices(&self) -> &Devices {
        self.encoder.devices()
    }

    fn pieces(batch: &JointBatch) -> usize {
        batch.input.sequences.piece_count()
    }

    fn activations(&self) -> usize {
        self.encoder.activations()
    }

    /// The terms are recognition and linking, per sentence.
    fn loss(&self, params: &Params, batch: &JointBatch) -> Loss {
        let (device, sentences) = (&params.device, batch.input.sequences.len() as f32);
        let vectors = self.vectors(params, &batch.input);
        let [targets, known] = [&batch.targets, &batch.known].map(|table| {
            let mut table = table.clone();
            table.resize(vectors.dims()[0] * self.type_count, 0.0);
            device.matrix(table, self.type_count)
        });
        let mut total = losses::recognition(self.type_scores(params, vectors.clone()), targets, known) / sentences;
        let mut terms = vec![total.clone(), device.zeros([1, 1]).reshape([1])];
        if let Some(first) = batch.links.first() {
            let (count, columns) = (batch.links.len(), first.priors.len());
            let mentions = device.rows(vectors, batch.links.iter().map(|link| link.span));
            let with_rows = unpadded(self.row_scores(params, mentions), count);
            let context = Tensor::cat(vec![with_rows, device.zeros([count, columns - self.concept_rows])], 1);
            let priors = device.matrix(batch.links.iter().flat_map(|link| &link.priors).copied().collect(), columns);
            let targets = device.indices(batch.links.iter().map(|link| link.target));
            terms[1] = losses::linking(context + priors, targets) / sentences;
            total = total + terms[1].clone();
        }
        Loss { total, terms }
    }
}
