//! Gives trained networks other names: those of an edited dictionary, or the user's own beside `model.from`.

use std::sync::Arc;

use super::Context;
use super::recipe::Recipe;
use crate::error::Result;
use crate::lexicon::{Lexicon, trust};
use crate::model::{Edits, Method, Model, ModelFolder, Trained};
use crate::nn::Devices;
use crate::progress;
use crate::store::arrays::Loading;
use crate::train::{gold, linker, sample};
use crate::versions::Versions;

/// The networks are trained again once more than this share of a type's names has changed since their training.
const MOST_CHANGED: f64 = 0.1;
pub(super) const MAY_BE_KEPT: &str = "the networks are kept unless more than a tenth of a type's names have changed";

impl Context<'_> {
    /// The trained models that differ from the wanted one only in their dictionaries.
    pub(super) fn models_to_edit(&self, recipe: &Recipe) -> impl Iterator<Item = ModelFolder> {
        let record = &self.pipeline.record;
        let may_edit = record.format_version > 1 && recipe.card.method != Method::Dictionary && !self.must_train();
        self.known_models()
            .filter(move |model| may_edit && recipe.differs_only_in_names(&model.card) && !record.outdates(&model.card))
    }
}

/// The wanted model, made without training and not yet installed. `None` if it needs training.
pub(super) fn reuse_networks(context: &Context, recipe: &Recipe) -> Result<Option<ModelFolder>> {
    if let Some(borrowed) = context.borrowed_networks()?.filter(|_| recipe.card.method != Method::Dictionary) {
        progress::note(format_args!("train: the networks of {} get this pipeline's names", borrowed.path.display()));
        return rename(context, recipe, &borrowed, &names_of(&borrowed)?, context.lexicon()?, None, None).map(Some);
    }
    let mut least_share = None;
    for model in context.models_to_edit(recipe) {
        let Ok(old) = names_of(&model) else { continue };
        let (lexicon, labels) = match &context.pipeline.train.gold[..] {
            [] => (context.lexicon()?.clone(), None),
            files => {
                let (dictionary, labels) = gold::read(files, context.model_dictionary()?)?;
                (Arc::new(Lexicon::new(dictionary)), Some(labels))
            }
        };
        if lexicon.entity_types() != old.lexicon.entity_types() {
            continue;
        }
        let edits = Edits::between(model.edits()?, &old.lexicon.dictionary, &lexicon.dictionary);
        if edits.share() <= MOST_CHANGED {
            progress::note(format_args!(
                "train: the networks are kept and the indexes rebuilt; names changed since the training: {}. `run --retrain` trains again",
                edits.count()
            ));
            return rename(context, recipe, &model, &old, &lexicon, Some(&edits), labels).map(Some);
        }
        least_share = Some(edits.share().min(least_share.unwrap_or(f64::MAX)));
    }
    if let Some(share) = least_share {
        progress::note(format_args!(
            "train: {:.0}% of a type's names have changed, so the networks are trained again",
            100.0 * share
        ));
    }
    Ok(None)
}

fn names_of(model: &ModelFolder) -> Result<Model> {
    model.load(Method::Dictionary, &Devices::default(), Loading::MapIfLarge)
}

/// `edits` is `None` for borrowed networks.
fn rename(
    context: &Context,
    recipe: &Recipe,
    model: &ModelFolder,
    old: &Model,
    lexicon: &Arc<Lexicon>,
    edits: Option<&Edits>,
    labels: Option<gold::GoldLabels>,
) -> Result<ModelFolder> {
    let stored = recipe.card.sample_recipe.is_some() && !recipe.needs_sample;
    let texts = if stored { sample::load(&context.output.sample())? } else { context.draw_unstored_text()? };
    let learnt = labels.map_or_else(|| trust::learn(&texts, lexicon), |labels| labels.trust(lexicon));
    // An edit must not change what is believed of the other names. For a borrowed model, the user's text knows better.
    let trust = if edits.is_some() { old.trust.or(&learnt) } else { learnt.or(&old.trust) };
    let vectors = model.linker(&old.lexicon.dictionary, Loading::Copy)?;
    let vectors = vectors.map(|trained| Arc::new(linker::reindex(trained, lexicon, &texts)));
    let names = Model { trust: Arc::new(trust), vectors, ..Model::new(lexicon, Trained::Nothing) };
    let mut card = recipe.card.clone();
    (card.hub_models, card.versions) =
        (model.card.hub_models.clone(), Versions { rules: card.versions.rules, ..model.card.versions });
    model.save_with_names(
        &old.lexicon.dictionary,
        &names,
        edits,
        &context.output.incoming_model(card.method)?,
        &card,
        &context.output.root,
    )
}
