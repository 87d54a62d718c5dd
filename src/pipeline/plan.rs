//! Compares fingerprints to find what is stale, and why.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Context;
use crate::annotate::{Card, Lists, Method, Model};
use crate::corpus::CorpusFile;
use crate::dictionary;
use crate::error::Result;
use crate::store::{Fingerprint, Manifest, shard_name, table};
use crate::train::sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    /// Read the dictionaries into concepts.parquet
    Dictionary,
    /// Draw the training text, and sample and filter its spans
    Negatives,
    /// Write model/
    Train,
    /// Write the corpus's shards
    Annotate,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

const DICTIONARY: &str = "dictionary";
const TRAINING_TEXT: &str = "training text";

pub(crate) struct Plan {
    until: Stage,
    pub(super) method: Method,
    pub(super) dictionary: Fingerprint,
    /// The fingerprints of the negatives and the card of the SynGen model, if the method needs one.
    pub(super) syngen: Option<(Fingerprint, Card)>,
    /// The card that the model has, or will have.
    pub(super) card: Card,
    pub(super) lists: Lists,
    /// Whether the training text must be drawn. If so, the fingerprints that depend on it are not final.
    pub(super) needs_sample: bool,
    /// Why each stale stage before `annotate` is stale.
    pub(super) stale: BTreeMap<Stage, String>,
    pub(super) files: Files,
}

#[derive(Default)]
pub(super) struct Files {
    /// Files to annotate, each with the reason. New ones come first.
    pub work: Vec<(CorpusFile, &'static str)>,
    pub up_to_date: usize,
    /// The sources of shards whose input is no longer in the corpus.
    pub without_input: Vec<String>,
}

const NEW: &str = "new";

impl Plan {
    pub(super) fn new(context: &Context, until: Stage) -> Result<Self> {
        let pipeline = context.pipeline;
        let corpus = if until == Stage::Annotate { pipeline.corpus.files()? } else { Vec::new() };
        let mut plan = match &pipeline.model.from {
            Some(folder) => {
                let card = Card::load(folder)?;
                let method = if pipeline.model.method == Method::Dictionary { Method::Dictionary } else { card.method };
                let dictionary = table::fingerprint(&folder.join(Model::CONCEPTS), DICTIONARY);
                Self::with(until, method, dictionary.unwrap_or_else(|| card.fingerprint()), card)
            }
            None => Self::for_training(context, until)?,
        };
        plan.lists = Lists::read(&pipeline.entities)?;
        let concepts = table::fingerprint(&context.output.concepts(), DICTIONARY);
        if concepts.as_ref() != Some(&plan.dictionary) {
            let reason = if concepts.is_some() { "its files or filters changed" } else { "not read yet" };
            plan.stale.insert(Stage::Dictionary, reason.into());
        }
        if until == Stage::Annotate {
            plan.files = plan.sort_files(context, corpus);
        }
        Ok(plan)
    }

