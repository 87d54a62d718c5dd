//! Teaches the distilled model: the joint model's probabilities for every span of many sentences are its targets.

use std::path::Path;

use foldhash::HashMap;
use rand::seq::SliceRandom;

use super::example::{Mark, MarkKind};
use super::fit::TrainingLoop;
use super::names::Names;
use super::random::rng;
use super::{Example, Summary, TrainSettings};
use crate::annotate::{AnnotateSettings, Annotator, Candidate, Lists, SpanLattice, distilled};
use crate::corpus::Document;
use crate::error::Result;
use crate::lexicon::Lexicon;
use crate::model::Model;
use crate::nn::{Encoder, Passage, Student, StudentBatch, StudentNetwork};
use crate::text::Tokens;

/// A lower probability counts as 0.
const FLOOR: f32 = 0.02;
const EPOCHS: usize = 6;
/// Unless `epochs` is set, a small corpus gets more epochs, to reach this many steps. Each epoch swaps in other names.
const LEAST_STEPS: usize = 600;

/// Has the teacher label `count` of the sentences. Sentences with words that have not been seen yet come first, because
/// the student can only guess about a word that its examples lack.
pub(crate) fn label(sentences: &[Example], count: usize, teacher: &Model) -> Result<Vec<Example>> {
    let mut counts: HashMap<u64, usize> = HashMap::default();
    let mut times_seen = |text: &str| {
        let tokens = Tokens::new(text);
        let words = (0..tokens.len()).filter(|&at| tokens.get(at).contains(char::is_alphabetic));
        words.map(|at| *counts.entry(tokens.keys()[at].hash).and_modify(|count| *count += 1).or_insert(1)).min()
    };
    let mut ranked: Vec<_> =
        sentences.iter().filter_map(|example| Some((times_seen(&example.text)?, &example.text))).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let documents: Vec<_> = ranked.iter().take(count).map(|(_, text)| Document::new(String::new(), 1, text)).collect();
    let settings = AnnotateSettings { threshold: FLOOR, ..AnnotateSettings::default() };
    let proposals = Annotator::new(teacher, &settings, &Lists::default())?.propose_all(&documents, "teach");
    let example = |(document, proposals): (Document, Vec<Candidate>)| {
        let tokens = document.tokens();
        let mark = |c: Candidate| Mark {
            span: tokens.bytes(c.span),
            entity_type: c.entity_type,
            kind: MarkKind::Soft(c.score),
        };
        let mut marks: Vec<_> = proposals.into_iter().map(mark).collect();
        marks.sort_by_key(|mark| mark.span);
        Example { text: document.text, marks }
    };
    Ok(documents.into_iter().zip(proposals).map(example).collect())
}

/// Trains the distilled model. It takes its tokenizer and its table of word pieces from `encoder`.
pub(crate) fn train(
    encoder: &Encoder,
    lexicon: &Lexicon,
    examples: &[Example],
    train: &TrainSettings,
    checkpoint: &Path,
) -> Result<(Student, Summary)> {
    let settings = &train.distilled;
    let epochs =
        settings.epochs.unwrap_or(EPOCHS.max((LEAST_STEPS * settings.batch_sentences).div_ceil(examples.len().max(1))));
    let mut order = Vec::new();
    for epoch in 0..epochs {
        let start = order.len();
        order.extend(examples);
        order[start..].shuffle(&mut rng(train.seed, "student order", epoch));
    }
    let steps: Vec<_> = order.chunks(settings.batch_sentences).collect();
    let terms = [("distillation", 1.0)];
    let training =
        TrainingLoop { label: "distilled", steps: steps.len(), peak_rate: settings.learning_rate, terms, checkpoint };
    let (names, type_count) = (Names::new(&lexicon.dictionary)?, lexicon.entity_types().len());
    let mut network = StudentNetwork::new(encoder, type_count, train.seed)?;
    let summary = training.fit(&mut network, train, |network, step, parts| {
        let mut rng = rng(train.seed, "student swaps", step);
        let swap = |example: &&Example| example.with_swaps(settings.swap_share, &names, &mut rng);
        let sentences: Vec<_> = steps[step].iter().map(swap).collect();
        let start = |part: usize| (part * sentences.len()).div_ceil(parts);
        (0..parts).filter_map(|part| batch(&sentences[start(part)..start(part + 1)], network)).collect()
    })?;
    Ok((network.compile(), summary))
}

/// `None` if the examples have no span.
fn batch(examples: &[Example], network: &StudentNetwork) -> Option<StudentBatch> {
    let (mut passage, mut targets) = (Passage::default(), Vec::new());
    for example in examples {
        let tokens = Tokens::new(&example.text);
        // The empty word that ends one sentence also starts the next.
        passage.words.pop();
        let spans: Vec<_> = SpanLattice::new(&tokens, AnnotateSettings::default().max_words).spans().collect();
        distilled::extend(&mut passage, &tokens, 0..tokens.len(), &spans);
        for span in spans {
            let first = targets.len();
            targets.resize(first + network.type_count, 0.0);
            example.marks_at(tokens.bytes(span)).for_each(|mark| targets[first + mark.entity_type] = mark.target());
        }
    }
    (!targets.is_empty()).then(|| network.batch(&passage, targets, examples.len()))
}
