//! Compares fingerprints to find what is stale, and why.

use std::collections::BTreeMap;

use super::Context;
use super::files::Files;
use super::recipe::Recipe;
use super::renaming::MAY_BE_KEPT;
use crate::annotate::Lists;
use crate::dictionary::Relation;
use crate::error::Result;
use crate::model::{Method, ModelFolder};
use crate::output::{Ledger, Part, Stage};
use crate::store::{Fingerprint, table};

/// What `run` and `status` say of a folder that an earlier release has made.
pub(crate) const UPGRADE_NOTICE: &str = "upgrade: this folder keeps the format and defaults of an earlier release. \
                                         `run --upgrade` retrains and re-annotates it with today's";

const KEPT_MODEL: &str = "a model that was kept for these settings is put in place";
/// The key in a table's footer that says which dictionaries it was read from.
const DICTIONARY: &str = "dictionary";

pub(crate) struct Plan {
    until: Stage,
    has_mirror: bool,
    can_upgrade: bool,
    /// `None` with `model.from`.
    pub(super) recipe: Option<Recipe>,
    /// The wanted model, if it exists. While `train` is stale, it is damaged, or a kept one that is still to be installed.
    pub(super) model: Option<ModelFolder>,
    /// The fingerprint that `concepts.parquet` must have.
    pub(super) concepts: Fingerprint,
    /// The identity of the model, and the fingerprint of all else that decides the mentions.
    pub(super) model_identity: Fingerprint,
    pub(super) settings: Fingerprint,
    pub(super) lists: Lists,
    /// Why each stale stage but `annotate` is stale.
    pub(super) stale: BTreeMap<Stage, String>,
    pub(super) files: Files,
}

impl Context<'_> {
    /// What a run would do. Nothing is written.
    pub fn plan(&self, until: Stage) -> Result<Plan> {
        Plan::new(self, until, None, false)
    }
}

impl Plan {
    pub(super) fn new(context: &Context, until: Stage, part: Option<Part>, prunes: bool) -> Result<Self> {
        let Context { pipeline, output, .. } = context;
        let corpus = if until >= Stage::Annotate { pipeline.corpus.files()? } else { Vec::new() };
        let mut stale = BTreeMap::new();
        let (recipe, model, concepts) = match &pipeline.model.from {
            Some(folder) => {
                let model = ModelFolder::open(folder)?;
                model.check_sizes()?;
                let concepts = table::fingerprint(&model.concepts(), DICTIONARY).unwrap_or_else(|| model.card.recipe());
                (None, Some(model), concepts)
            }
            None => {
                let recipe = Recipe::new(context)?;
                let (model, concepts) = (find_model(context, &recipe, &mut stale)?, recipe.dictionary.clone());
                (Some(recipe), model, pipeline.record.qualify(concepts))
            }
        };
        match table::fingerprint(&output.concepts(), DICTIONARY) {
            None => stale.insert(Stage::Dictionary, "not read yet".into()),
            Some(stored) if stored == concepts => {
                let is_whole =
                    Relation::ALL.iter().all(|table| table.fingerprint(&output.root).as_ref() == Some(&stored));
                (!is_whole && output.format > 1)
                    .then(|| stale.insert(Stage::Dictionary, "a table is missing".into()))
                    .flatten()
            }
            Some(_) if pipeline.is_upgrading() => {
                stale.insert(Stage::Dictionary, "the folder is being upgraded".into())
            }
            Some(_) => stale.insert(Stage::Dictionary, "its files or filters changed".into()),
        };
        if pipeline.dictionaries().any(|source| source.is_awaited()) {
            stale.insert(Stage::Download, "a dictionary is not fetched yet".into());
        }
        let lists = pipeline.lists()?;
        let method = model.as_ref().map_or(pipeline.model.method, |model| pipeline.method_for(&model.card));
        let settings = pipeline.record.qualify(Fingerprint::of(&(method, &pipeline.annotate, &lists)));
        let model_identity = match &model {
            // No shard can be from a model that is still to be trained.
            None => Fingerprint(String::new()),
            // In format 1 a `dictionary` model that is built again is the same model, as its shards have it.
            Some(model) if output.format == 1 && model.card.method == Method::Dictionary => model.card.recipe(),
            Some(model) => model.card.identity(),
        };
        let mut files = Files::default();
        if until >= Stage::Annotate {
            files = Files::compare(context, corpus, [&model_identity, &settings], part, prunes);
        }
        if until == Stage::Compact && part.is_none() {
            let (ledger, shards) = (Ledger::load(output)?, &files.shards);
            let is_migrating = shards.manifests.iter().any(|shard| shard.format_version < output.format);
            if !files.work.is_empty()
                || is_migrating
                || !ledger.is_up_to_date(output, &shards.manifests, shards.replacing_year)
            {
                stale.insert(Stage::Compact, "shards change".into());
            } else if ledger.superseded > 0 {
                stale.insert(Stage::Compact, format!("{} superseded documents", ledger.superseded));
            }
        }
        let (has_mirror, can_upgrade) = (pipeline.download.is_some(), pipeline.can_upgrade());
        Ok(Self {
            until,
            has_mirror,
            can_upgrade,
            recipe,
            model,
            concepts,
            model_identity,
            settings,
            lists,
            stale,
            files,
        })
    }

