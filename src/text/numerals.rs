//! Numbers in names: Roman numerals, and the words that tell a subtype's number from a count.

const ROMAN: [&str; 13] = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii"];

/// Words that are followed by the number or letter of a kind.
const CLASSIFIERS: &str = "type subtype class grade stage group phase factor complex form category level nerve";

/// Words that show the number before them to be an amount.
const UNITS: &str = "% second minute min hour hr h day d week wk month mo year yr y decade time fold percent \
                     g mg µg μg ug ng kg l ml mm cm mmol iu dose";

fn is_among(words: &str, word: &str) -> bool {
    let singular = word.strip_suffix('s').unwrap_or(word);
    word.len() <= 10 && words.split(' ').any(|known| known.eq_ignore_ascii_case(singular) || known == word)
}

pub(crate) fn is_classifier(word: &str) -> bool {
    is_among(CLASSIFIERS, word)
}

/// A single capital, as in `HIV-1 G`, is no unit.
pub(crate) fn is_unit(word: &str) -> bool {
    !(word.len() == 1 && word.starts_with(char::is_uppercase)) && is_among(UNITS, word)
}

pub(crate) fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The value of a numeral from I to XIII, written all in capitals or all in small letters. `xi` is the Greek letter.
pub(crate) fn roman_value(word: &str) -> Option<usize> {
    let is_numeral = |letters: &[u8]| word.len() <= 4 && word.bytes().all(|byte| letters.contains(&byte));
    (is_numeral(b"IVX") || is_numeral(b"ivx") && word != "xi").then_some(())?;
    ROMAN.iter().position(|numeral| numeral.eq_ignore_ascii_case(word)).map(|position| position + 1)
}
