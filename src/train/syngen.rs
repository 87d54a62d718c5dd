//! Trains SynGen on names and negatives.

use std::path::Path;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use super::fit::{TrainingLoop, Validation};
use super::names::Names;
use super::random::rng;
use super::{Summary, TrainSettings};
use crate::error::Result;
use crate::lexicon::Lexicon;
use crate::nn::{Encoder, Objective, Packed, SpanClassifier, SyngenBatch};

const MAX_HELD_OUT: usize = 500;
const NEGATIVES_PER_CLASS_WORD: usize = 500;

pub(crate) fn train(
    encoder: Encoder,
    lexicon: &Lexicon,
    texts: &[String],
    mut negatives: Vec<String>,
    train: &TrainSettings,
    checkpoint: &Path,
) -> Result<(SpanClassifier, Summary)> {
    let settings = &train.syngen;
    let (mut names, mut split) = (Names::new(&lexicon.dictionary)?, rng(train.seed, "validation", 0));
    let share = |count: usize| ((count as f32 * settings.validation_share) as usize).min(MAX_HELD_OUT);
    let held_names = names.hold_out(share(names.len()), &mut split);
    names.attest(texts, lexicon, &held_names, &mut split);
    negatives.shuffle(&mut split);
    let held_negatives = negatives.split_off(negatives.len() - share(negatives.len()));
    // Add class words such as `syndrome` as negatives. The filter drops them, and a model that sees them only at the
    // ends of names would take them for names.
    let copies = negatives.len() / NEGATIVES_PER_CLASS_WORD;
    negatives.extend(names.class_words.all().flat_map(|word| std::iter::repeat_n(word.clone(), copies)));
    negatives.shuffle(&mut split);
    let steps = settings
        .steps
        .or(settings.epochs.map(|epochs| (epochs * names.len()).div_ceil(2 * settings.pairs)))
        .unwrap_or((3 * names.len() / settings.pairs).clamp(60, if settings.is_teacher { 300 } else { 600 }));

    let mut network = SpanClassifier::new(encoder, lexicon.entity_types().len(), train.seed)?;
    let terms = [("classification", 1.0), ("synonym_distance", settings.alpha), ("noise_perturbation", settings.beta)];
    let training = TrainingLoop { label: "syngen", steps, peak_rate: settings.learning_rate, terms, checkpoint };
    let mut summary = training
        .fit(&mut network, train, |network, step, parts| batches(network, &names, &negatives, train, step, parts))?;
    summary.validation = (!held_names.is_empty()).then(|| validate(&network, &held_names, &held_negatives));
    Ok((network, summary))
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
    let objective = Objective { alpha: settings.alpha, beta: settings.beta, margin: settings.margin };
    let part = |index| {
        let mut batch = SyngenBatch { objective, ..SyngenBatch::default() };
        let name_count = 2 * ((settings.pairs + index) / parts);
        while batch.sequences.len() < name_count {
            let (entity_type, name, synonym) = names.draw(settings.attested_share, &mut rng);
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
    let batches = Packed::batches(texts.map(|text| network.encoder.encode(text)), network.encoder.batch_pieces());
    let scores: Vec<f32> = batches.flat_map(|batch| network.probabilities(&batch)).collect();
    let mut scores = scores.chunks(network.type_count);
    Validation {
        names: names.len(),
        names_recognised: names.iter().zip(&mut scores).filter(|((kind, _), scores)| scores[*kind] >= 0.5).count(),
        negatives: negatives.len(),
        negatives_rejected: scores.filter(|scores| scores.iter().all(|&score| score < 0.5)).count(),
    }
}
