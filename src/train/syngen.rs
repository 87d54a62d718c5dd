//! SynGen's training loop.

use std::path::Path;
use std::time::{Duration, Instant};

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use serde::Serialize;

use super::names::Names;
use super::{TrainSettings, rng};
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::model::{Encoder, Learner, Objective, Packed, SpanClassifier, SyngenBatch};
use crate::progress::{self, Bar};

const MAX_HELD_OUT: usize = 500;
const WARM_UP_SHARE: f32 = 0.1;
const CURVE_POINTS: usize = 50;

#[derive(Default, Serialize)]
pub(crate) struct Summary {
    pub steps: usize,
    /// The steps that a checkpoint already held. The other figures leave them out.
    pub resumed_steps: usize,
    pub pieces: usize,
    pub seconds: f64,
    pub validation: Option<Validation>,
    pub curve: Vec<Point>,
}

/// The loss and its three terms, averaged since the previous point.
#[derive(Serialize)]
pub(crate) struct Point {
    step: usize,
    loss: f32,
    classification: f32,
    synonym_distance: f32,
    noise_perturbation: f32,
}

/// Held-out names and negatives, classified at a probability of 0.5.
#[derive(Serialize)]
pub(crate) struct Validation {
    names: usize,
    names_recognised: usize,
    negatives: usize,
    negatives_rejected: usize,
}

/// Goes on from `checkpoint` if that file exists, and writes it from time to time.
pub(crate) fn train(
    encoder: Encoder,
    dictionary: &Dictionary,
    mut negatives: Vec<String>,
    train: &TrainSettings,
    checkpoint: &Path,
) -> Result<(SpanClassifier, Summary)> {
    let settings = &train.syngen;
    let (mut names, mut split) = (Names::new(dictionary), rng(train.seed, "validation", 0));
    let share = |count: usize| ((count as f32 * settings.validation_share) as usize).min(MAX_HELD_OUT);
    let held_names = names.hold_out(share(names.len()), &mut split);
    negatives.shuffle(&mut split);
    let held_negatives = negatives.split_off(negatives.len() - share(negatives.len()));
    let steps = settings.steps.unwrap_or((3 * names.len() / settings.pairs).clamp(60, 600));

    let mut learner = Learner::new(SpanClassifier::new(encoder, dictionary.entity_types.len(), train.seed)?);
    if checkpoint.exists() {
        match learner.load_checkpoint(checkpoint) {
            Ok(()) => progress::note(format_args!("train: resuming at step {} of {steps}", learner.step)),
            Err(error) => progress::warn(format_args!("training starts again: {error}")),
        }
    }
    let mut summary = Summary { steps, resumed_steps: learner.step, ..Summary::default() };
    let objective = Objective { alpha: settings.alpha, beta: settings.beta, margin: settings.margin };
    let bar = Bar::new("train", (steps - learner.step) as u64);
    let (started, mut saved, mut recent) = (Instant::now(), Instant::now(), Vec::new());
    while learner.step < steps {
        let parts = batches(&learner.network, &names, &negatives, train, learner.step, learner.parts());
        recent.extend(learner.learn(&parts, objective, settings.learning_rate * schedule(learner.step, steps))?);
        summary.pieces += parts.iter().map(|part| part.sequences.piece_count()).sum::<usize>();
        if learner.step % steps.div_ceil(CURVE_POINTS) == 0 || learner.step == steps {
            let point = Point::mean(learner.step, &std::mem::take(&mut recent), objective);
            bar.set_message(format!("loss {:.3}", point.loss));
            summary.curve.push(point);
        }
        bar.advance(1);
        if saved.elapsed() >= Duration::from_secs(train.checkpoint_seconds) && learner.step < steps {
            learner.save_checkpoint(checkpoint)?;
            saved = Instant::now();
        }
    }
    summary.seconds = started.elapsed().as_secs_f64();
    summary.validation = (!held_names.is_empty()).then(|| validate(&learner.network, &held_names, &held_negatives));
    Ok((learner.network, summary))
}

/// The share of the peak rate: up in a line, then down in a line.
fn schedule(step: usize, steps: usize) -> f32 {
    let progress = (step as f32 + 0.5) / steps as f32;
    (progress / WARM_UP_SHARE).min((1.0 - progress) / (1.0 - WARM_UP_SHARE))
}

/// One step's examples, in up to `parts` parts.
fn batches(
    network: &SpanClassifier,
    names: &Names,
    negatives: &[String],
    train: &TrainSettings,
    step: usize,
    parts: usize,
) -> Vec<SyngenBatch> {
    let (settings, mut rng) = (&train.syngen, rng(train.seed, "batch", step));
    let used = step * 2 * settings.pairs * settings.negatives_per_name;
    let mut negatives = negatives.iter().cycle().skip(used % negatives.len());
    let part = |index| {
        let mut batch = SyngenBatch::default();
        let name_count = 2 * ((settings.pairs + index) / parts);
        while batch.sequences.len() < name_count {
            let (entity_type, name, synonym) = names.draw(&mut rng);
            let position = batch.sequences.len();
            let synonym = synonym.filter(|_| position + 1 < name_count);
            batch.triplets.extend(synonym.map(|_| [position, position + 1, name_count + position]));
            for name in [name].into_iter().chain(synonym) {
                batch.sequences.push(&network.encoder.encode(name));
                batch.targets.extend(names.targets(entity_type, name));
            }
        }
        for negative in negatives.by_ref().take(name_count * settings.negatives_per_name) {
            batch.sequences.push(&network.encoder.encode(negative));
        }
        batch.targets.resize(batch.sequences.len() * network.type_count, 0.0);
        let noise = (0..name_count * network.encoder.width()).map(|_| rng.sample::<f32, _>(StandardNormal));
        batch.noise = noise.map(|value| settings.noise * value).collect();
        batch
    };
    (0..parts).map(part).filter(|batch| batch.sequences.len() > 0).collect()
}

fn validate(network: &SpanClassifier, names: &[(usize, String)], negatives: &[String]) -> Validation {
    let texts = names.iter().map(|(_, name)| name).chain(negatives);
    let batches = Packed::batches(texts.map(|text| network.encoder.encode(text)), Packed::BUDGET);
    let scores: Vec<f32> = batches.flat_map(|batch| network.probabilities(&batch)).collect();
    let mut scores = scores.chunks(network.type_count);
    Validation {
        names: names.len(),
        names_recognised: names.iter().zip(&mut scores).filter(|((kind, _), scores)| scores[*kind] >= 0.5).count(),
        negatives: negatives.len(),
        negatives_rejected: scores.filter(|scores| scores.iter().all(|&score| score < 0.5)).count(),
    }
}

impl Point {
    fn mean(step: usize, terms: &[[f32; 3]], objective: Objective) -> Self {
        let [classification, synonym_distance, noise_perturbation] =
            [0, 1, 2].map(|term| terms.iter().map(|terms| terms[term]).sum::<f32>() / terms.len() as f32);
        let loss = classification + objective.alpha * synonym_distance + objective.beta * noise_perturbation;
        Self { step, loss, classification, synonym_distance, noise_perturbation }
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} steps", self.steps)?;
        if let [first, .., last] = &self.curve[..] {
            write!(f, ", loss from {:.3} to {:.3}", first.loss, last.loss)?;
        }
        match &self.validation {
            Some(Validation { names, names_recognised, negatives, negatives_rejected }) => write!(
                f,
                "; held out: {names_recognised} of {names} names recognised, {negatives_rejected} of {negatives} negatives rejected"
            ),
            None => Ok(()),
        }
    }
}
