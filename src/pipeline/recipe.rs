//! What a pipeline's model and its teachers are to be made from, as fingerprints.
//!
//! Released folders hold these fingerprints. So the names of the parts, and what goes into each, must never change.

use std::collections::BTreeMap;

use super::Context;
use crate::config::Pipeline;
use crate::corpus::Columns;
use crate::dictionary;
use crate::error::Result;
use crate::model::{Card, Method};
use crate::output::Output;
use crate::store::{Fingerprint, table};
use crate::train::sample;

const DICTIONARY: &str = "dictionary";
const DICTIONARY_SHARE: &str = "part of the dictionary";
const DEPTH: &str = "encoder's depth";
const JOINT: &str = "joint settings";
const DISTILLED: &str = "distilled settings";
const GOLD: &str = "gold labels";
const TRUST_TEXT: &str = "text for trust";

pub(super) struct Recipe {
    /// The dictionaries' files and filters.
    pub dictionary: Fingerprint,
    /// The fingerprint of the negatives and the card of the SynGen model, if the method needs one.
    pub syngen: Option<(Fingerprint, Card)>,
    /// The card of the joint model, if the method needs one.
    pub joint: Option<Card>,
    /// The card of the model itself.
    pub card: Card,
    /// Whether training would first have to draw its text. The fingerprints that depend on that are then not final.
    pub needs_sample: bool,
}

impl Recipe {
    pub fn new(context: &Context) -> Result<Self> {
        let Context { pipeline, output, hashes, .. } = context;
        let (borrowed, train) = (context.borrowed_networks()?, &pipeline.train);
        let method = borrowed.as_ref().map_or(pipeline.model.method, |model| pipeline.method_for(&model.card));
        let dictionary = dictionary_fingerprint(context)?;
        let mut parts = BTreeMap::from([(DICTIONARY, dictionary.clone())]);
        if train.dictionary_fraction < 1.0 {
            parts.insert(DICTIONARY_SHARE, Fingerprint::of(&(train.dictionary_fraction, train.seed)));
        }
        if borrowed.is_some() {
            parts.insert(TRUST_TEXT, text_for_trust(pipeline));
            parts.insert("rules", pipeline.record.qualify(dictionary.clone()));
            let card = Card::new(method, &parts, None, &pipeline.record.defaults);
            return Ok(Self { dictionary, syngen: None, joint: None, card, needs_sample: false });
        }
        let needs_syngen = method != Method::Dictionary && train.gold.is_empty();
        let drawing = (needs_syngen || method == Method::Distilled).then(|| sample_recipe(pipeline));
        let stored_text = drawing.as_ref().and_then(|drawing| sample::fingerprint(&output.sample(), drawing));
        // A finished model stays valid when its text has been deleted, or replaced by another.
        let text_of_a_model = || {
            let model = context.known_models().find(|model| model.card.sample_recipe == drawing)?;
            model.card.made_from.get(Card::TRAINING_TEXT).cloned()
        };
        let text =
            stored_text.clone().or_else(text_of_a_model).or(drawing.clone()).map(|text| (Card::TRAINING_TEXT, text));
        let card =
            |method, parts: &BTreeMap<_, _>| Card::new(method, parts, drawing.clone(), &pipeline.record.defaults);
        let (mut syngen, mut joint) = (None, None);
        if method != Method::Dictionary {
            parts.insert("seed", Fingerprint::of(&train.seed));
        }
        if needs_syngen {
            let filter = train.negatives.filter.encoder.as_ref().unwrap_or(&pipeline.model.encoder);
            parts.extend(text.clone());
            parts.insert("settings of the negatives", Fingerprint::of(&train.negatives));
            parts.insert("filter's encoder", filter.fingerprint(hashes)?);
            let negatives = pipeline.record.qualify(Fingerprint::of(&parts));
            parts.insert("encoder", pipeline.model.encoder.fingerprint(hashes)?);
            parts.insert("SynGen settings", Fingerprint::of(&train.syngen));
            parts.extend((train.encoder_depth < 1.0).then(|| (DEPTH, Fingerprint::of(&train.encoder_depth))));
            syngen = Some((negatives, card(Method::Syngen, &parts)));
        }
        if matches!(method, Method::Joint | Method::Distilled) {
            let gold = train.gold.iter().map(|file| hashes.of(file)).collect::<Result<Vec<_>>>()?;
            parts.insert(GOLD, Fingerprint::of(&gold));
            parts.insert("encoder", pipeline.model.encoder.fingerprint(hashes)?);
            parts.insert(JOINT, Fingerprint::of(&train.joint));
            joint = Some(card(Method::Joint, &parts));
        }
        if method == Method::Distilled {
            parts.extend(text);
            parts.insert(DISTILLED, Fingerprint::of(&train.distilled));
        }
        if method == Method::Dictionary && pipeline.record.format_version > 1 {
            parts.insert(TRUST_TEXT, text_for_trust(pipeline));
        }
        let needs_sample = drawing.is_some() && stored_text.is_none();
        Ok(Self { dictionary, syngen, joint, card: card(method, &parts), needs_sample })
    }

