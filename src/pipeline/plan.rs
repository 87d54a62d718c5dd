//! Compares fingerprints to find what is stale, and why.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Context;
use super::files::Files;
use crate::annotate::{Card, Lists, Method, Model};
use crate::corpus::Columns;
use crate::dictionary;
use crate::error::Result;
use crate::store::{Fingerprint, Part, table};
use crate::train::sample;
use crate::updates::Ledger;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    /// Bring the mirror up to date, and fetch dictionaries
    Download,
    /// Read the dictionaries into concepts.parquet
    Dictionary,
    /// Draw the training text, and sample and filter its spans
    Negatives,
    /// Write model/
    Train,
    /// Write the corpus's shards
    Annotate,
    /// Drop superseded documents from the shards
    Compact,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

const DICTIONARY: &str = "dictionary";

pub(crate) struct Plan {
    until: Stage,
    has_mirror: bool,
    pub(super) method: Method,
    pub(super) dictionary: Fingerprint,
    /// The fingerprints of the negatives and the card of the SynGen model, if the method needs one.
    pub(super) syngen: Option<(Fingerprint, Card)>,
    /// The card of the joint model, if the method needs one.
    pub(super) joint: Option<Card>,
    /// The card that the model has, or will have.
    pub(super) card: Card,
    pub(super) lists: Lists,
    /// Whether the training text must be drawn. If so, the fingerprints that depend on it are not final.
    pub(super) needs_sample: bool,
    /// Why each stale stage but `annotate` is stale.
    pub(super) stale: BTreeMap<Stage, String>,
    pub(super) files: Files,
}

impl Plan {
    pub(super) fn new(context: &Context, until: Stage, part: Option<Part>, prunes: bool) -> Result<Self> {
        let pipeline = context.pipeline;
        let corpus = if until >= Stage::Annotate { pipeline.corpus.files()? } else { Vec::new() };
        let mut plan = match &pipeline.model.from {
            Some(folder) => {
                let card = Card::load(folder)?;
                let method = if pipeline.model.method == Method::Dictionary { Method::Dictionary } else { card.method };
                let dictionary = table::fingerprint(&folder.join(Model::CONCEPTS), DICTIONARY);
                Self::with(until, method, dictionary.unwrap_or_else(|| card.fingerprint()), card)
            }
            None => Self::for_training(context, until)?,
        };
        plan.has_mirror = pipeline.download.is_some();
        plan.lists = Lists::read(&pipeline.entities)?;
        let concepts = table::fingerprint(&context.output.concepts(), DICTIONARY);
        if concepts.as_ref() != Some(&plan.dictionary) {
            let reason = if concepts.is_some() { "its files or filters changed" } else { "not read yet" };
            plan.stale.insert(Stage::Dictionary, reason.into());
        }
        if pipeline.dictionaries().any(|source| source.is_awaited()) {
            plan.stale.insert(Stage::Download, "a dictionary is not fetched yet".into());
        }
        if until >= Stage::Annotate {
            plan.files =
                Files::compare(context, corpus, [&plan.card.fingerprint(), &plan.settings(context)], part, prunes);
        }
        if until == Stage::Compact && part.is_none() {
            let (ledger, shards) = (Ledger::load(&context.output)?, &plan.files.shards);
            if !plan.files.work.is_empty()
                || !ledger.is_settled(&context.output, &shards.manifests, shards.replacing_year)
            {
                plan.stale.insert(Stage::Compact, "shards change".into());
            } else if ledger.superseded > 0 {
                plan.stale.insert(Stage::Compact, format!("{} superseded documents", ledger.superseded));
            }
        }
        Ok(plan)
    }

    fn with(until: Stage, method: Method, dictionary: Fingerprint, card: Card) -> Self {
        Self {
            until,
            has_mirror: false,
            method,
            dictionary,
            syngen: None,
            joint: None,
            card,
            lists: Lists::default(),
            needs_sample: false,
            stale: BTreeMap::new(),
            files: Files::default(),
        }
    }

