//! The trust in each name that may be doubted.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::lexicon::{Doubt, Match};
use crate::text::{TokenSpan, Tokens};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct NameTrust {
    pub entity_type: usize,
    /// One of the spellings that fold to it.
    pub name: String,
    /// Whether this row is for the name with capitals, or without. `None` stands for both.
    pub has_capitals: Option<bool>,
    pub occurrences: usize,
    /// From 0 to 1.
    pub trust: f32,
    /// Why it is dropped, if its trust is too low.
    pub doubt: Doubt,
}

impl NameTrust {
    fn keys(&self) -> impl Iterator<Item = Key> {
        let tokens = Tokens::new(&self.name);
        let hash = tokens.key(TokenSpan::new(0, tokens.len())).hash;
        let writings = [false, true].into_iter().filter(|&case| self.has_capitals.is_none_or(|own| own == case));
        writings.map(move |has_capitals| Key { entity_type: self.entity_type, hash, has_capitals })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub entity_type: usize,
    /// Of the folded name.
    pub hash: u64,
    pub has_capitals: bool,
}

/// A name that has no row is trusted.
#[derive(Clone, Default)]
pub(crate) struct Trust {
    rows: Vec<NameTrust>,
    by_key: HashMap<Key, (f32, Doubt)>,
    /// Whether class words without a row are doubted.
    doubts_class_words: bool,
}

/// The trust in a class word that no text was consulted about.
const CLASS_WORD_TRUST: f32 = 0.01;

impl Trust {
    pub fn new(rows: Vec<NameTrust>) -> Self {
        let by_key = rows.iter().flat_map(|row| row.keys().map(|key| (key, (row.trust, row.doubt)))).collect();
        Self { rows, by_key, doubts_class_words: false }
    }

    /// These rows, and those of `other` for the names that have none here.
    pub fn or(&self, other: &Self) -> Self {
        let more = other.rows.iter().filter(|row| row.keys().all(|key| !self.by_key.contains_key(&key)));
        Self::new(self.rows.iter().chain(more).cloned().collect())
    }

    /// For a model that was made when class words never matched, and so has no rows for them.
    pub fn doubting_class_words(self) -> Self {
        Self { doubts_class_words: true, ..self }
    }

    pub fn rows(&self) -> &[NameTrust] {
        &self.rows
    }

    /// The trust in this occurrence's name, and what it is doubted as. `None` if it cannot be doubted.
    pub fn of(&self, tokens: &Tokens, name: &Match) -> Option<(f32, Doubt)> {
        let of_class_word =
            (self.doubts_class_words && name.is_class_word).then_some((CLASS_WORD_TRUST, Doubt::ClassWord));
        if self.by_key.is_empty() { None } else { self.by_key.get(&key(tokens, name)).copied() }.or(of_class_word)
    }
}

pub(super) fn key(tokens: &Tokens, name: &Match) -> Key {
    Key {
        entity_type: name.entity_type,
        hash: tokens.key(name.span).hash,
        has_capitals: has_capitals(tokens, name.span),
    }
}

/// Whether the span has a capital of its own, and not one that any word would have there.
pub(super) fn has_capitals(tokens: &Tokens, span: TokenSpan) -> bool {
    let mut capitals = tokens.slice(span).chars().map(char::is_uppercase);
    let starts_with_one = capitals.next() == Some(true);
    capitals.any(|is_capital| is_capital) || starts_with_one && !is_capital_expected(tokens, span)
}

/// Whether the span starts a sentence, or has capitalised words beside it, as in a title.
pub(super) fn is_capital_expected(tokens: &Tokens, span: TokenSpan) -> bool {
    let is_capitalised =
        |word: &str| word.len() > 3 && word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase);
    tokens.sentences[tokens.sentence_of(span.start)].start == span.start
        || matches!(tokens.before(span.start), ":" | "[")
        || is_capitalised(tokens.before(span.start))
        || is_capitalised(tokens.get_or_empty(span.end))
}
