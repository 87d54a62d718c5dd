//! Which capitalisations of a name count as a match. Folding drops case, but case is all that tells `WAS` from `was`,
//! and `cat` from `CAT`.

use unicode_normalization::UnicodeNormalization;

use crate::dictionary::{Concept, Dictionary};
use crate::text::{TextHash, TokenSpan, Tokens, is_function_word, is_ordinary_word, spell_out};

/// A word in capitals of up to this length may be an acronym, like `LEAD`. A longer one, like `ASTHMA` in a title, is
/// taken for the word.
const LONGEST_DOUBTFUL_WORD: usize = 4;
/// How many tokens on each side are looked at to tell whether a text is written in capitals.
const CAPITALS_REACH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Case {
    /// Only the name's own capitalisation counts. This holds the hash of its letters and digits as written.
    Exact(u32),
    /// Any capitalisation counts if there is no space in it: `Covid-19` matches `COVID-19`, but `step 1` not `STEP1`.
    Unspaced,
    /// The same, but it needs a capital: `Akt` and `mTOR` match `AKT` and `MTOR`.
    WithCapital,
    /// Any capitalisation counts, except that a short word must not look like an acronym: `lead` does not match `LEAD`.
    NotUpper,
    Any,
}

/// How the names of one entity type are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Mixed,
    /// Even ordinary words are in capitals, so capitals do not mark an acronym.
    Capitals,
}

impl Style {
    /// Names of several words decide, because a list of symbols is in capitals too.
    pub fn of(dictionary: &Dictionary, entity_type: usize) -> Self {
        let is_word = |word: &&str| word.len() > 3 && word.chars().all(char::is_alphabetic);
        let names = dictionary.concepts_of(entity_type).flat_map(Concept::names);
        let phrases =
            names.filter(|name| name.split(' ').filter(is_word).count() > 1 || name.len() > 8 && is_word(name));
        let (capitals, all) = phrases.fold((0, 0), |(capitals, all), name| {
            (capitals + usize::from(!name.contains(char::is_lowercase)), all + 1)
        });
        if 10 * capitals > 9 * all { Self::Capitals } else { Self::Mixed }
    }
}

impl Case {
    pub fn of_name(name: &str, concept: Concept, style: Style) -> Self {
        let is_pronounceable =
            || name.len() > 2 && name.chars().all(char::is_alphabetic) && name.contains(['A', 'E', 'I', 'O', 'U', 'Y']);
        if style == Style::Capitals && is_pronounceable() && !concept.names().any(|long| abbreviates(name, long)) {
            return Self::Any;
        }
        // `ASTHMA` alone is a word. But `CHARGE` is an acronym if its concept also has a name of several words.
        Self::of(name, || if concept.names().any(|other| other.contains(' ')) { 7 } else { 4 })
    }

    /// A name in capitals is taken for an acronym if it has at most `longest_acronym` characters, and otherwise
    /// for a word.
    pub fn of(name: &str, longest_acronym: impl FnOnce() -> usize) -> Self {
        let count = |test: fn(char) -> bool| name.chars().filter(|&c| test(c)).count();
        let (length, upper, lower) =
            (count(char::is_alphanumeric), count(char::is_uppercase), count(char::is_lowercase));
        let is_acronym = upper > lower && (upper <= 3 || !name.contains(' ')) && length <= longest_acronym();
        match length {
            _ if is_acronym || length <= 2 => Self::Exact(written(name)),
            3..=4 if length == name.chars().count() && has_inner_capital(name) => Self::Exact(written(name)),
            _ if length == name.chars().count() && !has_inner_capital(name) => Self::NotUpper,
            _ => Self::Any,
        }
    }

    pub fn exact(name: &str) -> Self {
        Self::Exact(written(name))
    }

    /// How else an acronym matches, if no word could be taken for it.
    pub fn looser(self, name: &str, concept: Concept) -> Option<Self> {
        let count = |test: fn(&u8) -> bool| name.bytes().filter(test).count();
        match self {
            Self::Exact(_) if count(u8::is_ascii_alphabetic) < 3 => None,
            Self::Exact(_) if count(u8::is_ascii_digit) > 0 => Some(Self::Unspaced),
            Self::Exact(_) if count(u8::is_ascii_uppercase) == name.len() => {
                (!is_ordinary_word(name) && is_known_by_symbol(concept)).then_some(Self::WithCapital)
            }
            _ => None,
        }
    }