    /// Whether the folder is all that the pipeline asks for.
    pub(super) fn is_done(&self) -> bool {
        self.stale.is_empty() && self.files.work.is_empty() && self.files.without_input.is_empty()
    }

    /// One line for each stage.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for stage in [Stage::Download, Stage::Dictionary, Stage::Negatives, Stage::Train]
            .into_iter()
            .filter(|&stage| stage <= self.until)
        {
            let has_negatives = self.recipe.as_ref().is_some_and(|recipe| recipe.syngen.is_some());
            match self.stale.get(&stage) {
                Some(reason) if stage == Stage::Train && reason == KEPT_MODEL => {
                    lines.push(format!("train: not needed ({reason})"))
                }
                Some(reason) => lines.push(format!("{stage}: to do ({reason})")),
                None if stage == Stage::Download && self.has_mirror => {
                    lines.push("download: each run asks the server for new files".into())
                }
                None if stage == Stage::Download || stage == Stage::Negatives && !has_negatives => {}
                None => lines.push(format!("{stage}: up to date")),
            }
        }
        let mut reasons = BTreeMap::new();
        self.files.work.iter().for_each(|work| *reasons.entry(work.reason).or_insert(0) += 1);
        let reasons: Vec<_> = reasons.iter().map(|(reason, count)| format!("{count} {}", reason.text())).collect();
        match self.files.up_to_date {
            _ if self.until < Stage::Annotate => {}
            _ if reasons.is_empty() => lines.push("annotate: up to date".into()),
            0 => lines.push(format!("annotate: to do (files: {})", reasons.join(", "))),
            done => lines.push(format!("annotate: to do (files: {}; {done} up to date)", reasons.join(", "))),
        }
        lines.extend(self.stale.get(&Stage::Compact).map(|reason| format!("compact: to do ({reason})")));
        lines.extend(self.can_upgrade.then(|| UPGRADE_NOTICE.to_owned()));
        lines
    }
}

/// The model that the recipe describes, if there is one. Unless it is in `model/`, the stages that make it are stale.
fn find_model(context: &Context, recipe: &Recipe, stale: &mut BTreeMap<Stage, String>) -> Result<Option<ModelFolder>> {
    let is_wanted = |model: &ModelFolder| !context.must_train() && context.fulfils(&model.card, &recipe.card);
    let present = context.output.find_model()?;
    // The contents of a trained model are checked when it is loaded.
    let check = |model: &ModelFolder| match model.card.method {
        Method::Dictionary => model.verify_essentials(),
        _ => model.check_sizes(),
    };
    let damage = match present.as_ref().filter(|model| is_wanted(model)).map(check) {
        Some(Ok(())) => return Ok(present),
        outcome => outcome.and_then(Result::err),
    };
    if let Some(kept) = context.known_models().find(|model| is_wanted(model) && model.verify_essentials().is_ok()) {
        stale.insert(Stage::Train, KEPT_MODEL.into());
        return Ok(Some(kept));
    }
    // Nothing is lost with a model that has no weights. For any other, training again is the user's decision.
    if let Some(error) = damage {
        let is_rebuilt = recipe.card.method == Method::Dictionary;
        stale.insert(Stage::Train, if is_rebuilt { "the model is damaged".into() } else { error.to_string() });
        return Ok(present.filter(|_| !is_rebuilt));
    }
    let difference = |card| recipe.difference(card, context.pipeline.record.format_version);
    let reason = match present {
        _ if context.must_train() => "--retrain".into(),
        Some(present) if context.models_to_edit(recipe).next().is_some() => {
            stale.insert(Stage::Train, format!("{}; {MAY_BE_KEPT}", difference(&present.card)));
            return Ok(None);
        }
        Some(present) => difference(&present.card),
        None => "there is no model yet".into(),
    };
    if recipe.needs_sample || recipe.lacks_negatives(&context.output) {
        stale.insert(Stage::Negatives, reason.clone());
    }
    stale.insert(Stage::Train, reason);
    Ok(None)
}
