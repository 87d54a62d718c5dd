//! What folding forgets about a name, but a match must still respect.
//!
//! Folding drops spaces, plurals and case, so `act in` folds like `actin`, and `hepatitis a` like `hepatitis A`.

use crate::text::{TextHash, TokenSpan, Tokens, is_function_word, is_greek};

/// Prefixes that are often written apart from their word.
const LOOSE_PREFIXES: [&str; 7] = ["non", "over", "under", "after", "co", "de", "re"];
const BREAK_BITS: u32 = 27;

const STARTS_WITH_CAPITAL_A: u32 = 1 << BREAK_BITS;
const ENDS_WITH_CAPITAL_A: u32 = 2 << BREAK_BITS;
/// As in `Graves disease`, where the `s` is no plural.
const HAS_PROPER_NOUN_IN_S: u32 = 4 << BREAK_BITS;
const HAS_SPACED_DASH: u32 = 8 << BREAK_BITS;
const ENDS_IN_S: u32 = 16 << BREAK_BITS;

/// The flags above, and below them a Bloom filter of the places where the name's words end.
#[derive(Clone, Copy)]
pub(super) struct Spelling(pub u32);

fn break_bit(before: TextHash) -> u32 {
    1 << ((before.hash.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) % u64::from(BREAK_BITS))
}

/// Each token but the first, with the hash of those before it.
fn places(tokens: &Tokens, span: TokenSpan) -> impl Iterator<Item = (usize, TextHash)> {
    let hashes = tokens.keys()[span.range()].iter().scan(TextHash::EMPTY, |so_far, &next| {
        *so_far = so_far.then(next);
        Some(*so_far)
    });
    (span.start + 1..span.end).zip(hashes)
}

fn is_spaced_dash(tokens: &Tokens, index: usize) -> bool {
    tokens.is_hyphen(index) && !tokens.is_attached(index) && !tokens.is_attached(index + 1)
}

impl Spelling {
    pub fn of(name: &Tokens) -> Self {
        let ending = if name.before(name.len()).ends_with('s') { ENDS_IN_S } else { 0 };
        if name.len() < 2 {
            return Self(ending);
        }
        let (all, last) = (TokenSpan::new(0, name.len()), name.len() - 1);
        let is_proper_noun_in_s = |index: usize| {
            let (word, next) = (name.get(index), name.get(index + 1));
            matches!(word.as_bytes(), [b'A'..=b'Z', .., before, b's'] if before.is_ascii_lowercase() && !b"siu".contains(before))
                && (name.is_apostrophe(index + 1) || ["disease", "syndrome", "sign"].contains(&&*next.to_lowercase()))
        };
        let flags = [
            (STARTS_WITH_CAPITAL_A, name.get(0) == "A"),
            (ENDS_WITH_CAPITAL_A, name.get(last) == "A"),
            (HAS_PROPER_NOUN_IN_S, (0..last).any(is_proper_noun_in_s)),
            (HAS_SPACED_DASH, (0..last).any(|index| is_spaced_dash(name, index))),
        ];
        let flags = flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag));
        Self(flags.chain(places(name, all).map(|(_, before)| break_bit(before))).fold(ending, |all, bit| all | bit))
    }

    fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    /// Whether the name and the span are both singular or both plural.
    pub fn agrees_in_number(self, tokens: &Tokens, span: TokenSpan) -> bool {
        self.has(ENDS_IN_S) == tokens.get(span.end - 1).ends_with('s')
    }

    /// Whether a span that folds like the name can also be that name.
    pub fn fits(self, tokens: &Tokens, span: TokenSpan) -> bool {
        if span.range().len() == 1 {
            return true;
        }
        let is_wrong_break = |(index, before): (usize, TextHash)| {
            is_unlikely_split(tokens, index) && !self.has(break_bit(before))
                || !self.has(HAS_SPACED_DASH) && is_separating_dash(tokens, index)
        };
        let is_common_noun = || {
            let words = || span.range().map(|index| tokens.get(index));
            !words().any(|word| word.starts_with(char::is_uppercase))
                && !words().take(span.range().len() - 1).any(|word| word.ends_with('s'))
        };
        !(places(tokens, span).any(is_wrong_break)
            || self.has(STARTS_WITH_CAPITAL_A) && is_article(tokens, span.start)
            || self.has(ENDS_WITH_CAPITAL_A) && is_article(tokens, span.end - 1)
            || self.has(HAS_PROPER_NOUN_IN_S) && is_common_noun())
    }
}

/// Whether the space before the token is unlikely to lie within one word. It may in `gall stones` and `TNF alpha`,
/// but not in `act in` or `mass age`.
fn is_unlikely_split(tokens: &Tokens, index: usize) -> bool {
    let [first, second] = [index - 1, index].map(|index| tokens.get(index));
    let is_letters = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_short =
        |word: &str, least: usize| word.len() < least && word.ends_with(char::is_lowercase) && !is_greek(word);
    !tokens.is_attached(index)
        && is_letters(first)
        && is_letters(second)
        && (is_function_word(second)
            || is_short(second, 4)
            || (is_function_word(first) || is_short(first, 3))
                && !LOOSE_PREFIXES.iter().any(|prefix| prefix.eq_ignore_ascii_case(first)))
}

/// Whether the token is a dash that parts two phrases, as in `the liver - cancer was excluded`. Between short words
/// or two people's names it is a hyphen with stray spaces.
fn is_separating_dash(tokens: &Tokens, index: usize) -> bool {
    let sides = [tokens.before(index), tokens.get_or_empty(index + 1)];
    is_spaced_dash(tokens, index)
        && sides.iter().all(|word| word.len() > 3 && !is_greek(word))
        && !sides.iter().all(|word| word.starts_with(char::is_uppercase))
}

/// Whether the token is `a` before a noun, in a sentence that does use capitals.
fn is_article(tokens: &Tokens, index: usize) -> bool {
    if tokens.get(index) != "a" {
        return false;
    }
    let (sentence, next) = (tokens.sentences[tokens.sentence_of(index)], tokens.get_or_empty(index + 1));
    let nearby =
        sentence.range().take(1).chain(index.saturating_sub(20).max(sentence.start)..sentence.end.min(index + 20));
    !tokens.is_attached(index)
        && !tokens.is_attached(index + 1)
        && next.starts_with(char::is_alphanumeric)
        && (!is_function_word(next) || matches!(next, "more" | "less" | "very" | "non"))
        && nearby.into_iter().any(|index| tokens.get(index).starts_with(char::is_uppercase))
}
