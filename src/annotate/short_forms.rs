//! Gives each use of a short form the type and concept of its long form.

use super::{Candidate, Evidence};
use crate::link::Link;
use crate::text::{Definition, Glossary, TokenSpan};

/// How many mentions back the end of a long form is looked for.
const NEARBY_MENTIONS: usize = 32;

/// A candidate for each use of a short form, and each type that its definition has a meaning in.
///
/// The meaning is that of the mention that ends the long form, or else what `on_its_own` gives for the definition
/// and the type. `mentions` are linked, and in order of their starts.
pub(super) fn candidates(
    glossary: &Glossary,
    mentions: &[Candidate],
    type_count: usize,
    on_its_own: impl Fn(Definition, usize) -> Option<Link>,
) -> Vec<Candidate> {
    let meanings_of = |&definition: &Definition| -> Vec<_> {
        let before = &mentions[..mentions.partition_point(|mention| mention.span.start < definition.long.end)];
        let meaning = |entity_type| {
            let mut nearby = before.iter().rev().take(NEARBY_MENTIONS);
            match nearby.find(|mention| mention.entity_type == entity_type && mention.span.end == definition.long.end) {
                Some(long) => Some((entity_type, long.score, long.link)),
                None => on_its_own(definition, entity_type).map(|link| (entity_type, 1.0, Some(link))),
            }
        };
        (0..type_count).filter_map(meaning).collect()
    };
    let meanings: Vec<_> = glossary.definitions.iter().map(meanings_of).collect();
    let of_use = |&(span, definition): &(TokenSpan, usize)| {
        meanings[definition].iter().map(move |&(entity_type, score, link)| Candidate {
            span,
            entity_type,
            score,
            evidence: Evidence::Abbreviation,
            link,
        })
    };
    glossary.uses.iter().flat_map(of_use).collect()
}
