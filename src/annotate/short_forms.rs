//! Gives each use of a short form the type and concept of its long form.

use super::{Candidate, Evidence};
use crate::link::Link;
use crate::text::{Definition, Glossary, TokenSpan, Tokens};

/// How many of the preceding mentions are searched for one that ends where the long form does.
const NEARBY_MENTIONS: usize = 32;

/// Returns a candidate for each use of a short form, in each entity type in which it has a meaning.
///
/// A short form takes the score and concept of the mention that ends where its long form ends. If there is no such
/// mention, `on_its_own` may still give it a concept. `mentions` must be linked, and in order of their starts.
pub(super) fn candidates(
    tokens: &Tokens,
    glossary: &Glossary,
    mentions: &[Candidate],
    type_count: usize,
    on_its_own: impl Fn(Definition, usize) -> Option<Link>,
) -> Vec<Candidate> {
    let meanings_of = |&definition: &Definition| -> Vec<_> {
        let before = &mentions[..mentions.partition_point(|mention| mention.span.start < definition.long.end)];
        let meaning = |entity_type| {
            let mut nearby = before.iter().rev().take(NEARBY_MENTIONS);
            match nearby.find(|mention| mention.entity_type == entity_type && is_head(tokens, definition, mention.span))
            {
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

/// Whether a mention says what the long form is. `depression` does in `major depression`, but not after the
/// preposition in `Rating Scale for Depression`.
fn is_head(tokens: &Tokens, Definition { long, .. }: Definition, mention: TokenSpan) -> bool {
    let is_preposition = |index: usize| {
        !tokens.is_attached(index)
            && matches!(tokens.get(index), "of" | "on" | "for" | "in" | "with" | "to" | "against" | "after" | "from")
    };
    mention.end == long.end && !(long.start..mention.start).any(is_preposition)
}
