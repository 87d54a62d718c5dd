//! The names that were doubted, so that none is dropped unseen.

use std::collections::BTreeMap;

use super::{Candidate, DroppedName};
use crate::lexicon::{Doubt, Match};
use crate::text::Tokens;

/// An occurrence of a name, with all that speaks against it.
#[derive(Clone, Copy)]
pub(super) struct JudgedName {
    pub name: Match,
    pub trust: Option<f32>,
    pub doubt: Option<Doubt>,
}

impl JudgedName {
    pub fn plain(name: Match) -> Self {
        Self { name, trust: None, doubt: None }
    }
}

/// The names that count, and those that not even a network may find: they have too little trust, or are a family's.
pub(super) fn partition(judged: &[JudgedName]) -> (Vec<Match>, Vec<Match>) {
    let by_rule = judged.iter().filter(|judged| matches!(judged.name.doubt, None | Some(Doubt::FamilyName)));
    let having = |is_doubted| {
        by_rule.clone().filter(|judged| judged.doubt.is_some() == is_doubted).map(|judged| judged.name).collect()
    };
    (having(false), having(true))
}

/// `mentions` are in order of their starts, as `names` are.
pub(super) fn dropped<'a>(
    tokens: &Tokens,
    names: impl Iterator<Item = JudgedName>,
    mentions: impl Iterator<Item = &'a Candidate>,
) -> Vec<DroppedName> {
    let (mut mentions, mut furthest) = (mentions.peekable(), BTreeMap::new());
    let if_dropped = |JudgedName { name: Match { span, entity_type, concept, .. }, trust, doubt }| {
        let reason = doubt?;
        while let Some(mention) = mentions.next_if(|mention| mention.span.start <= span.start) {
            let end = furthest.entry(mention.entity_type).or_insert(0);
            *end = mention.span.end.max(*end);
        }
        let is_covered = furthest.get(&entity_type).is_some_and(|&end| end >= span.end);
        (!is_covered).then(|| DroppedName { span: tokens.bytes(span), concept, trust, reason })
    };
    names.filter_map(if_dropped).collect()
}
