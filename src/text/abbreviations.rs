//! Finds definitions of abbreviations: `long form (SF)`, `SF (long form)`, and `SF, long form` as in a legend.
//!
//! As in Schwartz and Hearst (2003), the short form's characters must occur in order in the long form. They take the
//! shortest text for which that holds. This takes the text that [`alignment`] finds most natural, and refuses unnatural
//! ones.

use super::{TokenSpan, Tokens, alignment, is_clause_word, is_function_word};

/// The most tokens that are searched after an opening bracket for its end, and before it for a long form.
const MAX_TOKENS: usize = 40;
const MAX_SHORT_CHARACTERS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition {
    pub short: TokenSpan,
    pub long: TokenSpan,
}

pub(crate) fn definitions(tokens: &Tokens) -> Vec<Definition> {
    let mut found = Vec::new();
    for &sentence in &tokens.sentences {
        for open in (sentence.start + 1..sentence.end).filter(|&open| !tokens.is_word(open)) {
            match tokens.get(open) {
                "(" | "[" => found.extend(definition_at(tokens, sentence, open)),
                "," | "=" | ":" => found.extend(legend_entry_at(tokens, sentence, open)),
                _ => {}
            }
        }
    }
    found.sort_by_key(|definition: &Definition| definition.short.start);
    found
}

/// An entry such as `RA, rheumatoid arthritis;` or `RA = rheumatoid arthritis`. Ordinary prose has such commas too,
/// so the entry must stand alone between marks, and the whole long form must fit the short one.
fn legend_entry_at(tokens: &Tokens, sentence: TokenSpan, separator: usize) -> Option<Definition> {
    if tokens.get(separator - 1).bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    let start = (sentence.start..separator)
        .rev()
        .take(MAX_SHORT_CHARACTERS)
        .find(|&index| tokens.is_word(index) && (!tokens.is_attached(index) || tokens.before(index) == "("))?;
    let (short, is_equation) = (TokenSpan::new(start, separator), tokens.get(separator) == "=");
    let stands_alone = start == sentence.start
        || matches!(tokens.before(start), ";" | ":" | "(")
        || is_equation && tokens.before(start) == ",";
    let text = tokens.slice(short);
    if !stands_alone || text.chars().filter(|c| c.is_uppercase()).count() < 2 || !is_short_form(tokens, short) {
        return None;
    }
    let mut rest = (separator + 1..sentence.end).take(MAX_TOKENS);
    let end = rest.find(|&index| matches!(tokens.get(index), ";" | "." | "," | "(" | ")")).unwrap_or(sentence.end);
    let is_closed = matches!(tokens.get_or_empty(end), ";" | "." | ")") || end == sentence.end || is_equation;
    let long = Some(TokenSpan::new(separator + 1, end))
        .filter(|long| is_closed && (1..MAX_TOKENS).contains(&long.range().len()))?;
    let is_prose =
        long.range().any(|index| is_clause_word(tokens.get(index))) || is_function_word(tokens.get(long.start));
    let is_whole = || {
        alignment::start_of_long_form(text, tokens, long)
            .is_some_and(|first| with_locants(tokens, long.start, first) == long.start)
    };
    (!is_prose && tokens.slice(long).len() > 2 * text.len() && is_whole()).then_some(Definition { short, long })
}

fn definition_at(tokens: &Tokens, sentence: TokenSpan, open: usize) -> Option<Definition> {
    let (inside, close) = bracketed(tokens, open, sentence.end.min(open + MAX_TOKENS))?;
    // Brackets inside a word belong to a formula.
    if tokens.is_attached(open)
        && (tokens.is_attached(close + 1) && tokens.is_word(close + 1)
            || inside.range().len() == 1 && tokens.slice(inside).len() < 3)
    {
        return None;
    }
    // Most brackets hold only numbers, and can be dismissed at once.
    if !tokens.slice(inside).contains(char::is_alphabetic) {
        return None;
    }
    let before = phrase_before(tokens, sentence.start.max(open.saturating_sub(MAX_TOKENS)), open)?;
    let forward = || {
        let short = Some(inside).filter(|&short| is_short_form(tokens, short))?;
        let start = alignment::start_of_long_form(tokens.slice(short), tokens, before)?;
        Some(Definition { short, long: TokenSpan::new(with_locants(tokens, before.start, start), before.end) })
    };
    let backward = || {
        let start = (before.start..before.end).rev().find(|&index| !tokens.is_attached(index))?;
        let short = Some(TokenSpan::new(start, before.end)).filter(|&short| is_short_form(tokens, short))?;
        let text = tokens.slice(short);
        let start = alignment::start_of_long_form(text, tokens, inside)?;
        let is_whole = with_locants(tokens, inside.start, start) == inside.start;
        (is_whole && text.chars().skip(1).any(char::is_uppercase)).then_some(Definition { short, long: inside })
    };
    let is_plausible = |definition: &Definition| {
        let (short, long) = (tokens.slice(definition.short), tokens.slice(definition.long));
        let is_balanced = long.find([')', ']']).is_none_or(|close| long[..close].contains(['(', '[']));
        is_balanced && long.len() > short.len() + 1 && !long.split([' ', '-']).any(|word| word == short)
    };
    forward().filter(is_plausible).or_else(|| backward().filter(is_plausible))
}

