//! Names that a text writes with a short form in them.

use super::{Candidate, Evidence};
use crate::lexicon::Matcher;
use crate::link::Link;
use crate::text::{Glossary, TokenSpan, Tokens};

/// How many tokens after a short form are tried.
const REACH: usize = 3;

/// Finds names that are written with a short form in them. `tick-borne encephalitis virus` is found in `TBE virus`, and
/// in `tick-borne encephalitis (TBE) virus`.
pub(super) fn with_short_forms(
    tokens: &Tokens,
    glossary: &Glossary,
    matcher: &Matcher,
    type_count: usize,
) -> Vec<Candidate> {
    let mut found = Vec::new();
    for &(at, index) in &glossary.uses {
        let definition = glossary.definitions[index];
        let is_in_brackets = at == definition.short && definition.long.end < at.start;
        let (start, rest) = if is_in_brackets { (definition.long.start, at.end + 1) } else { (at.start, at.end) };
        let limit = tokens.sentences[tokens.sentence_of(at.start)].end.min(rest + REACH);
        for end in (rest..limit)
            .take_while(|&last| tokens.is_word(last) || tokens.is_hyphen(last))
            .filter(|&last| tokens.is_word(last))
            .map(|last| last + 1)
        {
            let name = format!("{} {}", tokens.slice(definition.long), tokens.slice(TokenSpan::new(rest, end)));
            let name = Tokens::new(&name);
            let candidate = |entity_type| {
                let link = Some(Link::exact(matcher.lookup_tokens(&name, entity_type)?));
                Some(Candidate {
                    span: TokenSpan::new(start, end),
                    entity_type,
                    score: 1.0,
                    evidence: Evidence::Abbreviation,
                    link,
                })
            };
            found.extend((0..type_count).filter_map(candidate));
        }
    }
    found
}
