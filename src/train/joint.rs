//! Trains the joint model on labelled sentences, whoever labelled them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use rand::seq::SliceRandom;

use super::example::MarkKind;
use super::fit::TrainingLoop;
use super::names::Names;
use super::random::rng;
use super::{Example, Summary, TrainSettings};
use crate::annotate::{SpanLattice, windows};
use crate::dictionary::ConceptId;
use crate::error::Result;
use crate::lexicon::Lexicon;
use crate::link::JointConcepts;
use crate::model::JointModel;
use crate::nn::{Encoder, JointBatch, JointNetwork, LinkExample};
use crate::text::Tokens;

/// At most this many concepts, the commonest in the examples, get a learnt vector. So the network does not grow with
/// the dictionary.
const MAX_CONCEPT_ROWS: usize = 2048;
const MAX_WORDS: usize = 10;
/// Unless `epochs` is set, a small set of sentences gets more epochs, to reach this many steps.
const LEAST_STEPS: usize = 100;
const MOST_EPOCHS: usize = 20;

pub(crate) fn train(
    encoder: Encoder,
    lexicon: &Lexicon,
    examples: &[Example],
    train: &TrainSettings,
    checkpoint: &Path,
) -> Result<(JointModel, Summary)> {
    let settings = &train.joint;
    let has_span =
        |example: &&Example| SpanLattice::new(&Tokens::new(&example.text), MAX_WORDS).spans().next().is_some();
    let examples: Vec<_> = examples.iter().filter(has_span).collect();
    let concepts = JointConcepts::new(settings.lambda, commonest_concepts(&examples));
    let mut order: Vec<&Example> = Vec::new();
    let least = (LEAST_STEPS * settings.batch_sentences).div_ceil(examples.len().max(1));
    for epoch in 0..settings.epochs.unwrap_or(least.min(MOST_EPOCHS)) {
        let start = order.len();
        order.extend(examples.iter().copied());
        order[start..].shuffle(&mut rng(train.seed, "order", epoch));
    }
    let steps: Vec<_> = order.chunks(settings.batch_sentences).collect();
    let terms = [("recognition", 1.0), ("linking", 1.0)];
    let training =
        TrainingLoop { label: "joint", steps: steps.len(), peak_rate: settings.learning_rate, terms, checkpoint };
    let batcher = Batcher { lexicon, concepts: &concepts };
    let names = Names::new(&lexicon.dictionary)?;
    let mut network = JointNetwork::new(encoder, lexicon.entity_types().len(), concepts.rows.len(), train.seed)?;
    let summary = training.fit(&mut network, train, |network, step, parts| {
        let mut rng = rng(train.seed, "swaps", step);
        let mut sentences: Vec<_> =
            steps[step].iter().map(|example| example.with_swaps(settings.swap_share, &names, &mut rng)).collect();
        // Give each sentence, longest first, to the smallest part, so that all parts take about the same time.
        sentences.sort_by_key(|example| Reverse(example.text.len()));
        let mut parts: Vec<_> = (0..parts).map(|_| JointBatch::default()).collect();
        for example in &sentences {
            let part = parts.iter_mut().min_by_key(|part| part.input.sequences.piece_count()).expect("there is a part");
            batcher.add(example, network, part);
        }
        parts.retain(|part| !part.targets.is_empty());
        parts
    })?;
    Ok((JointModel { network, concepts }, summary))
}

fn commonest_concepts(examples: &[&Example]) -> Vec<ConceptId> {
    let mut counts = BTreeMap::new();
    for mark in examples.iter().flat_map(|example| &example.marks) {
        if let MarkKind::Linked(concept, _) = mark.kind {
            *counts.entry(concept).or_insert(0) += 1;
        }
    }
    let mut concepts: Vec<_> = counts.keys().copied().collect();
    concepts.sort_by_key(|concept| Reverse(counts[concept]));
    concepts.truncate(MAX_CONCEPT_ROWS);
    concepts
}

struct Batcher<'a> {
    lexicon: &'a Lexicon,
    concepts: &'a JointConcepts,
}

impl Batcher<'_> {
    fn add(&self, example: &Example, network: &JointNetwork, batch: &mut JointBatch) {
        let tokens = Tokens::new(&example.text);
        for window in windows(&tokens, SpanLattice::new(&tokens, MAX_WORDS).spans(), &network.encoder) {
            let first = batch.input.spans.len();
            window.add_to(&mut batch.input);
            batch.targets.resize(batch.input.spans.len() * network.type_count, 0.0);
            batch.known.resize(batch.targets.len(), 1.0);
            for (position, span) in (first..).zip(window.spans().map(|span| tokens.bytes(span))) {
                for mark in example.marks_at(span) {
                    let cell = position * network.type_count + mark.entity_type;
                    (batch.targets[cell], batch.known[cell]) =
                        (f32::from(mark.is_mention()), f32::from(mark.is_mention()));
                    if let MarkKind::Linked(concept, text) = &mark.kind {
                        batch.links.extend(self.link(position, *concept, text, network.concept_rows));
                    }
                }
            }
        }
    }

    /// Makes the linking example for one mention. Returns `None` if the right concept is not a candidate, because it
    /// has no row and is not among the nearest by name.
    fn link(&self, span: usize, concept: ConceptId, text: &str, rows: usize) -> Option<LinkExample> {
        let entity_type = self.lexicon.dictionary.concept(concept).entity_type();
        let mut priors = vec![0.0; rows + JointConcepts::CANDIDATES];
        let mut target = self.concepts.row_of(concept);
        for (spare, link) in (rows..).zip(self.lexicon.nearest(text, entity_type, JointConcepts::CANDIDATES)) {
            let column = self.concepts.row_of(link.concept).unwrap_or(spare);
            priors[column] = JointConcepts::SHARPNESS * self.concepts.lambda * link.similarity;
            target = if link.concept == concept { Some(column) } else { target };
        }
        Some(LinkExample { span, priors, target: target? })
    }
}