/// Returns the bracket's content up to any remark, such as `HF` in `(HF; n = 12)`, and the position of the closing
/// bracket.
fn bracketed(tokens: &Tokens, open: usize, limit: usize) -> Option<(TokenSpan, usize)> {
    let (mut depth, mut end) = (0, None);
    for index in open + 1..limit {
        match tokens.get(index) {
            "(" | "[" => depth += 1,
            ")" | "]" if depth > 0 => depth -= 1,
            ")" | "]" => {
                return Some((TokenSpan::new(open + 1, end.unwrap_or(index)), index)).filter(|(s, _)| s.start < s.end);
            }
            "," | ";" | ":" if depth == 0 && !tokens.is_attached(index + 1) => end = end.or(Some(index)),
            _ => {}
        }
    }
    None
}

/// The tokens before `open` that a long form may take, without closing quotation marks.
fn phrase_before(tokens: &Tokens, earliest: usize, open: usize) -> Option<TokenSpan> {
    let end = open
        - usize::from(
            matches!(tokens.get(open - 1), "\"" | "”" | "'" | "’")
                && open >= earliest + 2
                && !tokens.get(open - 2).ends_with('s'),
        );
    let is_boundary = |&index: &usize| match tokens.get(index) {
        ";" | ":" => !tokens.is_attached(index + 1),
        "(" | "[" => !tokens.is_attached(index) && !(index..end).any(|later| matches!(tokens.get(later), ")" | "]")),
        word => is_clause_word(word) && !tokens.is_attached(index) && !tokens.is_attached(index + 1),
    };
    let start = (earliest..end).rev().find(is_boundary).map_or(earliest, |boundary| boundary + 1);
    (start < end).then_some(TokenSpan::new(start, end))
}

fn is_short_form(tokens: &Tokens, span: TokenSpan) -> bool {
    let text = tokens.slice(span);
    let (words, characters) = (text.split_whitespace().count(), text.chars().filter(|c| c.is_alphanumeric()).count());
    let has_capital = text.contains(char::is_uppercase);
    characters <= MAX_SHORT_CHARACTERS
        && text.contains(char::is_alphabetic)
        && !text.contains(['=', '<', '>', '%', '≤', '≥'])
        && !is_function_word(text)
        && text.split_once(' ').is_none_or(|(first, _)| first.parse::<f32>().is_err())
        && if has_capital {
            words <= 2
        } else {
            words == 1 && (2..=5).contains(&characters) && !text.starts_with(|c: char| c.is_ascii_digit())
        }
}

/// Moves the start of a long form back over chemical prefixes that the short form leaves out, such as the `6-` of
/// `6-mercaptopurine (MP)`.
fn with_locants(tokens: &Tokens, earliest: usize, start: usize) -> usize {
    let is_locant = |index: usize| {
        let token = tokens.get(index);
        !tokens.is_word(index) && token != "/"
            || token.chars().count() <= 2
            || matches!(token, "alpha" | "beta" | "gamma" | "cis" | "trans")
    };
    let mut first = start;
    while first > earliest && tokens.is_attached(first) && is_locant(first - 1) {
        first -= 1;
    }
    if tokens.is_attached(first) { start } else { (first..start).find(|&index| tokens.is_word(index)).unwrap_or(start) }
}

#[cfg(test)]
#[path = "abbreviations_tests.rs"]
mod tests;
