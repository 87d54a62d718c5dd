//! The stages that make the model: `dictionary`, `negatives` and `train`.

use std::sync::Arc;

use super::{Context, Plan, Report, Stage, training};
use crate::annotate::Model;
use crate::dictionary::{self, Dictionary, Lexicon};
use crate::error::Result;
use crate::model::Encoder;
use crate::progress::note;
use crate::store::{Fingerprint, atomic};
use crate::train::{few_shot, negatives, sample};

/// Runs the stale stages up to `until`, and returns the plan for what is left.
pub(super) fn model(context: &Context, mut plan: Plan, until: Stage, report: &mut Report) -> Result<Plan> {
    let is_due = |plan: &Plan, stage| stage <= until && plan.stale.contains_key(&stage);
    if is_due(&plan, Stage::Dictionary) {
        report.timed(Stage::Dictionary, |_| read_dictionary(context, &plan))?;
    }
    if is_due(&plan, Stage::Negatives) && plan.needs_sample {
        report.timed(Stage::Negatives, |_| draw_sample(context, &plan))?;
        // A corpus that has only moved gives the same text, and then the model still holds.
        plan = Plan::new(context, until, None, plan.files.prunes)?;
    }
    if let Some((fingerprint, _)) = plan.syngen.as_ref().filter(|_| is_due(&plan, Stage::Negatives)) {
        report.timed(Stage::Negatives, |_| draw_negatives(context, fingerprint))?;
    }
    if is_due(&plan, Stage::Train) {
        report.timed(Stage::Train, |report| training::train(context, &plan, report))?;
        plan.stale.remove(&Stage::Train);
    }
    Ok(plan)
}

fn read_dictionary(Context { pipeline, output, .. }: &Context, plan: &Plan) -> Result<()> {
    if let Some(folder) = &pipeline.model.from {
        return atomic::copy(&folder.join(Model::CONCEPTS), &output.concepts());
    }
    let dictionary = dictionary::read(&pipeline.entities)?;
    let (names, concepts) = (dictionary.name_count(), dictionary.concepts().len());
    note(format_args!("dictionary: {names} names of {concepts} concepts ({})", dictionary.entity_types.join(", ")));
    dictionary.save(&output.concepts(), &plan.dictionary)
}

/// The names that the model gets.
pub(super) fn model_dictionary(Context { pipeline, output, .. }: &Context) -> Result<Dictionary> {
    Ok(few_shot(Dictionary::load(&output.concepts())?, &pipeline.train))
}

/// The same with their indexes, which are built once for all stages.
pub(super) fn lexicon<'a>(context: &'a Context) -> Result<&'a Arc<Lexicon>> {
    match context.lexicon.get() {
        Some(lexicon) => Ok(lexicon),
        None => model_dictionary(context).map(|names| context.lexicon.get_or_init(|| Arc::new(Lexicon::new(names)))),
    }
}

fn draw_sample(Context { pipeline, output, .. }: &Context, plan: &Plan) -> Result<()> {
    let train = &pipeline.train;
    let files = pipeline.training_corpus().files()?;
    // A bad file of the corpus itself makes the run fail later, when it is annotated.
    let texts =
        sample::draw(&files, &pipeline.training_corpus().columns, train.documents, train.seed, train.corpus.is_none())?;
    sample::save(&output.sample(), &texts, plan.card.sample_recipe.as_ref().expect("a method that trains has a recipe"))
}

fn draw_negatives(context: &Context, fingerprint: &Fingerprint) -> Result<()> {
    let Context { pipeline, output, .. } = context;
    let filter = &pipeline.train.negatives.filter;
    let source = filter.encoder.as_ref().unwrap_or(&pipeline.model.encoder);
    let mut encoder = filter.enabled.then(|| Encoder::pretrained(source, context.devices()?)).transpose()?;
    encoder.iter_mut().for_each(Encoder::coarsen);
    let texts = sample::load(&output.sample())?;
    let drawn = negatives::draw(&texts, lexicon(context)?, encoder.as_ref(), &pipeline.train)?;
    let kept = drawn.iter().filter(|negative| negative.kept).count();
    note(format_args!("negatives: kept {kept} of {} spans from {} documents", drawn.len(), texts.len()));
    atomic::write_json(&output.work(training::FILTER_ORIGIN), &encoder.as_ref().and_then(Encoder::origin))?;
    negatives::save(&output.negatives(), &drawn, fingerprint)
}