    pub fn pack(self) -> u32 {
        match self {
            Self::Exact(hash) => hash,
            Self::WithCapital => u32::MAX - 3,
            Self::Unspaced => u32::MAX - 2,
            Self::NotUpper => u32::MAX - 1,
            Self::Any => u32::MAX,
        }
    }

    pub fn unpack(bits: u32) -> Self {
        [Self::Unspaced, Self::WithCapital, Self::NotUpper, Self::Any]
            .into_iter()
            .find(|case| case.pack() == bits)
            .unwrap_or(Self::Exact(bits))
    }

    pub fn fits(self, tokens: &Tokens, span: TokenSpan) -> bool {
        let text = tokens.slice(span);
        match self {
            Self::Exact(hash) => {
                written(text) == hash || text.strip_suffix('s').is_some_and(|one| one.len() > 1 && written(one) == hash)
            }
            Self::Unspaced => !text.contains(char::is_whitespace),
            // The `s` of `ACEs` is a plural, which must not match `ACES`.
            Self::WithCapital => span.range().len() == 1 && text.contains(char::is_uppercase) && !text.ends_with('s'),
            Self::NotUpper => {
                text.chars().nth(LONGEST_DOUBTFUL_WORD).is_some()
                    || text.chars().nth(2).is_some() && (!has_inner_capital(text) || is_in_capitals(tokens, span))
            }
            Self::Any => true,
        }
    }
}

/// Whether the span lies in a passage that is written in capitals, such as a heading or an old clinical note. That
/// is a run of words without a small letter, of which enough are plainly not acronyms.
pub(super) fn is_in_capitals(tokens: &Tokens, span: TokenSpan) -> bool {
    let has_no_small_letter = |index: &usize| !tokens.get(*index).contains(char::is_lowercase);
    let before = (0..span.start).rev().take(CAPITALS_REACH).take_while(has_no_small_letter);
    let after = (span.end..tokens.len()).take(CAPITALS_REACH).take_while(has_no_small_letter);
    let weight = |index: usize| match tokens.get(index) {
        word if word.len() > 6 && word.chars().all(char::is_alphabetic) => 2,
        word => usize::from(
            word.len() > 1 && is_function_word(&word.to_ascii_lowercase())
                || word.len() > 4 && word.chars().all(char::is_alphabetic),
        ),
    };
    before.chain(after).map(weight).sum::<usize>() >= 2
}

/// Whether a name's initials have the letters of `short`, or all but one of them.
fn abbreviates(short: &str, long: &str) -> bool {
    let words = long.split([' ', '-']).filter(|word| !word.is_empty());
    let shared = words
        .clone()
        .filter(|word| word.starts_with(|initial: char| short.contains(initial.to_ascii_uppercase())))
        .count();
    words.clone().all(|word| word != short)
        && shared > 1
        && shared + 1 >= short.len()
        && long.starts_with(|first| short.starts_with(first))
}

fn has_inner_capital(text: &str) -> bool {
    text.chars().skip(1).any(char::is_uppercase)
}

/// The hash of a text's letters and digits, with their case. `IL-1β` and `IL-1beta` have the same.
fn written(text: &str) -> u32 {
    let add = |hash: TextHash, c: char| match c {
        'α'..='ω' => hash.then(TextHash::new(spell_out(c.encode_utf8(&mut [0; 4])).as_bytes())),
        'ʼ' | 'ʹ' => hash,
        _ if c.is_alphanumeric() => hash.then(TextHash::new(c.encode_utf8(&mut [0; 4]).as_bytes())),
        _ => hash,
    };
    let hash =
        if text.is_ascii() { text.chars().fold(TextHash::EMPTY, add) } else { text.nfkc().fold(TextHash::EMPTY, add) };
    // The highest values stand for the other cases.
    ((hash.hash ^ hash.hash >> 32) as u32).min(u32::MAX - 4)
}

/// Whether the concept is known by a symbol that stands for a longer name, as a gene is. Authors write those in any case.
fn is_known_by_symbol(concept: Concept) -> bool {
    let symbol = concept.preferred_name();
    !symbol.contains(|c: char| c.is_lowercase() || c == ' ')
        && concept.names().any(|name| name.contains(' ') && name.len() > 2 * symbol.len())
}
