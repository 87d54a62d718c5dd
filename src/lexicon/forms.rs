//! The forms in which a name is matched, and how strictly.

use super::case::{Case, Style};
use super::variants::without_asides;
use super::{formulas, natural_form};
use crate::dictionary::Concept;
use crate::text::{TokenSpan, Tokens, is_function_word};

/// How a form was made from a name. If several forms fold to the same text, the kind that is listed first here wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FormKind {
    /// The name that the dictionary prefers, such as a gene's approved symbol.
    Preferred,
    Name,
    /// The name in natural word order and without a catalogue's remarks: see [`natural_form`].
    Rewritten,
    /// `Pain, Abdominal` as it stands. It must not match in `chest pain, abdominal cramps`.
    Inverted,
    /// An adjective, a plural that folding does not undo, or a chemical formula.
    Derived,
    /// `E. coli`, as the dictionary gives it.
    ShortGenus,
    /// `E. coli`, made from `Escherichia coli`.
    ShortenedGenus,
    /// A word such as `syndrome`: see [`ClassWords`](super::ClassWords).
    ClassWord,
    /// A name of two letters, such as `AD`. It could mean many things, so it counts only if the document also names its
    /// concept in another way.
    Doubtful,
    /// A name such as `polymerase`, which counts in the same way: see [`Families`](super::families::Families).
    Family,
}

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
pub(super) fn expand(name: &str, concept: Concept, style: Style, mut emit: impl FnMut(&str, Case, FormKind)) {
    // In `inducible NOS` the letters are an enzyme, and not the remark "not otherwise specified".
    let is_synthase = name.ends_with(" NOS") && concept.names().any(|name| name.to_lowercase().contains("synthase"));
    let natural = if is_synthase { name.to_owned() } else { natural_form(name) };
    for formula in formulas::of_name(&natural) {
        let kind = if formula.is_ambiguous { FormKind::Doubtful } else { FormKind::Derived };
        emit(&formula.text, Case::exact(&formula.text), kind);
    }
    let mut add = |form: &str, kind| {
        let case = Case::of_name(form, concept, style);
        if let Some(looser) = case.looser(form, concept) {
            emit(form, looser, FormKind::Derived);
        }
        match case {
            _ if !form.contains(char::is_alphabetic) || form.len() == 1 => {}
            case if form.len() == 2 && concept.spells_out(form) => emit(form, case, FormKind::Doubtful),
            case if kind <= FormKind::Name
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
    let as_given = if name == concept.preferred_name() { FormKind::Preferred } else { FormKind::Name };
    add(name, if natural != name && name.contains(", ") { FormKind::Inverted } else { as_given });
    if natural != name {
        add(&natural, FormKind::Rewritten);
    }
    without_asides(&natural).into_iter().for_each(|form| add(&form, FormKind::Derived));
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

impl FormKind {
    /// In order, so that a kind's position is its number.
    pub const ALL: [Self; 10] = [
        Self::Preferred,
        Self::Name,
        Self::Rewritten,
        Self::Inverted,
        Self::Derived,
        Self::ShortGenus,
        Self::ShortenedGenus,
        Self::ClassWord,
        Self::Doubtful,
        Self::Family,
    ];

    /// Whether a form of this kind is an adjective that was made from a noun, given the text that it matches.
    pub fn is_adjective(self, text: &str) -> bool {
        self == Self::Derived
            && ["ic", "ive", "al", "ar", "ary", "ous", "iac", "ian"].iter().any(|ending| text.ends_with(ending))
            && text.len() > 4
            && !text.contains(' ')
    }

    pub fn fits(self, tokens: &Tokens, span: TokenSpan) -> bool {
        match self {
            Self::Inverted => {
                span.end == tokens.len() || !tokens.is_word(span.end) || is_function_word(tokens.get(span.end))
            }
            Self::ShortGenus | Self::ShortenedGenus => match tokens.slice(span).as_bytes() {
                [b'A'..=b'Z', b'.', ..] => true,
                // Some journals leave out the stop. But `A minor`, `T cells` and `factor V deficiency` name no species.
                [b'B'..=b'Z', b' ', b'a'..=b'z', ..] => {
                    (span.start == 0 || !tokens.is_word(span.start - 1) || is_function_word(tokens.get(span.start - 1)))
                        && !tokens.is_attached(span.start)
                        && is_epithet(tokens.get(span.start + 1))
                }
                _ => false,
            },
            // `pneumoniae` is the plural of a disease, except in the name of a species.
            Self::Derived if span.range().len() == 1 && tokens.get(span.start).ends_with("ae") => {
                !follows_genus(tokens, span.start)
            }
            _ => true,
        }
    }
}

/// Whether the word ends as the second part of a species' name does. `cells` and `lymphoma` do not.
fn is_epithet(word: &str) -> bool {
    ["a", "ae", "i", "is", "us", "um", "ans", "ens", "enes", "ides", "aster", "ile"]
        .iter()
        .any(|ending| word.ends_with(ending))
        && !["oma", "emia", "virus", "itis"].iter().any(|ending| word.ends_with(ending))
}

/// Whether the word follows `Klebsiella`, `K.` or `K`.
fn follows_genus(tokens: &Tokens, index: usize) -> bool {
    let is_initial = |word: &str| matches!(word.as_bytes(), [b'A'..=b'Z']);
    match tokens.before(index) {
        "." => is_initial(tokens.before(index - 1)),
        word => {
            let has_latin_ending = ["a", "us", "um", "er", "as", "io"].iter().any(|ending| word.ends_with(ending));
            is_initial(word)
                || word.len() > 4 && word.starts_with(char::is_uppercase) && has_latin_ending && !is_function_word(word)
        }
    }
}
