//! The figures behind each decision, also for spans that lost.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{AnnotateSettings, Annotator, Lists, Method, Model};
use crate::corpus::Document;
use crate::error::Result;
use crate::text::{CharCounter, TokenSpan};

/// Spans with a lower probability are not worth a line.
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
    pub nearest: Vec<Neighbour>,
}

#[derive(Serialize)]
pub(crate) struct Neighbour {
    pub concept_id: String,
    pub concept_name: String,
    pub similarity: f32,
}

pub(crate) fn explain(
    model: &Model,
    method: Method,
    settings: &AnnotateSettings,
    lists: &Lists,
    document: &Document,
) -> Result<Vec<Explanation>> {
    let (lexicon, documents, tokens) = (&model.lexicon, std::slice::from_ref(document), document.tokens());
    let generous = AnnotateSettings { threshold: settings.threshold.min(FLOOR), ..settings.clone() };
    let proposals = Annotator::new(model, method, &generous, lists)?.propose(documents);
    let annotator = Annotator::new(model, method, settings, lists)?;
    let (mentions, glossary) = (annotator.decide_all(documents, &proposals).concat(), annotator.glossary(&tokens));
    // Each span and type, with its score and its weight.
    let mut rows: BTreeMap<(TokenSpan, usize), [Option<f32>; 2]> = BTreeMap::new();
    proposals[0].iter().for_each(|c| rows.entry((c.span, c.entity_type)).or_default()[0] = Some(c.score));
    for name in lexicon.matcher.find(&tokens) {
        let weight =
            if annotator.reads_context() { model.weights.of(&tokens, name.span, name.entity_type) } else { 1.0 };
        rows.entry((name.span, name.entity_type)).or_default()[1] = Some(weight);
    }
    mentions
        .iter()
        .filter_map(|m| Some((tokens.covering(m.span)?, m.entity_type)))
        .for_each(|key| _ = rows.entry(key).or_default());
    let (mut counter, is_blocked) = (CharCounter::new(&document.text), annotator.lists.blocker(&tokens));
    let explanation = |((span, entity_type), [network_score, name_weight]): ((TokenSpan, usize), [Option<f32>; 2])| {
        let bytes = tokens.bytes(span);
        let before = &mentions[..mentions.partition_point(|mention| mention.span.start < bytes.end)];
        let rival =
            before.iter().rfind(|mention| mention.entity_type == entity_type).filter(|m| bytes.start < m.span.end);
        let decision = match rival {
            Some(mention) if mention.span == bytes => "kept",
            _ if is_blocked(span, entity_type) => "blocked",
            _ if glossary.uses_in(span).any(|(at, _)| at == span) => "its definition is no mention",
            _ if name_weight.is_some_and(|weight| weight < settings.name_threshold) => "below name_threshold",
            _ if name_weight.is_none() && network_score.is_none_or(|score| score < settings.threshold) => {
                "below threshold"
            }
            Some(_) => "overlaps a mention",
            None => "not confirmed",
        };
        let neighbour = |link: crate::dictionary::Link| {
            let concept = lexicon.dictionary.concept(link.concept);
            Neighbour {
                concept_id: concept.id().into(),
                concept_name: concept.preferred_name().into(),
                similarity: link.score,
            }
        };
        let chars = counter.convert(bytes);
        Explanation {
            start_char: chars.start,
            end_char: chars.end,
            span: tokens.slice(span).to_owned(),
            entity_type: lexicon.entity_types()[entity_type].clone(),
            decision,
            network_score,
            name_weight,
            nearest: lexicon
                .nearest(&glossary.expand(&tokens, span), entity_type, NEAREST)
                .into_iter()
                .map(neighbour)
                .collect(),
        }
    };
    Ok(rows.into_iter().map(explanation).collect())
}
