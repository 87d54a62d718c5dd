//! Scores a model on a gold file, with the `dictionary` method and any baselines beside it.

use super::measures::Evaluator;
use super::{AltIds, Baseline, Evaluation, Gold, Scorer};
use crate::annotate::{AnnotateSettings, Annotator, Lists};
use crate::error::Result;
use crate::model::Model;
use crate::nn::Encoder;
use crate::progress;

pub(crate) struct EvalRequest<'a> {
    pub gold: &'a Gold,
    pub alt_ids: &'a AltIds,
    pub scorer: Scorer,
    pub baselines: &'a [Baseline],
    /// How many of the commonest misses and false hits to list.
    pub errors: usize,
}

/// `encoder` is called only if a baseline needs the pretrained encoder.
pub(crate) fn compare_methods(
    model: &Model,
    settings: &AnnotateSettings,
    lists: &Lists,
    request: &EvalRequest,
    encoder: &dyn Fn() -> Result<Encoder>,
) -> Result<Vec<Evaluation>> {
    let EvalRequest { gold, alt_ids, scorer, baselines, errors } = *request;
    let types = gold.shared_types(model.lexicon.entity_types())?;
    if types.len() < model.lexicon.entity_types().len() {
        progress::note("types that the gold file does not label are left out");
    }
    let evaluators: Vec<_> =
        types.iter().map(|&entity_type| Evaluator::new(gold, alt_ids, model, entity_type)).collect();
    evaluators.iter().for_each(Evaluator::check_ids);
    let mut models = vec![model.clone(), model.names_only()];
    models.dedup_by_key(|model| model.trained.method());
    let mut results = Vec::new();
    for model in models {
        let (annotator, method) = (Annotator::new(&model, settings, lists)?, model.trained.method());
        let predicted = annotator.annotate_all(&gold.documents, "annotate");
        results.extend(evaluators.iter().map(|evaluator| Evaluation {
            linking_of_gold_spans: evaluator.link_gold_spans(&annotator),
            ..evaluator.evaluate(method.name(), &predicted, scorer, errors)
        }));
    }
    for baseline in baselines {
        let predicted = baseline.annotate(&gold.documents, model, &types, encoder)?;
        results
            .extend(evaluators.iter().map(|evaluator| evaluator.evaluate(baseline.name, &predicted, scorer, errors)));
    }
    results.sort_by(|a, b| a.entity_type.cmp(&b.entity_type));
    Ok(results)
}
