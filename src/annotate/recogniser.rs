//! The spans that a model's network proposes, whichever network it is.

use std::slice;
use std::sync::Mutex;

use super::cache::ScoreCache;
use super::joint::JointScorer;
use super::syngen::SyngenScorer;
use super::{AnnotateSettings, Candidate, SpanLattice, distilled, rescoring};
use crate::model::{JointModel, Model, Trained};
use crate::text::{Glossary, TokenSpan, Tokens};
use crate::timing::Step;

pub(super) struct Recogniser {
    model: Model,
    settings: AnnotateSettings,
    /// SynGen scores a span without its context, so it need not score the same text twice.
    cache: Mutex<ScoreCache>,
}

impl Recogniser {
    pub fn new(model: &Model, settings: &AnnotateSettings) -> Self {
        let cache = Mutex::new(ScoreCache::new(settings.cache_spans, model.lexicon.entity_types().len()));
        Self { model: model.clone(), settings: settings.clone(), cache }
    }

    /// Encoders need several texts to fill a batch. Otherwise it is faster to finish each text
    /// while it is in the processor's cache.
    pub fn needs_batches(&self) -> bool {
        self.model.trained.encoder().is_some()
    }

    /// Whether the network's scores are weighed with other evidence before the threshold applies.
    pub fn is_rescored(&self) -> bool {
        matches!(*self.model.trained, Trained::Distilled(_)) && self.model.vectors.is_some()
    }

    /// The least score of a span that may become a mention.
    pub fn least_score(&self) -> f32 {
        if self.is_rescored() { self.settings.threshold.min(rescoring::FLOOR) } else { self.settings.threshold }
    }

    /// For each text, the spans that reach [`Self::least_score`].
    pub fn propose(&self, texts: &[Tokens], glossaries: &[Glossary]) -> Vec<Vec<Candidate>> {
        let settings = &self.settings;
        match &*self.model.trained {
            Trained::Nothing => vec![Vec::new(); texts.len()],
            Trained::Syngen(classifier) => {
                Step::Network.time(|| SyngenScorer::new(classifier, &self.cache, settings).candidates(texts))
            }
            Trained::Joint(joint) => {
                let spans = |tokens: &Tokens| SpanLattice::new(tokens, settings.max_words).spans().collect();
                Step::Network.time(|| self.joint(joint, settings.threshold).candidates(texts, glossaries, spans))
            }
            Trained::Distilled(student) => {
                let of_text = |tokens| distilled::candidates(student, tokens, settings.max_words, self.least_score());
                Step::Network.time(|| texts.iter().map(of_text).collect())
            }
        }
    }

    /// Returns the given spans with the concepts that the network suggests for them, however low it scores the spans.
    /// Only the joint model suggests concepts, so the result is empty for the others.
    pub fn suggest_concepts(&self, tokens: &Tokens, glossary: &Glossary, mut spans: Vec<TokenSpan>) -> Vec<Candidate> {
        let Trained::Joint(joint) = &*self.model.trained else { return Vec::new() };
        spans.retain(|span| tokens.sentence_of(span.start) == tokens.sentence_of(span.end - 1));
        spans.sort_unstable();
        spans.dedup();
        self.joint(joint, 0.0)
            .candidates(slice::from_ref(tokens), slice::from_ref(glossary), |_| spans.clone())
            .concat()
    }

    fn joint<'a>(&'a self, joint: &'a JointModel, threshold: f32) -> JointScorer<'a> {
        JointScorer { joint, lexicon: &self.model.lexicon, batch_pieces: self.settings.batch_pieces, threshold }
    }
}
