//! Folds away what does not change a name's meaning: case, accents, hyphens, possessives, plurals,
//! British spellings and Greek letters. Names and text go through the same code.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Tokens;
use super::numerals::{is_classifier, is_number, roman_value};
use super::sentences::is_abbreviated;
use super::tokens::is_invisible;

const GREEK: [&str; 25] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu", "xi",
    "omicron", "pi", "rho", "sigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega",
];

/// Appends the folded form of one token. Tokens that a name may have or lack, such as hyphens, add nothing.
///
/// Folded words are compared without the spaces between them, so that `beta-carotene` equals `betacarotene`. A space
/// therefore follows only numbers and single letters, where it matters: `1,2` is not `12`, and `S. ales` is not
/// `sales`.
pub(crate) fn fold_token(tokens: &Tokens, index: usize, out: &mut Vec<u8>) {
    let token = tokens.get(index);
    if !tokens.is_word(index) {
        fold_mark(tokens, index, out);
    } else if !token.is_ascii() {
        fold_word(spell_out(token).as_bytes(), true, out);
    } else if let Some(value) = roman_value(token).filter(|_| token.len() > 1 || follows_classifier(tokens, index)) {
        // Alone, `I`, `V` and `X` are more often letters: `factor X` has a number, but `fragile X` has none.
        fold_word(value.to_string().as_bytes(), true, out);
    } else if !tokens.is_possessive(index) {
        fold_word(token.as_bytes(), !is_broken_off(tokens, index), out);
    }
}

fn follows_classifier(tokens: &Tokens, index: usize) -> bool {
    is_classifier(tokens.before(index - usize::from(index > 0 && tokens.is_joining_hyphen(index - 1))))
}

/// Whether the word is cut by a hyphen at the end of a line. The `s` of `metas-` then marks no plural.
pub(super) fn is_broken_off(tokens: &Tokens, index: usize) -> bool {
    !tokens.is_attached(index + 2) && tokens.is_joining_hyphen(index + 1)
}

fn fold_mark(tokens: &Tokens, index: usize, out: &mut Vec<u8>) {
    let (mark, before, after) = (tokens.get(index), tokens.before(index), tokens.get_or_empty(index + 1));
    let is_attached = tokens.is_attached(index);
    match mark {
        "/" => {}
        "." if is_attached && is_abbreviated(before) => {}
        _ if tokens.is_hyphen(index) || mark == "⁻" => out.extend(is_minus(tokens, index).then_some(b'-')),
        // A long dash between two people's names stands for a hyphen: `Guillain—Barré`.
        "—" if is_attached && tokens.is_attached(index + 1) && is_capitalised(before) && is_capitalised(after) => {}
        // After a position in a molecule, an apostrophe is a prime: `4'-hydroxy` is not `4-hydroxy`.
        _ if tokens.is_apostrophe(index) => {
            let follows_position = is_number(before) || before == "N" || index > 0 && tokens.is_apostrophe(index - 1);
            out.extend(
                (is_attached && follows_position && matches!(after, "-" | "," | "'" | "′" | "‐" | "–"))
                    .then_some(b'\''),
            );
        }
        "″" => out.extend(b"''"),
        "(" | ")" if is_index_bracket(tokens, index) => {}
        "[" | "{" => out.push(b'('),
        "]" | "}" => out.push(b')'),
        "⁺" => out.push(b'+'),
        _ => out.extend_from_slice(mark.as_bytes()),
    }
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase)
}

/// Whether a hyphen says that a marker is absent, as in `CD4- T cells`. In `TNF- alpha` it is only badly spaced.
fn is_minus(tokens: &Tokens, index: usize) -> bool {
    let (marker, next) = (tokens.before(index), tokens.get_or_empty(index + 1));
    tokens.is_attached(index)
        && !tokens.is_attached(index + 1)
        && marker.starts_with(char::is_uppercase)
        && !marker.ends_with(char::is_lowercase)
        && marker.len() > 1
        && next.len() + usize::from(next.starts_with(char::is_uppercase)) > 1
        && !next.starts_with(|c: char| c.is_ascii_digit())
        && !is_greek(next)
        && !tokens.is_joining_hyphen(index)
}

/// Whether a bracket stands for a subscript or a superscript, as MEDLINE writes them: `H(2)O(2)`, `Ca(2+)`. After an
/// ordinary word, as in `asthma(3)`, the number is a citation.
pub(crate) fn is_index_bracket(tokens: &Tokens, index: usize) -> bool {
    let opens = |open: usize| {
        let base = tokens.before(open);
        let is_symbol = || base.len() <= 2 || base.ends_with(char::is_uppercase) || is_greek(base);
        let inside = tokens.get_or_empty(open + 1);
        let has_number = inside.len() <= 3 && inside.starts_with(|c: char| c.is_ascii_digit());
        let sign = open + 1 + usize::from(has_number);
        let close = sign + usize::from(tokens.get_or_empty(sign) == "+");
        let is_whole = tokens.get_or_empty(open) == "(" && close > open + 1 && tokens.get_or_empty(close) == ")";
        (is_whole && tokens.is_attached(open) && base.starts_with(char::is_alphabetic) && is_symbol()).then_some(close)
    };
    match tokens.get_or_empty(index) {
        "(" => opens(index).is_some(),
        ")" => [2, 3].into_iter().any(|back| index.checked_sub(back).and_then(opens) == Some(index)),
        _ => false,
    }
}

