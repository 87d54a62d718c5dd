//! The distilled model as burn trains it.

use std::sync::Arc;

use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use foldhash::HashMap;

use super::compiled::{Student, Tables};
use super::{ATTACHED, LAYERS, LENGTHS, PARTS, PRIOR_LOGIT, Passage, WIDTH, words};
use crate::error::Result;
use crate::model::kernels::Bags;
use crate::model::params::{Linear, ParamId, Params, Role, Source, matrix, values};
use crate::model::{Encoder, Learner, Network, Tokenizer, losses};
use crate::text::shape;

pub(crate) struct StudentNetwork {
    pub(super) params: Params,
    tokenizer: Arc<Tokenizer>,
    lowercase: bool,
    /// The encoder's word pieces. They stay frozen, and so mean something even if training never sees them.
    pieces: ParamId,
    projection: Linear,
    grams: ParamId,
    marks: ParamId,
    layers: Vec<Linear>,
    parts: Linear,
    lengths: ParamId,
    types: Linear,
    pub type_count: usize,
}

#[derive(Default)]
pub(crate) struct StudentBatch<'a> {
    pub passage: Passage<'a>,
    /// For each span, the teacher's probability of each type.
    pub targets: Vec<f32>,
    pub sentences: usize,
}

impl StudentNetwork {
    pub fn new(teacher: &Encoder, type_count: usize, seed: u64) -> Result<Self> {
        let pieces = teacher.params[teacher.bert.words].clone();
        let pieces = pieces.clone() - pieces.mean_dim(1);
        let pieces = pieces.clone() / (pieces.square().mean_dim(1) + 1e-12).sqrt();
        Self::with_pieces(pieces, teacher.tokenizer.clone(), teacher.config.lowercase, type_count, seed)
    }

    pub(super) fn with_pieces(
        pieces: Tensor<2>,
        tokenizer: Arc<Tokenizer>,
        lowercase: bool,
        type_count: usize,
        seed: u64,
    ) -> Result<Self> {
        let (mut params, mut source, inputs) = (Params::default(), Source::random(seed), pieces.dims()[1]);
        let pieces = params.add("pieces".into(), Role::Frozen, pieces);
        let mut table = |name: &str, rows| {
            source.take(name, [rows, WIDTH], 0.01).map(|table| params.add(name.into(), Role::New, table))
        };
        let (grams, marks) = (table("grams", words::GRAM_ROWS)?, table("marks", ATTACHED + 1)?);
        let lengths = table("lengths", LENGTHS)?;
        let mut linear = |name: &str, shape| Linear::new(&mut params, &mut source, name, shape, Role::New);
        let layers = (0..LAYERS).map(|layer| linear(&format!("layer.{layer}"), [3 * WIDTH, WIDTH]));
        let layers = layers.collect::<Result<_>>()?;
        let (projection, parts) = (linear("projection", [inputs, WIDTH])?, linear("parts", [WIDTH, PARTS * WIDTH])?);
        let types = linear("types", [WIDTH, type_count])?;
        Ok(Self {
            params,
            tokenizer,
            lowercase,
            pieces,
            projection,
            grams,
            marks,
            layers,
            parts,
            lengths,
            types,
            type_count,
        })
    }

    /// For each span, each type's logit.
    pub(super) fn logits(&self, params: &Params, Passage { words, spans }: &Passage) -> Tensor<2> {
        let (mut rows, mut pieces, mut grams) = (HashMap::default(), Bags::default(), Bags::default());
        let row_of = |&(word, _): &(&str, bool)| {
            let row = *rows.entry(word.to_owned()).or_insert(grams.len());
            if row == grams.len() {
                pieces.push(words::pieces(word, &self.tokenizer));
                grams.push(words::grams(word));
            }
            [(row, 1.0)]
        };
        let uses: Bags = words.iter().map(row_of).collect();
        let marks = words.iter().map(|&(word, is_attached)| [(shape(word), 1.0), (ATTACHED, f32::from(is_attached))]);
        let distinct = self.projection.forward(params, pieces.sum(params[self.pieces].clone()))
            + grams.sum(params[self.grams].clone());
        let mut x = uses.sum(distinct) + Bags::from_iter(marks).sum(params[self.marks].clone());
        let neighbours = (0..words.len()).flat_map(|at| [at.wrapping_sub(1), at, at + 1]);
        let neighbours: Bags = neighbours.map(|at| (at < words.len()).then_some((at, 1.0))).collect();
        for layer in &self.layers {
            let windows = neighbours.sum(x.clone()).reshape([words.len(), 3 * WIDTH]);
            x = x + relu(layer.forward(params, windows));
        }
        let parts = self.parts.forward(params, x).reshape([PARTS * words.len(), WIDTH]);
        let of_span = |span: &std::ops::Range<usize>| {
            let share = 1.0 / span.len() as f32;
            let inside = span.clone().map(move |at| (PARTS * at + 2, share));
            [(PARTS * span.start, 1.0), (PARTS * (span.end - 1) + 1, 1.0)].into_iter().chain(inside)
        };
        let lengths: Bags = spans.iter().map(|span| [(span.len().min(LENGTHS) - 1, 1.0)]).collect();
        let vectors = Bags::from_iter(spans.iter().map(of_span)).sum(parts) + lengths.sum(params[self.lengths].clone());
        self.types.forward(params, relu(vectors)) + PRIOR_LOGIT
    }

    pub fn compile(&self) -> Student {
        let tensor = |id: ParamId| self.params[id].clone();
        let with_bias = |linear: &Linear| [values(tensor(linear.weight)), values(tensor(linear.bias))].concat();
        let mut marks = values(tensor(self.marks));
        let bias = values(tensor(self.projection.bias));
        marks[..ATTACHED * WIDTH].iter_mut().zip(bias.iter().cycle()).for_each(|(mark, bias)| *mark += bias);
        let tables = Tables {
            pieces: values(tensor(self.pieces).matmul(tensor(self.projection.weight))).into(),
            grams: values(tensor(self.grams)).into(),
            marks: marks.into(),
            layers: self.layers.iter().flat_map(with_bias).collect(),
            parts: with_bias(&self.parts).into(),
            lengths: values(tensor(self.lengths)).into(),
            types: values(tensor(self.types.weight).transpose()).into(),
            type_biases: values(tensor(self.types.bias) + PRIOR_LOGIT).into(),
        };
        Student::new(tables, self.tokenizer.clone(), self.lowercase)
    }
}

impl Network for StudentNetwork {
    fn params(&mut self) -> &mut Params {
        &mut self.params
    }
}

impl Learner<StudentNetwork> {
    /// Takes one step, and returns each part's cross-entropy with the teacher, per sentence.
    pub fn learn(&mut self, parts: &[StudentBatch], rate: f32) -> Result<Vec<[f32; 1]>> {
        self.descend(parts, rate, |network, params, batch| {
            let targets = matrix(batch.targets.clone(), network.type_count);
            let cells_per_sentence = batch.targets.len() as f32 / batch.sentences as f32;
            let loss = losses::classification(network.logits(params, &batch.passage), targets) * cells_per_sentence;
            (loss.clone(), [values(loss)[0]])
        })
    }
}