    fn for_training(context: &Context, until: Stage) -> Result<Self> {
        let Context { pipeline, output, hashes, .. } = context;
        let (method, train) = (pipeline.model.method, &pipeline.train);
        let existing = Card::load(&output.model()).ok();
        let dictionary = dictionary_fingerprint(context)?;
        let mut parts = BTreeMap::from([(DICTIONARY, dictionary.clone())]);
        if train.dictionary_fraction < 1.0 {
            parts.insert("part of the dictionary", Fingerprint::of(&(train.dictionary_fraction, train.seed)));
        }
        let needs_syngen = method != Method::Dictionary && train.gold.is_empty();
        // The paths as written, not the files that they match: a new file must not cause retraining.
        let paths: Vec<_> = pipeline.training_corpus().paths.iter().map(|path| &path.written).collect();
        let recipe = (needs_syngen || method == Method::Distilled).then(|| {
            let (drawn, columns) = ((paths, train.documents, train.seed), &pipeline.training_corpus().columns);
            if *columns == Columns::default() { Fingerprint::of(&drawn) } else { Fingerprint::of(&(drawn, columns)) }
        });
        let stored_text = recipe.as_ref().and_then(|recipe| sample::fingerprint(&output.sample(), recipe));
        let trained_on = existing.as_ref().filter(|card| card.sample_recipe == recipe);
        let text = stored_text.as_ref().or(trained_on.and_then(|card| card.made_from.get(Card::TRAINING_TEXT)));
        let text = text.or(recipe.as_ref()).map(|text| (Card::TRAINING_TEXT, text.clone()));
        let (mut syngen, mut joint) = (None, None);
        if method != Method::Dictionary {
            parts.insert("seed", Fingerprint::of(&train.seed));
        }
        if needs_syngen {
            let filter = train.negatives.filter.encoder.as_ref().unwrap_or(&pipeline.model.encoder);
            parts.extend(text.clone());
            parts.insert("settings of the negatives", Fingerprint::of(&train.negatives));
            parts.insert("filter's encoder", filter.fingerprint(hashes)?);
            let negatives = Fingerprint::of(&parts);
            parts.insert("encoder", pipeline.model.encoder.fingerprint(hashes)?);
            parts.insert("SynGen settings", Fingerprint::of(&train.syngen));
            syngen = Some((negatives, Card::new(Method::Syngen, &parts, recipe.clone())));
        }
        if matches!(method, Method::Joint | Method::Distilled) {
            let gold = train.gold.iter().map(|file| hashes.of(file)).collect::<Result<Vec<_>>>()?;
            parts.insert("gold labels", Fingerprint::of(&gold));
            parts.insert("encoder", pipeline.model.encoder.fingerprint(hashes)?);
            parts.insert("joint settings", Fingerprint::of(&train.joint));
            joint = Some(Card::new(Method::Joint, &parts, recipe.clone()));
        }
        if method == Method::Distilled {
            parts.extend(text);
            parts.insert("distilled settings", Fingerprint::of(&train.distilled));
        }
        // Training reads the stored text too, not only the negatives.
        let needs_sample = recipe.is_some() && stored_text.is_none();
        let mut plan =
            Self { syngen, joint, ..Self::with(until, method, dictionary, Card::new(method, &parts, recipe)) };
        let Some(reason) = difference(existing.as_ref(), &plan.card) else { return Ok(plan) };
        plan.needs_sample = needs_sample;
        let negatives = table::fingerprint(&output.negatives(), "negatives");
        if needs_sample || plan.syngen.as_ref().is_some_and(|(wanted, _)| negatives.as_ref() != Some(wanted)) {
            plan.stale.insert(Stage::Negatives, reason.clone());
        }
        plan.stale.insert(Stage::Train, reason);
        Ok(plan)
    }

    /// The fingerprint of all that decides the mentions, beside the model.
    pub(super) fn settings(&self, context: &Context) -> Fingerprint {
        Fingerprint::of(&(self.method, &context.pipeline.annotate, &self.lists))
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
            match self.stale.get(&stage) {
                Some(reason) => lines.push(format!("{stage}: to do ({reason})")),
                None if stage == Stage::Download && self.has_mirror => {
                    lines.push("download: each run asks the server for new files".into())
                }
                None if stage == Stage::Download || stage == Stage::Negatives && self.syngen.is_none() => {}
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
        lines
    }
}

fn dictionary_fingerprint(context: &Context) -> Result<Fingerprint> {
    let mut parts = Vec::new();
    for (entity_type, entity) in &context.pipeline.entities {
        for source in &entity.dictionary {
            let files = if source.is_awaited() { Vec::new() } else { dictionary::files(source)? };
            let contents = files.iter().map(|file| context.hashes.of(file)).collect::<Result<Vec<_>>>()?;
            parts.push((entity_type, source, contents));
        }
    }
    Ok(Fingerprint::of(&parts))
}

/// Why the existing model is not the wanted one.
fn difference(existing: Option<&Card>, wanted: &Card) -> Option<String> {
    let Some(existing) = existing else { return Some("there is no model yet".into()) };
    if existing.method != wanted.method {
        return Some("the method changed".into());
    }
    let changed =
        wanted.made_from.iter().filter(|&(part, fingerprint)| existing.made_from.get(part) != Some(fingerprint));
    let changed: Vec<_> = changed.map(|(part, _)| part.as_str()).collect();
    (existing.made_from != wanted.made_from).then(|| format!("changed: {}", changed.join(", ")))
}
