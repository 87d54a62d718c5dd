//! The forms in which a name is matched, and how strictly.

use super::natural_form;
use crate::dictionary::Concept;
use crate::text::{TextHash, TokenSpan, Tokens, is_function_word};

/// Which capitalisations of a name count as a match. Folding drops case, but case is all that tells `WAS` from `was`,
/// and `cat` from `CAT`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Case {
    /// Only the name's own capitalisation counts. This holds the hash of its letters and digits as written.
    Exact(u64),
    /// Any capitalisation counts, except that a short word must not look like an acronym: `lead` does not match `LEAD`.
    NotUpper,
    Any,
}

/// How a form was made from a name. If several forms fold to the same text, the kind that is listed first here wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FormKind {
    Name,
    /// The name in natural word order and without a catalogue's remarks: see [`natural_form`].
    Rewritten,
    /// `Pain, Abdominal` as it stands. It must not match in `chest pain, abdominal cramps`.
    Inverted,
    /// An adjective, or a plural that folding does not undo.
    Derived,
    /// `E. coli`, as the dictionary gives it.
    ShortGenus,
    /// `E. coli`, made from `Escherichia coli`.
    ShortenedGenus,
    /// A name of two letters, such as `AD`. It could mean many things, so it counts only if the document also names its
    /// concept in another way.
    Doubtful,
}

/// A word in capitals of up to this length may be an acronym, like `LEAD`. A longer one, like `ASTHMA` in a title, is
/// taken for the word.
const LONGEST_DOUBTFUL_WORD: usize = 4;

/// Endings of Greek and Latin nouns, and those of their plurals.
const PLURALS: [(&str, &str); 8] = [
    ("sis", "ses"),
    ("itis", "itides"),
    ("us", "uses"),
    ("us", "i"),
    ("um", "a"),
    ("a", "ae"),
    ("oma", "omata"),
    ("ix", "ices"),
];
/// Endings of nouns for states, and those of their adjectives.
const ADJECTIVES: [(&str, &str); 9] = [
    ("ia", "ic"),
    ("osis", "otic"),
    ("inesia", "inetic"),
    ("itis", "itic"),
    ("pathy", "pathic"),
    ("trophy", "trophic"),
    ("icity", "ic"),
    ("ension", "ensive"),
    ("psy", "ptic"),
];

/// Calls `emit` with each form of one of the concept's names.
pub(super) fn expand(name: &str, concept: Concept, mut emit: impl FnMut(&str, Case, FormKind)) {
    let natural = natural_form(name);
    let mut add = |form: &str, kind| {
        // Some lists are all in capitals, so `ASTHMA` alone is a word. But `CHARGE` is an acronym if its concept also
        // has a name of several words.
        let longest_acronym = || if concept.names().any(|other| other.contains(' ')) { 7 } else { 4 };
        match case_rule(form, longest_acronym) {
            _ if !form.contains(char::is_alphabetic) || form.len() == 1 => {}
            case if form.len() == 2 && concept.spells_out(form) => emit(form, case, FormKind::Doubtful),
            case if kind == FormKind::Name
                && matches!(form.as_bytes(), [b'A'..=b'Z', b'.', b' ' | b'a'..=b'z', b'a'..=b'z', ..]) =>
            {
                emit(form, case, FormKind::ShortGenus)
            }
            case => emit(form, case, kind),
        }
    };
    if natural.is_empty() {
        return;
    }
    add(name, if natural != name && name.contains(", ") { FormKind::Inverted } else { FormKind::Name });
    if natural != name {
        add(&natural, FormKind::Rewritten);
    }
    // Short words get no derived forms. Some would be right (`serum`, `sera`), but others are unrelated everyday words
    // (`datum`, `data`).
    if natural.rsplit(' ').next().is_some_and(|word| word.len() > 5) {
        let adjectives = ADJECTIVES.into_iter().filter(|_| !natural.contains(' '));
        for (ending, other) in PLURALS.into_iter().chain(adjectives) {
            natural.strip_suffix(ending).into_iter().for_each(|stem| add(&format!("{stem}{other}"), FormKind::Derived));
        }
    }
    let is_latin =
        |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_function_word(word);
    if let Some((genus, rest)) = name.split_once(' ')
        && genus.strip_prefix(|c: char| c.is_ascii_uppercase()).is_some_and(is_latin)
        && rest.split(' ').next().is_some_and(is_latin)
    {
        add(&format!("{}. {rest}", &genus[..1]), FormKind::ShortenedGenus);
        add(&format!("{}. {rest}", &genus[..2]), FormKind::Derived);
    }
}

