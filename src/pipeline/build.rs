//! The stages that make the model: `dictionary`, `negatives` and `train`.

use super::plan::Plan;
use super::recipe::{Recipe, dictionary_fingerprint};
use super::{Context, renaming, training};
use crate::dictionary::{Dictionary, Relations};
use crate::error::{Error, Result};
use crate::model::{Method, ModelFolder};
use crate::nn::Encoder;
use crate::output::{Output, RunReport, Stage, write_views};
use crate::store::{ChangeWatch, Fingerprint, atomic, table};
use crate::train::{negatives, sample};
use crate::{dictionary, progress};

/// Runs the stale stages up to `until`, and installs the model.
pub(super) fn model(context: &Context, plan: &Plan, until: Stage, report: &mut RunReport) -> Result<()> {
    let is_due = |stage| stage <= until && plan.stale.contains_key(&stage);
    let (output, file) = (&context.output, &context.pipeline.file);
    let is_replacing = is_due(Stage::Train) && plan.model.as_ref().is_none_or(|model| model.path != output.model());
    for other in output.other_model_users(file).iter().filter(|_| is_replacing && !context.is_experiment) {
        progress::warn(format_args!(
            "this run replaces the model that {} uses in {}. Give each pipeline an `output` of its own, \
             or they will annotate over each other",
            other.display(),
            output.root.display()
        ));
    }
    if is_due(Stage::Dictionary) {
        if context.pipeline.is_upgrading() {
            output.check_relations_unused()?;
        }
        report.timed(Stage::Dictionary, |_| read_dictionary(context, plan))?;
    }
    let finished = match (&plan.recipe, &plan.model) {
        (Some(recipe), None) if is_due(Stage::Negatives) || is_due(Stage::Train) => {
            train(context, recipe, until, report)?
        }
        (_, model) => model.clone(),
    };
    let Some(finished) = finished.filter(|_| until >= Stage::Train) else { return Ok(()) };
    // An upgrade takes effect only now. If its training fails or is stopped, the folder goes on as it was.
    if context.pipeline.is_upgrading() && !context.is_experiment {
        write_views(output, true)?;
        context.pipeline.record.save(output)?;
        report.format_version = output.format;
    }
    if plan.recipe.is_some() {
        if finished.path != output.model() {
            output.install_model(&finished)?;
        }
        context.has_trained();
        output.return_users_files()?;
        output.add_model_user(file)?;
    }
    Ok(())
}

/// The finished model, which is not installed yet. `None` if `until` comes before it.
fn train(context: &Context, recipe: &Recipe, until: Stage, report: &mut RunReport) -> Result<Option<ModelFolder>> {
    if until >= Stage::Train {
        check_corrections(context)?;
        let may_reuse =
            context.pipeline.model.networks_from.is_some() || context.models_to_edit(recipe).next().is_some();
        if may_reuse && let Some(model) = report.timed(Stage::Train, |_| renaming::reuse_networks(context, recipe))? {
            return Ok(Some(model));
        }
    }
    let is_learning = recipe.card.method != Method::Dictionary;
    let _announcement = is_learning.then(|| context.output.announce_training()).transpose()?;
    if recipe.needs_sample {
        report.timed(Stage::Negatives, |_| draw_sample(context, recipe))?;
    }
    // Only now is the training text known. A corpus that has merely moved gives the same, and the model still holds.
    let Plan { recipe: drawn, model, .. } = context.plan(Stage::Train)?;
    let Some(drawn) = drawn.filter(|_| model.is_none()) else { return Ok(model) };
    if drawn.dictionary != recipe.dictionary {
        return Err(dictionary_changed());
    }
    if let Some((fingerprint, _)) = drawn.syngen.as_ref().filter(|_| drawn.lacks_negatives(&context.output)) {
        report.timed(Stage::Negatives, |_| draw_negatives(context, fingerprint))?;
    }
    (until >= Stage::Train)
        .then(|| report.timed(Stage::Train, |report| training::train(context, &drawn, report)))
        .transpose()
}

/// A wrong row should not show only after half an hour of training. Gold labels bring ids of their own.
fn check_corrections(context: &Context) -> Result<()> {
    let lists = context.pipeline.lists()?;
    if lists.corrections.is_empty() || !context.pipeline.train.gold.is_empty() {
        return Ok(());
    }
    lists.rules(context.lexicon()?).map(drop)
}

