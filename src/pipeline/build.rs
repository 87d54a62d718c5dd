//! The stages that make the model: `dictionary`, `negatives` and `train`.

use std::path::Path;

use super::{Context, Plan, Report, Stage};
use crate::annotate::{Method, Model};
use crate::config::Pipeline;
use crate::dictionary::{self, Dictionary};
use crate::error::Result;
use crate::model::Encoder;
use crate::progress::note;
use crate::store::{Output, atomic};
use crate::train::{few_shot, negatives, sample, syngen};

/// Runs the stale stages up to `until`, and returns the plan for what is left.
pub(super) fn model(context: &Context, mut plan: Plan, until: Stage, report: &mut Report) -> Result<Plan> {
    let is_due = |plan: &Plan, stage| stage <= until && plan.stale.contains_key(&stage);
    if is_due(&plan, Stage::Dictionary) {
        report.timed(Stage::Dictionary, |_| read_dictionary(context, &plan))?;
    }
    if is_due(&plan, Stage::Negatives) && plan.needs_sample {
        report.timed(Stage::Negatives, |_| draw_sample(context, &plan))?;
        // A corpus that has only moved gives the same text, and then the model still holds.
        plan = context.plan(until)?;
    }
    if is_due(&plan, Stage::Negatives) {
        report.timed(Stage::Negatives, |_| draw_negatives(context, &plan))?;
    }
    if is_due(&plan, Stage::Train) {
        report.timed(Stage::Train, |report| train(context, &plan, report))?;
    }
    Ok(plan)
}

fn read_dictionary(Context { pipeline, output, .. }: &Context, plan: &Plan) -> Result<()> {
    if let Some(folder) = &pipeline.model.from {
        return atomic::copy(&folder.join(Model::CONCEPTS), &output.concepts());
    }
    let dictionary = dictionary::read(&pipeline.entities)?;
    let (names, concepts) = (dictionary.name_count(), dictionary.concepts.len());
    note(format_args!("dictionary: {names} names of {concepts} concepts ({})", dictionary.entity_types.join(", ")));
    dictionary.save(&output.concepts(), &plan.dictionary)
}

/// The names that the model gets.
fn model_dictionary(pipeline: &Pipeline, output: &Output) -> Result<Dictionary> {
    Ok(few_shot(Dictionary::load(&output.concepts())?, &pipeline.train))
}

fn draw_sample(Context { pipeline, output, .. }: &Context, plan: &Plan) -> Result<()> {
    let train = &pipeline.train;
    let files = train.corpus.as_ref().unwrap_or(&pipeline.corpus).files()?;
    // A bad file of the corpus itself makes the run fail later, when it is annotated.
    let texts = sample::draw(&files, train.documents, train.seed, train.corpus.is_none())?;
    sample::save(&output.sample(), &texts, plan.card.sample_recipe.as_ref().expect("a method that trains has a recipe"))
}

fn draw_negatives(Context { pipeline, output, .. }: &Context, plan: &Plan) -> Result<()> {
    let filter = &pipeline.train.negatives.filter;
    let source = filter.encoder.as_ref().unwrap_or(&pipeline.model.encoder);
    let encoder = filter.enabled.then(|| Encoder::pretrained(source)).transpose()?;
    let (texts, dictionary) = (sample::load(&output.sample())?, model_dictionary(pipeline, output)?);
    let drawn = negatives::draw(&texts, &dictionary, encoder.as_ref(), &pipeline.train)?;
    let kept = drawn.iter().filter(|negative| negative.kept).count();
    note(format_args!("negatives: kept {kept} of {} spans from {} documents", drawn.len(), texts.len()));
    negatives::save(&output.negatives(), &drawn, &plan.negatives)
}

fn train(Context { pipeline, output, .. }: &Context, plan: &Plan, report: &mut Report) -> Result<()> {
    let dictionary = model_dictionary(pipeline, output)?;
    let save_concepts = |folder: &Path| dictionary.save(&folder.join(Model::CONCEPTS), &plan.card.fingerprint());
    if plan.method == Method::Dictionary {
        return plan.card.clone().save(&output.model(), save_concepts);
    }
    let checkpoints = output.work("checkpoints");
    let checkpoint = checkpoints.join(format!("{}.safetensors", plan.card.fingerprint().0));
    let encoder = Encoder::pretrained(&pipeline.model.encoder)?;
    let negatives = negatives::load(&output.negatives())?;
    let (classifier, summary) = syngen::train(encoder, &dictionary, negatives, &pipeline.train, &checkpoint)?;
    note(format_args!("train: {summary}"));
    plan.card.clone().save(&output.model(), |folder| {
        save_concepts(folder)?;
        classifier.save(folder)?;
        atomic::write_json(&folder.join("training.json"), &summary)
    })?;
    report.training = Some(summary);
    atomic::remove(&checkpoints)
}
