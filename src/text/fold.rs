//! Folds away what does not change a name's meaning: case, accents, hyphens, possessives, plurals,
//! British spellings and Greek letters. Names and text go through the same code.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Tokens;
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
        let is_optional = tokens.is_hyphen(index)
            || tokens.is_apostrophe(index)
            || token == "/"
            || (token == "." && tokens.is_attached(index) && is_abbreviated(tokens.get(index - 1)));
        match token {
            _ if is_optional => {}
            "[" | "{" => out.push(b'('),
            "]" | "}" => out.push(b')'),
            "⁺" => out.push(b'+'),
            _ => out.extend_from_slice(token.as_bytes()),
        }
    } else if token.is_ascii() {
        if !tokens.is_possessive(index) {
            fold_word(token.as_bytes(), out);
        }
    } else {
        fold_word(spell_out(token).as_bytes(), out);
    }
}

/// Returns the text in lower case, without accents, and with Greek letters spelt out.
pub(super) fn spell_out(text: &str) -> String {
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

fn fold_word(word: &[u8], out: &mut Vec<u8>) {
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
                ([.., b'a' | b'o'], b'e') if is_long && position + 2 < run.len() => out.truncate(out.len() - 1),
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
