//! The figures behind each decision, also for spans that lost.

use std::collections::BTreeMap;
use std::slice;

use serde::Serialize;

use super::doubted::{JudgedName, partition};
use super::recogniser::Recogniser;
use super::{AnnotateSettings, Annotator, Candidate};
use crate::corpus::Document;
use crate::lexicon::Doubt;
use crate::lexicon::surroundings::{ends_in_amount, follows_non};
use crate::link::{Link, LinkContext};
use crate::text::{CharCounter, TokenSpan};

/// A span that the network scores below this is not listed, unless it is a name or a mention.
const FLOOR: f32 = 0.1;
/// So many mentions before a span's end are searched for those that overlap it.
const NEARBY_MENTIONS: usize = 64;
const NEAREST: usize = 3;

#[derive(Serialize)]
pub(crate) struct Explanation {
    start_char: u32,
    end_char: u32,
    pub span: String,
    pub entity_type: String,
    /// `kept`, or why not.
    pub decision: &'static str,
    /// Why the name is doubted, if its trust is below `name_threshold`.
    pub reason: Option<&'static str>,
    /// `None` if it is below 0.1, or there is no network.
    pub network_score: Option<f32>,
    /// The trust in it. `None` unless the span is a name of the dictionary.
    pub name_weight: Option<f32>,
    pub nearest: Vec<NearConcept>,
    /// The words that make a kept mention negated, and those that make it uncertain.
    pub negation_cue: Option<String>,
    pub uncertainty_cue: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct NearConcept {
    pub concept_id: String,
    pub concept_name: String,
    pub similarity: f32,
    pub confidence: f32,
}

#[derive(Default)]
struct Figures {
    network_score: Option<f32>,
    name_weight: Option<f32>,
    doubt: Option<Doubt>,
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
        let (verdicts, mut judged) = (self.verdicts(&tokens), self.judge_names(&tokens));
        verdicts.amend(&tokens, &mut judged);
        let (names, _) = partition(&judged);
        let context = LinkContext::new(&tokens, &glossary, &names);
        for JudgedName { name, trust, doubt } in judged {
            let figures = rows.entry((name.span, name.entity_type)).or_default();
            (figures.name_weight, figures.doubt) = (trust.or(Some(1.0)), doubt);
        }
        for key in mentions.iter().filter_map(|mention| Some((tokens.covering(mention.span)?, mention.entity_type))) {
            rows.entry(key).or_default();
        }
        let mut counter = CharCounter::new(&document.text);
        let explanation =
            |((span, entity_type), Figures { network_score, name_weight, doubt }): ((TokenSpan, usize), _)| {
                let bytes = tokens.bytes(span);
                let before = &mentions[..mentions.partition_point(|mention| mention.span.start < bytes.end)];
                let rivals = before
                    .iter()
                    .rev()
                    .take(NEARBY_MENTIONS)
                    .filter(|mention| mention.entity_type == entity_type && bytes.start < mention.span.end);
                let refusal = doubt.filter(|doubt| matches!(doubt, Doubt::Blocked | Doubt::Corrected));
                let refusal = refusal
                    .or_else(|| self.refusal(&Candidate::of_network(span, entity_type, 1.0), &verdicts, &context));
                let kept = rivals.clone().find(|mention| mention.span == bytes);
                let cues = kept.and_then(|mention| mention.assertion).unwrap_or_default();
                let decision = match rivals.clone().next() {
                    _ if kept.is_some() => "kept",
                    _ if refusal.is_some() => refusal.map_or("", Doubt::text),
                    _ if glossary.is_short_form(span) => Doubt::DefinedOtherwise.text(),
                    _ if doubt.is_some_and(Doubt::is_from_trust) => "below name_threshold",
                    _ if doubt.is_some() => doubt.map_or("", Doubt::text),
                    _ if follows_non(&tokens, span) => Doubt::AfterNon.text(),
                    _ if ends_in_amount(&tokens, span) => Doubt::Amount.text(),
                    _ if name_weight.is_none() && network_score.is_none_or(|score| score < settings.threshold) => {
                        "below threshold"
                    }
                    Some(_) => "overlaps a mention",
                    None => "not confirmed",
                };
                let describe = |link: Link| {
                    let concept = lexicon.dictionary.concept(link.concept);
                    NearConcept {
                        concept_id: concept.id().into(),
                        concept_name: concept.preferred_name().into(),
                        similarity: link.score(),
                        confidence: link.confidence,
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
                    reason: doubt.filter(|doubt| doubt.is_from_trust()).map(Doubt::text),
                    network_score,
                    name_weight,
                    negation_cue: cues.negation.map(|cue| cue.of(&document.text).to_owned()),
                    uncertainty_cue: cues.uncertainty.map(|cue| cue.of(&document.text).to_owned()),
                    nearest: nearest.into_iter().map(describe).collect(),
                }
            };
        rows.into_iter().map(explanation).collect()
    }
}
