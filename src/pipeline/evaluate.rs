//! The run that `eval` needs: an up-to-date model over a gold file's documents.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Context, Stage};
use crate::annotate::{Annotator, Mention, Method};
use crate::corpus::Document;
use crate::corpus::pubtator::read_labelled;
use crate::error::{Error, Result};
use crate::eval::{self, Evaluation};
use crate::parallel;
use crate::progress::{self, Bar};

const DOCUMENTS_PER_TASK: usize = 8;

/// Scores the pipeline's method, and the dictionary method beside it. It trains first if it must.
pub(crate) fn evaluate(context: &Context, gold_path: &Path) -> Result<Vec<Evaluation>> {
    let gold = read_labelled(gold_path)?;
    let gold_types: BTreeSet<_> =
        gold.iter().flat_map(|gold| &gold.labels).map(|label| label.entity_type.as_str()).collect();
    let shared_types = |types: &mut dyn Iterator<Item = &String>| {
        let types: Vec<_> = types.cloned().enumerate().collect();
        let (shared, others): (Vec<_>, Vec<_>) =
            types.into_iter().partition(|(_, name)| gold_types.contains(&*name.to_lowercase()));
        if shared.is_empty() {
            let ours: Vec<_> = others.iter().map(|(_, name)| name).collect();
            return Err(Error::file(
                gold_path,
                format_args!("it has no mention of the types {ours:?}; its types are {gold_types:?}"),
            ));
        }
        Ok(shared)
    };
    if context.pipeline.model.from.is_none() {
        shared_types(&mut context.pipeline.entities.keys())?;
    }
    let plan = context.plan(Stage::Train)?;
    if plan.stale.contains_key(&Stage::Train) {
        context.run(Stage::Train)?;
    }
    let model = context.load_model(plan.method)?;
    let types = shared_types(&mut model.dictionary.entity_types.iter())?;
    if types.len() < model.dictionary.entity_types.len() {
        progress::note("types that the gold file does not label are left out");
    }
    let documents: Vec<_> = gold.iter().map(|gold| gold.document.clone()).collect();
    let mut methods = vec![plan.method, Method::Dictionary];
    methods.dedup();
    let mut results = Vec::new();
    for method in methods {
        let predicted = annotate_all(&Annotator::new(&model, method, &context.pipeline.annotate), &documents);
        results
            .extend(types.iter().map(|(index, name)| eval::evaluate(&gold, &predicted, (*index, name), method.name())));
    }
    results.sort_by(|a, b| a.entity_type.cmp(&b.entity_type));
    Ok(results)
}

fn annotate_all(annotator: &Annotator, documents: &[Document]) -> Vec<Vec<Mention>> {
    let bar = Bar::new("annotate", documents.len() as u64);
    let tasks: Vec<_> = documents.chunks(DOCUMENTS_PER_TASK).collect();
    let annotate = |documents: &&[Document]| {
        let mentions = annotator.annotate(documents);
        bar.advance(documents.len() as u64);
        mentions
    };
    parallel::map(&tasks, annotate).concat()
}