    fn with(until: Stage, method: Method, dictionary: Fingerprint, card: Card) -> Self {
        Self {
            until,
            method,
            dictionary,
            syngen: None,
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
        let (mut recipe, mut stored_text, mut syngen) = (None, None, None);
        if method != Method::Dictionary && train.gold.is_empty() {
            // The paths as written, not the files that they match: a new file must not cause retraining.
            let paths: Vec<_> =
                train.corpus.as_ref().unwrap_or(&pipeline.corpus).paths.iter().map(|path| &path.written).collect();
            let drawn_by = recipe.insert(Fingerprint::of(&(paths, train.documents, train.seed)));
            stored_text = sample::fingerprint(&output.sample(), drawn_by);
            let trained_on = existing.as_ref().filter(|card| card.sample_recipe.as_ref() == Some(drawn_by));
            let text = stored_text.as_ref().or(trained_on.and_then(|card| card.made_from.get(TRAINING_TEXT)));
            let filter = train.negatives.filter.encoder.as_ref().unwrap_or(&pipeline.model.encoder);
            parts.extend([
                (TRAINING_TEXT, text.unwrap_or(drawn_by).clone()),
                ("seed", Fingerprint::of(&train.seed)),
                ("settings of the negatives", Fingerprint::of(&train.negatives)),
                ("filter's encoder", filter.fingerprint(hashes)?),
            ]);
            let negatives = Fingerprint::of(&parts);
            parts.insert("encoder", pipeline.model.encoder.fingerprint(hashes)?);
            parts.insert("SynGen settings", Fingerprint::of(&train.syngen));
            syngen = Some((negatives, Card::new(Method::Syngen, &parts, recipe.clone())));
        }
        if method == Method::Joint {
            let gold = train.gold.iter().map(|file| hashes.of(file)).collect::<Result<Vec<_>>>()?;
            parts.extend([
                ("gold labels", Fingerprint::of(&gold)),
                ("seed", Fingerprint::of(&train.seed)),
                ("encoder", pipeline.model.encoder.fingerprint(hashes)?),
                ("joint settings", Fingerprint::of(&train.joint)),
            ]);
        }
        let mut plan = Self { syngen, ..Self::with(until, method, dictionary, Card::new(method, &parts, recipe)) };
        let Some(reason) = difference(existing.as_ref(), &plan.card) else { return Ok(plan) };
        if let Some((negatives, _)) = &plan.syngen {
            // Training reads the stored text too, not only the negatives.
            plan.needs_sample = stored_text.is_none();
            if plan.needs_sample || table::fingerprint(&output.negatives(), "negatives").as_ref() != Some(negatives) {
                plan.stale.insert(Stage::Negatives, reason.clone());
            }
        }
        plan.stale.insert(Stage::Train, reason);
        Ok(plan)
    }

    /// The fingerprint of all that decides the mentions, beside the model.
    pub(super) fn settings(&self, context: &Context) -> Fingerprint {
        Fingerprint::of(&(self.method, &context.pipeline.annotate, &self.lists))
    }

    fn sort_files(&self, context: &Context, corpus: Vec<CorpusFile>) -> Files {
        let output = &context.output;
        let mut orphans: BTreeSet<_> = output.committed_shards().into_iter().collect();
        let (mut files, model, settings) = (Files::default(), self.card.fingerprint(), self.settings(context));
        for file in corpus {
            let shard = shard_name(&file.source);
            orphans.remove(&shard);
            let reason = match Manifest::load(output, &shard) {
                None => NEW,
                Some(entry) if entry.fingerprints.model != model => "annotated by another model",
                Some(entry) if entry.fingerprints.settings != settings => "annotated with other settings",
                // A file that cannot be read is reported when its turn comes.
                Some(entry) if context.hashes.of(&file.path).ok().as_ref() != Some(&entry.fingerprints.input) => {
                    "changed"
                }
                Some(entry) if !entry.is_intact(output, &shard) => "with a damaged shard",
                Some(_) => {
                    files.up_to_date += 1;
                    continue;
                }
            };
            files.work.push((file, reason));
        }
        files.work.sort_by_key(|(_, reason)| *reason != NEW);
        files.without_input = orphans
            .into_iter()
            .map(|shard| Manifest::load(output, &shard).map_or(shard, |entry| entry.source))
            .collect();
        files
    }

    pub(super) fn is_done(&self) -> bool {
        self.stale.is_empty() && self.files.work.is_empty() && self.files.without_input.is_empty()
    }

    /// One line for each stage.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for stage in
            [Stage::Dictionary, Stage::Negatives, Stage::Train].into_iter().filter(|&stage| stage <= self.until)
        {
            match self.stale.get(&stage) {
                Some(reason) => lines.push(format!("{stage}: to do ({reason})")),
                None if stage == Stage::Negatives && self.syngen.is_none() => {}
                None => lines.push(format!("{stage}: up to date")),
            }
        }
        let mut reasons = BTreeMap::new();
        self.files.work.iter().for_each(|(_, reason)| *reasons.entry(reason).or_insert(0) += 1);
        let reasons: Vec<_> = reasons.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        match self.files.up_to_date {
            _ if self.until < Stage::Annotate => {}
            _ if reasons.is_empty() => lines.push("annotate: up to date".into()),
            0 => lines.push(format!("annotate: to do (files: {})", reasons.join(", "))),
            done => lines.push(format!("annotate: to do (files: {}; {done} up to date)", reasons.join(", "))),
        }
        lines
    }
}

fn dictionary_fingerprint(context: &Context) -> Result<Fingerprint> {
    let mut parts = Vec::new();
    for (entity_type, entity) in &context.pipeline.entities {
        for source in &entity.dictionary {
            let contents =
                dictionary::files(source)?.iter().map(|file| context.hashes.of(file)).collect::<Result<Vec<_>>>()?;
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
