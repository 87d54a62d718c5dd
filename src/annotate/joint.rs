//! The joint model's inference: a span's score for a concept is its context score plus λ × its
//! dictionary score, and the best concept must beat the Null class.

use std::path::Path;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::abbreviations::Glossary;
use super::{AnnotateSettings, Candidate, Evidence, Lattice, Model, windows};
use crate::dictionary::{ConceptId, Dictionary, Link};
use crate::error::{Error, Result};
use crate::model::{Devices, JointNetwork, SpanBatch};
use crate::store::atomic;
use crate::text::{TokenSpan, Tokens};

const FILE: &str = "joint.json";
/// The Null class's dictionary score: a span less like any name than this counts against itself.
const NULL_SIMILARITY: f32 = 0.7;

/// What the joint model knows beside its weights.
#[derive(Serialize, Deserialize)]
pub(crate) struct JointCard {
    pub lambda: f32,
    /// The concept of each of the network's rows.
    pub rows: Vec<ConceptId>,
    /// The ids in the gold labels that it learnt from, if it did.
    pub gold_ids: Option<Vec<String>>,
}

impl JointCard {
    /// How many of the nearest concepts by TF-IDF get a dictionary score.
    pub const CANDIDATES: usize = 8;
    /// Concepts compete at this many times the scale at which spans do, because a small difference
    /// in similarity says much about which concept is meant, and little about whether any is.
    pub const SHARPNESS: f32 = 5.0;

    pub fn row_of(&self) -> HashMap<ConceptId, usize> {
        self.rows.iter().copied().zip(0..).collect()
    }
}

pub(crate) struct JointModel {
    pub network: JointNetwork,
    pub card: JointCard,
}

impl JointModel {
    pub fn load(folder: &Path, dictionary: &Dictionary, devices: &Devices) -> Result<Self> {
        let card: JointCard = atomic::read_json(&folder.join(FILE))?;
        if card.rows.iter().any(|&concept| concept as usize >= dictionary.concepts().len()) {
            return Err(Error::file(&folder.join(FILE), "it does not belong to this model's concepts"));
        }
        Ok(Self { network: JointNetwork::load(folder, dictionary.entity_types.len(), card.rows.len(), devices)?, card })
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        self.network.encoder.save(folder)?;
        atomic::write_json(&folder.join(FILE), &self.card)
    }
}

pub(super) struct JointScorer<'a> {
    model: &'a Model,
    joint: &'a JointModel,
    row_of: HashMap<ConceptId, usize>,
    settings: &'a AnnotateSettings,
}

impl<'a> JointScorer<'a> {
    pub fn new(model: &'a Model, joint: &'a JointModel, settings: &'a AnnotateSettings) -> Self {
        Self { model, joint, row_of: joint.card.row_of(), settings }
    }

    pub fn uses_dictionary(&self) -> bool {
        self.joint.card.lambda > 0.0
    }

    /// For each text, the spans that reach the threshold, with their concepts.
    pub fn candidates(&self, texts: &[Tokens], glossaries: &[Glossary]) -> Vec<Vec<Candidate>> {
        let mut candidates = vec![Vec::new(); texts.len()];
        let windows_of = |(text, tokens)| {
            windows(&Lattice::new(tokens, self.settings.max_words), &self.joint.network.encoder)
                .into_iter()
                .map(move |window| (text, window))
        };
        let mut windows = texts.iter().enumerate().flat_map(windows_of).peekable();
        let budget = self.settings.batch_pieces.unwrap_or(self.joint.network.encoder.batch_pieces());
        while windows.peek().is_some() {
            let (mut batch, mut places) = (SpanBatch::default(), Vec::new());
            while let Some((text, window)) = windows.next_if(|_| batch.sequences.piece_count() < budget) {
                window.add_to(&mut batch);
                places.extend(window.spans().map(|span| (text, span)));
            }
            let expand = |(text, span): (usize, TokenSpan)| glossaries[text].expand(&texts[text], span);
            for (position, entity_type, score, link) in self.decide(&batch, |position| expand(places[position])) {
                let (text, span) = places[position];
                candidates[text].push(Candidate { span, entity_type, score, evidence: Evidence::Model, link });
            }
        }
        candidates
    }

    /// The position, type, probability and concept of each span of the batch that reaches the threshold.
    fn decide(&self, batch: &SpanBatch, text_of: impl Fn(usize) -> String) -> Vec<(usize, usize, f32, Option<Link>)> {
        let JointModel { network, card } = self.joint;
        let probability = |context: f32, similarity: f32| {
            1.0 / (1.0 + (-context - card.lambda * (similarity - NULL_SIMILARITY)).exp())
        };
        // Most spans would lose to Null even as an exact name, and so need no search.
        let scores = network.score(batch, |context| probability(context, 1.0) >= self.settings.threshold);
        let decide = |(&(span, entity_type, context), of_concepts): (&(usize, usize, f32), &[f32])| {
            let link = self.best_concept(&text_of(span), entity_type, of_concepts);
            let score = probability(context, link.map_or(0.0, |link| link.score));
            (score >= self.settings.threshold).then_some((span, entity_type, score, link))
        };
        scores.types.iter().zip(scores.concepts.chunks(network.concept_rows)).filter_map(decide).collect()
    }

    /// Among the nearest concepts by name and those with a row. The link's score is the dictionary score.
    fn best_concept(&self, text: &str, entity_type: usize, of_rows: &[f32]) -> Option<Link> {
        let card = &self.joint.card;
        let near = if card.lambda > 0.0 {
            self.model.lexicon.nearest(text, entity_type, JointCard::CANDIDATES)
        } else {
            Vec::new()
        };
        // Gold labels teach a bias for their own concepts. It may choose among those of an exact name, but not against them.
        let is_exact = card.gold_ids.is_some() && near.first().is_some_and(|link| link.score == 1.0);
        let by_name = near.iter().filter(|link| !is_exact || link.score == 1.0).map(|&link| {
            let context = self.row_of.get(&link.concept).map_or(0.0, |&row| of_rows[row]);
            (context + JointCard::SHARPNESS * card.lambda * link.score, link)
        });
        let of_type = card
            .rows
            .iter()
            .zip(of_rows)
            .filter(|&(&concept, _)| self.model.lexicon.dictionary.concept(concept).entity_type() == entity_type);
        let by_context = of_type.map(|(&concept, &context)| (context, Link { concept, score: 0.0 }));
        by_name.chain(by_context).reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, link)| link)
    }
}
