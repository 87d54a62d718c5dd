//! The figures behind each decision, also for spans that lost.

use std::collections::BTreeMap;
use std::slice;

use serde::Serialize;

use super::recogniser::Recogniser;
use super::{AnnotateSettings, Annotator, Candidate};
use crate::corpus::Document;
use crate::lexicon::Neighbour;
use crate::text::{CharCounter, TokenSpan};

/// A span that the network scores below this is not listed, unless it is a name or a mention.
const FLOOR: f32 = 0.1;
const NEAREST: usize = 3;

#[derive(Serialize)]
pub(crate) struct Explanation {
    start_char: u32,
    end_char: u32,
    pub span: String,
    pub entity_type: String,
    /// `kept`, or why not.
    pub decision: &'static str,
    /// `None` if it is below 0.1, or there is no network.
    pub network_score: Option<f32>,
    /// `None` unless the span is a name of the dictionary.
    pub name_weight: Option<f32>,
    pub nearest: Vec<NearConcept>,
}

#[derive(Serialize)]
pub(crate) struct NearConcept {
    pub concept_id: String,
    pub concept_name: String,
    pub similarity: f32,
}

#[derive(Default)]
struct Figures {
    network_score: Option<f32>,
    name_weight: Option<f32>,
}

impl Annotator {
    /// Explains each name of the dictionary in the document, each span that the network finds plausible, and each
    /// mention.
    pub fn explain(&self, document: &Document) -> Vec<Explanation> {
        let (lexicon, settings, tokens) = (&self.model.lexicon, &self.settings, document.tokens());
        let glossary = self.glossary(&tokens);
        let generous = AnnotateSettings { threshold: settings.threshold.min(FLOOR), ..settings.clone() };
        let proposals =
            Recogniser::new(&self.model, &generous).propose(slice::from_ref(&tokens), slice::from_ref(&glossary));
        let mentions = self.decide_all(slice::from_ref(document), &proposals).concat();
        let mut rows: BTreeMap<(TokenSpan, usize), Figures> = BTreeMap::new();
        for Candidate { span, entity_type, score, .. } in proposals.concat() {
            rows.entry((span, entity_type)).or_default().network_score = Some(score);
        }
        for name in lexicon.matcher.find(&tokens) {
            rows.entry((name.span, name.entity_type)).or_default().name_weight = Some(self.name_weight(&tokens, &name));
        }
        for key in mentions.iter().filter_map(|mention| Some((tokens.covering(mention.span)?, mention.entity_type))) {
            rows.entry(key).or_default();
        }
        let (mut counter, is_blocked) = (CharCounter::new(&document.text), self.lists.blocker(&tokens));
        let explanation = |((span, entity_type), Figures { network_score, name_weight }): ((TokenSpan, usize), _)| {
            let bytes = tokens.bytes(span);
            let before = &mentions[..mentions.partition_point(|mention| mention.span.start < bytes.end)];
            let rival = before.iter().rfind(|mention| mention.entity_type == entity_type);
            let decision = match rival.filter(|mention| bytes.start < mention.span.end) {
                Some(mention) if mention.span == bytes => "kept",
                _ if is_blocked(span, entity_type) => "blocked",
                _ if glossary.is_short_form(span) => "its definition is no mention",
                _ if name_weight.is_some_and(|weight| weight < settings.name_threshold) => "below name_threshold",
                _ if name_weight.is_none() && network_score.is_none_or(|score| score < settings.threshold) => {
                    "below threshold"
                }
                Some(_) => "overlaps a mention",
                None => "not confirmed",
            };
            let describe = |Neighbour { concept, similarity }| {
                let concept = lexicon.dictionary.concept(concept);
                NearConcept {
                    concept_id: concept.id().into(),
                    concept_name: concept.preferred_name().into(),
                    similarity,
                }
            };
            let nearest = self.linker.nearest(&glossary.expand(&tokens, span), entity_type, NEAREST);
            let chars = counter.convert(bytes);
            Explanation {
                start_char: chars.start,
                end_char: chars.end,
                span: tokens.slice(span).to_owned(),
                entity_type: lexicon.entity_types()[entity_type].clone(),
                decision,
                network_score,
                name_weight,
                nearest: nearest.into_iter().map(describe).collect(),
            }
        };
        rows.into_iter().map(explanation).collect()
    }
}