/// The pipeline's dictionaries, and a borrowed model's for the types that have none.
fn with_borrowed_types(own: Dictionary, borrowed: &ModelFolder) -> Result<Dictionary> {
    let others = borrowed.verify_essentials().and_then(|()| Dictionary::load(&borrowed.concepts()))?;
    match own.entity_types.iter().find(|name| others.entity_type(name).is_none()) {
        Some(name) => Err(Error::Usage(format!(
            "`entities.{name}` is not one of the types of the model in `model.from`: {}",
            others.entity_types.join(", ")
        ))),
        None => Ok(own.with_types_of(&others)),
    }
}

fn read_dictionary(context: &Context, plan: &Plan) -> Result<()> {
    let Context { pipeline, output, .. } = context;
    let Some(recipe) = &plan.recipe else {
        let borrowed = plan.model.as_ref().expect("without a recipe the model is borrowed");
        borrowed.verify_essentials()?;
        if output.format > 1 {
            Relations::save_from_model(&borrowed.path, &output.root, &plan.concepts)?;
        }
        return atomic::copy(&borrowed.concepts(), &output.concepts());
    };
    let files =
        pipeline.dictionaries().map(|source| dictionary::files(source, output.format)).collect::<Result<Vec<_>>>()?;
    let watch = ChangeWatch::start(files.concat());
    let (mut dictionary, mut relations) = dictionary::read(&pipeline.entities)?;
    if let Some(borrowed) = context.borrowed_networks()? {
        dictionary = with_borrowed_types(dictionary, &borrowed)?;
        relations.add_other_types(&borrowed.path)?;
    }
    // Names that a slow copy had not delivered yet would be missing for good.
    watch.check()?;
    if dictionary_fingerprint(context)? != recipe.dictionary {
        return Err(dictionary_changed());
    }
    let (names, concepts) = (dictionary.name_count(), dictionary.concepts().len());
    progress::note(format_args!(
        "dictionary: {names} names of {concepts} concepts ({})",
        dictionary.entity_types.join(", ")
    ));
    if output.format > 1 {
        relations.save(&output.root, &dictionary, &plan.concepts)?;
    }
    dictionary.save(&output.concepts(), &plan.concepts, pipeline.record.format_version)
}

fn dictionary_changed() -> Error {
    Error::Failed("a dictionary changed after the run had begun: run again once it is complete".into())
}

fn draw_sample(context: &Context, recipe: &Recipe) -> Result<()> {
    let Context { pipeline, output, sibling, .. } = context;
    let drawing = recipe.card.sample_recipe.as_ref().expect("a method that needs a sample says how to draw it");
    // With the same text, an experiment differs from the pipeline's own model only in its settings.
    if sample::fingerprint(&sibling.sample(), drawing).is_some() {
        return atomic::copy(&sibling.sample(), &output.sample());
    }
    let (corpus, train) = (pipeline.training_corpus(), &pipeline.train);
    // A bad file of the corpus itself makes the run fail later, when it is annotated.
    let bad_files = if train.corpus.is_some() { sample::BadFiles::Fail } else { sample::BadFiles::Warn };
    let texts = sample::draw(&corpus.files()?, &corpus.columns, train.documents, train.seed, bad_files)?;
    sample::save(&output.sample(), &texts, drawing)
}

fn draw_negatives(context: &Context, fingerprint: &Fingerprint) -> Result<()> {
    let Context { pipeline, output, sibling, .. } = context;
    let origin = |output: &Output| output.work(training::FILTER_ENCODER);
    if table::fingerprint(&sibling.negatives(), "negatives").as_ref() == Some(fingerprint) && origin(sibling).exists() {
        return atomic::copy(&origin(sibling), &origin(output))
            .and_then(|()| atomic::copy(&sibling.negatives(), &output.negatives()));
    }
    let filter = &pipeline.train.negatives.filter;
    let source = filter.encoder.as_ref().unwrap_or(&pipeline.model.encoder);
    let mut encoder = filter.enabled.then(|| Encoder::pretrained(source, context.devices()?)).transpose()?;
    encoder.iter_mut().for_each(Encoder::allow_bfloat16);
    let texts = sample::load(&output.sample())?;
    let drawn = negatives::draw(&texts, context.lexicon()?, encoder.as_ref(), &pipeline.train)?;
    let kept = drawn.iter().filter(|negative| negative.kept).count();
    progress::note(format_args!("negatives: kept {kept} of {} spans from {} documents", drawn.len(), texts.len()));
    atomic::write_json(&origin(output), &encoder.as_ref().and_then(Encoder::origin))?;
    negatives::save(&output.negatives(), &drawn, fingerprint)
}
