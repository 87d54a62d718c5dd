//! Where a sentence ends.

use super::{Tokens, is_function_word};

const ABBREVIATIONS: [&str; 22] = [
    "al", "approx", "bv", "ca", "cf", "cv", "Dr", "Eq", "Fig", "Figs", "Mr", "Mrs", "No", "pv", "ref", "sp", "spp",
    "ssp", "St", "subsp", "var", "vs",
];

/// Whether a full stop after `word` may mark an abbreviation.
pub(super) fn is_abbreviated(word: &str) -> bool {
    (word.len() == 1 && word.as_bytes()[0].is_ascii_alphabetic()) || ABBREVIATIONS.contains(&word)
}

/// Whether token `next`, which follows a mark, starts a new sentence.
pub(super) fn ends_before(tokens: &Tokens, next: usize) -> bool {
    if tokens.is_attached(next) {
        return false;
    }
    let is_closer = matches!(tokens.get(next - 1), ")" | "]" | "\"" | "”") && tokens.is_attached(next - 1);
    let stop = next - 1 - usize::from(is_closer);
    if !matches!(tokens.get(stop), "." | "?" | "!") {
        return false;
    }
    let word = tokens.get(next);
    if tokens.get(stop) == "." && stop > 0 && is_abbreviated(tokens.get(stop - 1)) {
        // `vitamin D. The` and `hepatitis B. Patients` end a sentence; `E. coli` and `i.e. DNA` do not.
        let is_capital = |word: &str| word.starts_with(char::is_uppercase);
        let before = tokens.get(stop - 1);
        return is_capital(word) && (is_function_word(word) || before.len() == 1 && is_capital(before));
    }
    if tokens.is_word(next) { !word.chars().all(char::is_lowercase) } else { matches!(word, "(" | "[" | "\"" | "“") }
}

/// Whether a line break before token `next` ends a sentence that has no full stop, as headings and list items have
/// none. Text that is merely wrapped goes on.
pub(super) fn line_ends_before(tokens: &Tokens, next: usize) -> bool {
    /// Wrapped text has longer lines than this.
    const SHORT_LINE_BYTES: usize = 40;
    let gap = tokens.gap_before(next);
    let Some(line_break) = gap.find('\n') else { return false };
    let word = tokens.get(next);
    let is_bullet = (tokens.is_hyphen(next) || matches!(word, "*" | "•" | "·" | "—")) && !tokens.is_attached(next + 1);
    let follows_short_line = || {
        let before = &tokens.text.as_bytes()[..tokens.tokens[next - 1].span.end as usize + line_break];
        before.len() < SHORT_LINE_BYTES || before[before.len() - SHORT_LINE_BYTES..].contains(&b'\n')
    };
    let is_open = tokens.is_hyphen(next - 1) || tokens.get(next - 1) == "," || is_function_word(tokens.get(next - 1));
    gap[line_break + 1..].contains('\n') && !tokens.is_hyphen(next - 1)
        || is_bullet
        || word.starts_with(char::is_uppercase) && !is_open && follows_short_line()
}