/// Decides how strictly a name's case must match. A name in capitals is taken for an acronym if it has at most
/// `longest_acronym` characters, and otherwise for a word.
pub(super) fn case_rule(name: &str, longest_acronym: impl FnOnce() -> usize) -> Case {
    let count = |test: fn(char) -> bool| name.chars().filter(|&c| test(c)).count();
    let (length, upper, lower) = (count(char::is_alphanumeric), count(char::is_uppercase), count(char::is_lowercase));
    let is_acronym = upper > lower && (upper <= 3 || !name.contains(' ')) && length <= longest_acronym();
    match length {
        _ if is_acronym || length <= 2 => Case::Exact(written(name)),
        3..=4 if length == name.chars().count() && has_inner_capital(name) => Case::Exact(written(name)),
        _ if length == name.chars().count() && !has_inner_capital(name) => Case::NotUpper,
        _ => Case::Any,
    }
}

impl Case {
    pub fn pack(self) -> u64 {
        match self {
            Self::Exact(hash) => hash,
            Self::NotUpper => u64::MAX - 1,
            Self::Any => u64::MAX,
        }
    }

    pub fn unpack(bits: u64) -> Self {
        [Self::NotUpper, Self::Any].into_iter().find(|case| case.pack() == bits).unwrap_or(Self::Exact(bits))
    }

    pub fn fits(self, text: &str) -> bool {
        match self {
            Self::Exact(hash) => {
                written(text) == hash || text.strip_suffix('s').is_some_and(|one| one.len() > 1 && written(one) == hash)
            }
            Self::NotUpper => {
                text.chars().nth(LONGEST_DOUBTFUL_WORD).is_some()
                    || !has_inner_capital(text) && text.chars().nth(2).is_some()
            }
            Self::Any => true,
        }
    }
}

impl FormKind {
    /// In order, so that a kind's position is its number.
    pub const ALL: [Self; 7] = [
        Self::Name,
        Self::Rewritten,
        Self::Inverted,
        Self::Derived,
        Self::ShortGenus,
        Self::ShortenedGenus,
        Self::Doubtful,
    ];

    pub fn fits(self, tokens: &Tokens, span: TokenSpan) -> bool {
        match self {
            Self::Inverted => {
                span.end == tokens.len() || !tokens.is_word(span.end) || is_function_word(tokens.get(span.end))
            }
            Self::ShortGenus | Self::ShortenedGenus => match tokens.slice(span).as_bytes() {
                [b'A'..=b'Z', b'.', ..] => true,
                // Some journals leave out the stop. But `A minor` and `factor V deficiency` name no species.
                [b'B'..=b'Z', b' ', b'a'..=b'z', ..] => {
                    (span.start == 0 || !tokens.is_word(span.start - 1) || is_function_word(tokens.get(span.start - 1)))
                        && !tokens.is_attached(span.start)
                }
                _ => false,
            },
            _ => true,
        }
    }
}

fn has_inner_capital(text: &str) -> bool {
    text.chars().skip(1).any(char::is_uppercase)
}

fn written(text: &str) -> u64 {
    let characters = text.chars().filter(|c| c.is_alphanumeric());
    characters.fold(TextHash::EMPTY, |key, c| key.then(TextHash::new(c.encode_utf8(&mut [0; 4]).as_bytes()))).hash
}
