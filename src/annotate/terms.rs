//! Maps a term that stands alone to concepts.

use serde::Serialize;

use super::Annotator;
use crate::error::{Error, Result};
use crate::link::Link;

/// One of the concepts for a term. A term that has none gets one row without a concept.
#[derive(Default, Serialize)]
pub(crate) struct TermLink<'a> {
    pub term: &'a str,
    pub rank: Option<usize>,
    pub concept_id: Option<&'a str>,
    pub concept_name: Option<&'a str>,
    pub link_kind: Option<&'a str>,
    pub link_score: Option<f32>,
    pub link_confidence: Option<f32>,
    /// Whether it is the best concept, and close enough for the pipeline's thresholds.
    pub accepted: bool,
}

impl TermLink<'_> {
    /// Says why a text is too long to be a term, if it is.
    pub fn check(term: &str) -> Result<(), String> {
        const LONGEST: usize = 1000;
        if term.len() > LONGEST { Err(format!("a term may have at most {LONGEST} bytes")) } else { Ok(()) }
    }
}

impl Annotator {
    /// The position of the type that `option` names. It need not be named if the model has only one.
    pub fn type_to_link(&self, entity_type: Option<&str>, option: &str) -> Result<usize> {
        let types = self.model.lexicon.entity_types();
        let position = match entity_type {
            Some(wanted) => types.iter().position(|name| name == wanted),
            None => (types.len() == 1).then_some(0),
        };
        position
            .ok_or_else(|| Error::Usage(format!("`{option}` must be one of the model's types: {}", types.join(", "))))
    }

    /// Up to `top` concepts, best first.
    pub fn link_term<'a>(&'a self, term: &'a str, entity_type: usize, top: usize) -> Vec<TermLink<'a>> {
        let dictionary = &self.model.lexicon.dictionary;
        let row = |(rank, link): (usize, Link)| TermLink {
            term,
            rank: Some(rank),
            concept_id: Some(dictionary.concept(link.concept).id()),
            concept_name: Some(dictionary.concept(link.concept).preferred_name()),
            link_kind: Some(link.kind_name()),
            link_score: Some(link.score()),
            link_confidence: Some(link.confidence),
            accepted: rank == 1 && self.accepts(term, link),
        };
        let links = if term.trim().is_empty() { Vec::new() } else { self.nearest(term.trim(), entity_type, top) };
        let rows: Vec<_> = (1..).zip(links).map(row).collect();
        if rows.is_empty() { vec![TermLink { term, ..TermLink::default() }] } else { rows }
    }
}
