//! When the words beside a name show that the text means something else.

use crate::text::numerals::{is_classifier, is_number, is_unit};
use crate::text::{TokenSpan, Tokens, is_greek};

/// Whether `non` stands before the span. `non-small cell lung cancer` is no mention of `small cell lung cancer`.
pub(crate) fn follows_non(tokens: &Tokens, span: TokenSpan) -> bool {
    let hyphen = usize::from(span.start > 0 && tokens.is_hyphen(span.start - 1));
    tokens.before(span.start - hyphen).eq_ignore_ascii_case("non")
}

/// Whether the span's last digits belong to an amount: `Parkinson disease 2 years later`, `glioma 3.5%`.
pub(crate) fn ends_in_amount(tokens: &Tokens, span: TokenSpan) -> bool {
    let last = span.end - 1;
    if !tokens.get(last).ends_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let stands_apart = last > span.start
        && is_number(tokens.get(last))
        && !tokens.is_attached(last)
        && !is_classifier(tokens.get(last - 1));
    let (mark, digits) = (tokens.get_or_empty(span.end), tokens.get_or_empty(span.end + 1));
    let is_joined = tokens.is_attached(span.end) && tokens.is_attached(span.end + 1);
    let goes_on = is_joined
        && is_number(digits)
        && match mark {
            // Two digits or more after a symbol and a full stop are a citation.
            "." => stands_apart || digits.len() == 1,
            "," => stands_apart && digits.len() == 3,
            _ => false,
        };
    let is_range = matches!(mark, "-" | "–" | "to" | "or" | "±") && is_number(digits);
    let unit = tokens.get_or_empty(span.end + if is_range { 2 } else { usize::from(mark == "-" && is_joined) });
    goes_on || stands_apart && is_unit(unit)
}

/// Whether the span is an ion without the sign of its charge, as `Ca2` is in `Ca2+` and in `Ca(2+)`.
pub(super) fn is_part_of_ion(tokens: &Tokens, span: TokenSpan) -> bool {
    let is_element = |rest: &[u8]| matches!(rest, [b'A'..=b'Z', b'a'..=b'z'] | [b'A'..=b'Z', b'a'..=b'z', b'(']);
    matches!(tokens.slice(span).as_bytes(), [rest @ .., b'2' | b'3'] if is_element(rest))
        && tokens.get_or_empty(span.end + usize::from(tokens.get_or_empty(span.end) == "(")) == "+"
}

/// Whether the word looks like a symbol or a part of one, such as `AS1`, `CoV` or `231`.
fn is_symbol(word: &str) -> bool {
    word.len() <= 7
        && !is_greek(word)
        && (word.contains(|c: char| c.is_ascii_digit()) || word.chars().skip(1).any(char::is_uppercase))
}

/// If the span is a symbol that a hyphen joins to a further one, as `TTN` is in `TTN-AS1`: where that one starts.
pub(super) fn symbol_after(tokens: &Tokens, span: TokenSpan) -> Option<usize> {
    let is_joined = tokens.is_joining_hyphen(span.end) && is_symbol(tokens.get(span.end + 1));
    (is_joined && is_symbol(tokens.get(span.start)) && !tokens.slice(span).contains(' ')).then_some(span.end + 1)
}

/// The same on the other side, as for `CoV` in `MERS-CoV`: where that symbol ends.
pub(super) fn symbol_before(tokens: &Tokens, span: TokenSpan) -> Option<usize> {
    let is_joined = span.start > 1 && tokens.is_joining_hyphen(span.start - 1) && is_symbol(tokens.get(span.start - 2));
    let is_short = tokens.slice(span).len() <= 3 && is_symbol(tokens.get(span.start));
    (is_joined && is_short && !is_number(tokens.get(span.start - 2))).then(|| span.start - 1)
}
