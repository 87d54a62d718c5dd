//! Counts the names that were doubted, so that none is dropped unseen.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Candidate;
use crate::dictionary::ConceptId;
use crate::lexicon::{Doubt, Match};
use crate::text::Tokens;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct DoubtedName {
    pub concept: ConceptId,
    /// As the text has it.
    pub name: String,
}

#[derive(Clone, Default)]
pub(crate) struct DoubtCounts {
    /// How often it stood in the text, outside any longer mention.
    pub found: u64,
    /// How many of those are no mention, for each reason.
    pub dropped: BTreeMap<Doubt, u64>,
    pub trust: Option<f32>,
}

/// It also counts the names that were kept, because another document may drop them.
#[derive(Default)]
pub(crate) struct DoubtTally(pub HashMap<DoubtedName, DoubtCounts>);

/// An occurrence of a name, with all that speaks against it.
#[derive(Clone, Copy)]
pub(super) struct JudgedName {
    pub name: Match,
    pub trust: Option<f32>,
    pub doubt: Option<Doubt>,
}

impl DoubtTally {
    /// `mentions` are in order of their starts, as `names` are.
    pub(super) fn add(&mut self, tokens: &Tokens, names: &[JudgedName], mentions: &[Candidate]) {
        let (mut mentions, mut furthest) = (mentions.iter().peekable(), BTreeMap::new());
        for &JudgedName { name: Match { span, entity_type, concept, .. }, trust, doubt } in names {
            while let Some(mention) = mentions.next_if(|mention| mention.span.start <= span.start) {
                let around = furthest.entry(mention.entity_type).or_insert(mention.span);
                *around = if mention.span.end > around.end { mention.span } else { *around };
            }
            let around = furthest.get(&entity_type).filter(|around| around.end >= span.end);
            if around.is_some_and(|&around| around != span) || around.is_none() && doubt.is_none() {
                continue;
            }
            let counts = self.0.entry(DoubtedName { concept, name: tokens.slice(span).into() }).or_default();
            counts.found += 1;
            counts.trust = counts.trust.into_iter().chain(trust).reduce(f32::min);
            if let Some(doubt) = doubt.filter(|_| around.is_none()) {
                *counts.dropped.entry(doubt).or_default() += 1;
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (name, more) in other.0 {
            let counts = self.0.entry(name).or_default();
            counts.found += more.found;
            counts.trust = counts.trust.into_iter().chain(more.trust).reduce(f32::min);
            more.dropped.into_iter().for_each(|(doubt, count)| *counts.dropped.entry(doubt).or_default() += count);
        }
    }
}
