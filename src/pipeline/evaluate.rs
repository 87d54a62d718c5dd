//! The run that `eval` needs: an up-to-date model over a gold file's documents.

use super::{Context, Plan, RunRequest, Stage};
use crate::annotate::{Annotator, Method, Model};
use crate::error::{Error, Result};
use crate::eval::{AltIds, Baseline, Evaluation, Gold, Judge, Scorer};
use crate::model::Encoder;
use crate::progress;

pub(crate) struct EvalRequest<'a> {
    pub gold: &'a Gold,
    pub alt_ids: &'a AltIds,
    pub scorer: Scorer,
    pub baselines: &'a [Baseline],
    /// How many of the commonest misses and false hits to list.
    pub errors: usize,
}

/// Scores the pipeline's method, with the dictionary method and the requested baselines beside it.
pub(crate) fn evaluate(context: &Context, request: &EvalRequest) -> Result<Vec<Evaluation>> {
    let EvalRequest { gold, alt_ids, scorer, baselines, errors } = *request;
    if scorer == Scorer::Strict && !gold.has_offsets() {
        return Err(Error::Usage("this gold file has no offsets, so it needs `eval --scorer syngen-paper`".into()));
    }
    let (plan, model) = trained_model(context, gold)?;
    let types = gold.shared_types(model.lexicon.entity_types())?;
    if types.len() < model.lexicon.entity_types().len() {
        progress::note("types that the gold file does not label are left out");
    }
    let judges: Vec<_> = types.iter().map(|&entity_type| Judge::new(gold, alt_ids, &model, entity_type)).collect();
    let mut methods = vec![plan.method, Method::Dictionary];
    methods.dedup();
    let mut results = Vec::new();
    for method in methods {
        let annotator = Annotator::new(&model, method, &context.pipeline.annotate, &plan.lists)?;
        let predicted = annotator.annotate_all(&gold.documents, "annotate");
        results.extend(judges.iter().map(|judge| Evaluation {
            linking_of_gold_spans: judge.link_gold_spans(&annotator),
            ..judge.evaluate(method.name(), &predicted, scorer, errors)
        }));
    }
    let encoder = || Encoder::pretrained(&context.pipeline.model.encoder, context.devices()?);
    for baseline in baselines {
        let predicted = baseline.annotate(&gold.documents, &model, &types, &encoder)?;
        results.extend(judges.iter().map(|judge| judge.evaluate(baseline.name, &predicted, scorer, errors)));
    }
    results.sort_by(|a, b| a.entity_type.cmp(&b.entity_type));
    Ok(results)
}

/// Trains first if it must, but not for a gold file that could not score the result.
pub(super) fn trained_model(context: &Context, gold: &Gold) -> Result<(Plan, Model)> {
    if context.pipeline.model.from.is_none() {
        gold.shared_types(&context.pipeline.entities.keys().cloned().collect::<Vec<_>>())?;
    }
    let mut plan = context.plan(Stage::Train)?;
    if plan.stale.contains_key(&Stage::Train) {
        context.run(&RunRequest::until(Stage::Train))?;
        plan = context.plan(Stage::Train)?;
    }
    context.load_model(plan.method).map(|model| (plan, model))
}