/// Whether the word is one Greek letter, or its name.
pub(crate) fn is_greek(word: &str) -> bool {
    word.len() == 2 && word.starts_with(|c| matches!(c, 'α'..='ω'))
        || GREEK.iter().any(|name| name.eq_ignore_ascii_case(word))
}

/// Returns the text in lower case, without accents, and with Greek letters spelt out.
pub(crate) fn spell_out(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut plain = String::new();
    for c in text.nfkd().filter(|&c| !is_invisible(c) && !is_combining_mark(c)).flat_map(char::to_lowercase) {
        match c {
            'α'..='ω' => plain.push_str(GREEK[c as usize - 'α' as usize]),
            'æ' | 'œ' => plain.push('e'),
            'ø' => plain.push('o'),
            'ß' => plain.push_str("ss"),
            _ => plain.push(c),
        }
    }
    plain
}

/// The folded words of a text with one space between them, for comparing by characters.
pub(crate) fn fold_words(text: &str) -> Vec<u8> {
    let (tokens, mut out) = (Tokens::new(text), Vec::new());
    for index in (0..tokens.len()).filter(|&index| tokens.is_word(index)) {
        fold_token(&tokens, index, &mut out);
        if out.last().is_some_and(|&last| last != b' ') {
            out.push(b' ');
        }
    }
    out.pop();
    out
}

/// Only a word that `is_whole` can be a plural.
fn fold_word(word: &[u8], is_whole: bool, out: &mut Vec<u8>) {
    for run in word.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let start = out.len();
        if run.len() == 1 || run[0].is_ascii_digit() {
            out.extend(run.iter().map(u8::to_ascii_lowercase));
            out.push(b' ');
            continue;
        }
        for (position, byte) in run.iter().map(u8::to_ascii_lowercase).enumerate() {
            let is_long = run.len() > 4;
            match (&out[start..], byte) {
                ([.., b'a' | b'o'], b'e')
                    if is_long && (position + 2 < run.len() || run[position + 1..].eq_ignore_ascii_case(b"a")) =>
                {
                    out.truncate(out.len() - 1)
                }
                ([_, _, _, .., b'o', b'u'], b'r') => out.truncate(out.len() - 1),
                ([.., b's', b'u', b'l', b'p'], b'h') => {
                    out.pop();
                    out.push(b'f');
                    continue;
                }
                ([.., b'l', b'e', b'u'], b'c') if run.get(position + 1).is_some_and(|c| c | 0x20 == b'o') => {
                    out.push(b'k');
                    continue;
                }
                _ => {}
            }
            out.push(byte);
        }
        let is_plural_acronym = matches!(run, [.., a, b, b's'] if a.is_ascii_uppercase() && b.is_ascii_uppercase());
        let (cut, add): (usize, &[u8]) = match &out[start..] {
            _ if !is_whole => (0, b""),
            _ if is_plural_acronym => (1, b""),
            [_, _, .., b'i', b'e', b's'] => (3, b"y"),
            [.., b's', b's', b'e', b's'] | [.., b's' | b'c', b'h', b'e', b's'] | [_, _, .., b'x', b'e', b's'] => {
                (2, b"")
            }
            [_, .., b'c', b'h', b'e'] => (1, b""),
            [_, _, .., before, b's'] if !matches!(before, b's' | b'i' | b'u') => (1, b""),
            _ => (0, b""),
        };
        out.truncate(out.len() - cut);
        out.extend_from_slice(add);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{TextHash, TokenSpan};

    fn key(text: &str) -> TextHash {
        let tokens = Tokens::new(text);
        tokens.key(TokenSpan::new(0, tokens.len()))
    }

    #[test]
    fn spellings_of_one_name_have_the_same_hash() {
        for (a, b) in [
            ("β-Thalassaemias", "beta thalassemia"),
            ("Crohn’s disease", "CROHN DISEASE"),
            ("Sjo\u{308}gren", "Sjögren"),
            ("oedema of tumours", "edema of tumor"),
            ("heart\u{200b}failure", "heart\nfailure"),
            ("vitamin B12", "Vitamin B-12"),
            ("E. coli", "E coli"),
            ("neuropathies", "neuropathy"),
            ("headaches", "headache"),
            ("sulphates", "sulfate"),
        ] {
            assert_eq!(key(a), key(b), "{a} and {b}");
        }
    }

    #[test]
    fn different_names_have_different_hashes() {
        for (a, b) in
            [("type 1 2", "type 12"), ("S. ales", "sales"), ("heart. Failure", "heart failure"), ("four", "for")]
        {
            assert_ne!(key(a), key(b), "{a} and {b}");
        }
    }
}