    pub fn lacks_negatives(&self, output: &Output) -> bool {
        let stored = table::fingerprint(&output.negatives(), "negatives");
        self.syngen.as_ref().is_some_and(|(wanted, _)| stored.as_ref() != Some(wanted))
    }

    /// Why a finished model is not the one that this recipe makes, in a folder of this format.
    pub fn difference(&self, finished: &Card, format_version: u32) -> String {
        let is_changed =
            |(part, fingerprint): &(&String, &Fingerprint)| finished.made_from.get(*part) != Some(fingerprint);
        let changed = self.card.made_from.iter().filter(is_changed).map(|(part, _)| part.as_str());
        // The defaults of these parts have changed since format 1, so an upgrade changes them by itself.
        let is_upgrade = finished.format_version < format_version;
        let changed = changed.filter(|part| !(is_upgrade && [DEPTH, JOINT, DISTILLED].contains(part)));
        let dropped = finished.made_from.keys().filter(|part| !self.card.made_from.contains_key(*part));
        match changed.chain(dropped.map(String::as_str)).collect::<Vec<_>>() {
            _ if finished.method != self.card.method => "the method changed".into(),
            parts if parts.is_empty() => "the folder is being upgraded".into(),
            parts => format!("changed: {}", parts.join(", ")),
        }
    }

    pub fn differs_only_in_names(&self, finished: &Card) -> bool {
        let mut made_from = finished.made_from.clone();
        let names = made_from.insert(DICTIONARY.into(), self.dictionary.clone());
        finished.method == self.card.method
            && made_from == self.card.made_from
            && names.as_ref() != Some(&self.dictionary)
    }

    /// Whether a finished model has exactly the names that this recipe gives. Gold labels add names.
    pub fn has_the_names_of(&self, finished: &Card) -> bool {
        let no_gold = Fingerprint::of(&[(); 0]);
        [DICTIONARY, DICTIONARY_SHARE].iter().all(|&part| finished.made_from.get(part) == self.card.made_from.get(part))
            && finished.made_from.get(GOLD).is_none_or(|gold| *gold == no_gold)
    }
}

/// It is without `corpus.paths`, so that a corpus can move or grow and its shards stay as they are.
fn text_for_trust(pipeline: &Pipeline) -> Fingerprint {
    let train = &pipeline.train;
    Fingerprint::of(&(train.corpus.as_ref().map(|_| sample_recipe(pipeline)), train.documents, train.seed))
}

/// It has the paths as they are written and not the files that they match, so that a new file causes no retraining.
fn sample_recipe(pipeline: &Pipeline) -> Fingerprint {
    let (corpus, train) = (pipeline.training_corpus(), &pipeline.train);
    let drawn = (corpus.paths.iter().map(|path| &path.written).collect::<Vec<_>>(), train.documents, train.seed);
    // Kept columns are no part of the text.
    let columns = Columns { keep: Vec::new(), ..corpus.columns.clone() };
    if columns == Columns::default() { Fingerprint::of(&drawn) } else { Fingerprint::of(&(drawn, &columns)) }
}

pub(super) fn dictionary_fingerprint(context: &Context) -> Result<Fingerprint> {
    let mut parts = Vec::new();
    for (entity_type, entity) in &context.pipeline.entities {
        for source in &entity.dictionary {
            let files =
                if source.is_awaited() { Vec::new() } else { dictionary::files(source, context.output.format)? };
            let contents = files.iter().map(|file| context.hashes.of(file)).collect::<Result<Vec<_>>>()?;
            parts.push((entity_type, source, contents));
        }
    }
    // A borrowed model gives the names of the types that have no dictionary.
    Ok(match context.borrowed_networks()? {
        Some(borrowed) => Fingerprint::of(&(parts, borrowed.card.identity())),
        None => Fingerprint::of(&parts),
    })
}
