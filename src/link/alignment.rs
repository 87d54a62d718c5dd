//! Compares a mention with a name word by word, to find what each says that the other does not.

use std::sync::Arc;

use foldhash::HashMap;

use super::spelling::{self, Spelling};
use crate::nn::names::{NameEncoder, Vector};
use crate::text::{fold_words, is_function_word};

/// Only so many words of a text are compared.
const MOST_WORDS: usize = 16;
/// Two different words count as unrelated below the first cosine, and as synonyms above the second.
const COSINES: [f32; 2] = [0.3, 0.8];
/// So many words are remembered.
const CACHED_WORDS: usize = 30_000;

struct Word {
    text: Box<str>,
    vector: Vector,
    /// How much it tells names apart: the length of its vector.
    weight: f32,
    /// Whether it is a number or a few letters, as in `hepatitis B`. Such a word has no synonyms.
    is_label: bool,
}

/// The words that have been encoded lately. Encoding one reads some twenty rows that lie far apart in memory.
#[derive(Default)]
pub(super) struct Vocabulary(HashMap<Box<str>, Arc<Word>>);

impl Vocabulary {
    fn word(&mut self, text: &str, encoder: &NameEncoder) -> Arc<Word> {
        if let Some(word) = self.0.get(text) {
            return word.clone();
        }
        if self.0.len() >= CACHED_WORDS {
            self.0.clear();
        }
        let vector = encoder.encode(text.as_bytes());
        let word = Arc::new(Word {
            text: text.into(),
            weight: vector.length(),
            vector,
            is_label: text.len() < 3 || text.starts_with(|c: char| c.is_ascii_digit()),
        });
        self.0.insert(text.into(), word.clone());
        word
    }
}

impl Word {
    fn spelling(&self, other: &Self) -> Spelling {
        match self.is_label || other.is_label {
            true if self.text != other.text => Spelling::Other,
            _ => spelling::compare(&self.text, &other.text),
        }
    }

    fn likeness(&self, other: &Self, spelling: Spelling) -> f32 {
        match spelling {
            Spelling::Same => 1.0,
            Spelling::Other if !self.is_label && !other.is_label => {
                let cosine = self.vector.dot(&other.vector) / (self.weight * other.weight).max(f32::EPSILON);
                ((cosine - COSINES[0]) / (COSINES[1] - COSINES[0])).clamp(0.0, 1.0)
            }
            _ => 0.0,
        }
    }
}

/// The content words of a text.
pub(super) struct Phrase {
    words: Vec<Arc<Word>>,
    /// The position of the word that says what kind of thing it is: `cancer` in `cancer of the lung` and in
    /// `lung cancer type 2`.
    head: usize,
    pub vector: Vector,
}

impl Phrase {
    pub fn new(text: &str, encoder: &NameEncoder, vocabulary: &mut Vocabulary) -> Self {
        let (mut words, mut head, mut vector, mut is_before_preposition) = (Vec::new(), 0, Vector::ZERO, true);
        for text in String::from_utf8_lossy(&fold_words(text)).split_whitespace().take(MOST_WORDS) {
            let word = vocabulary.word(text, encoder);
            vector.add(1.0, &word.vector);
            if text.len() > 1 && is_function_word(text) && !matches!(text, "non" | "no" | "not" | "without") {
                is_before_preposition &= matches!(text, "and" | "or" | "the");
                continue;
            }
            if is_before_preposition && !word.is_label && !matches!(text, "type" | "strain") {
                head = words.len();
            }
            words.push(word);
        }
        Self { words, head, vector }
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether a word of this phrase is the opposite of one of the other's. Opposites are spelt alike and used alike, so
    /// their vectors are close.
    pub fn contradicts(&self, other: &Self) -> bool {
        const OPPOSITES: [[&str; 2]; 4] =
            [["hyper", "hypo"], ["micro", "macro"], ["tachy", "brady"], ["hetero", "homo"]];
        let has = |phrase: &Self, prefix: &str| phrase.words.iter().any(|word| word.text.starts_with(prefix));
        let has_only = |phrase, [one, other]: [&str; 2]| has(phrase, one) && !has(phrase, other);
        has(self, "non") != has(other, "non")
            || OPPOSITES
                .into_iter()
                .flat_map(|[a, b]| [[a, b], [b, a]])
                .any(|[a, b]| has_only(self, [a, b]) && has_only(other, [b, a]))
    }

    /// What this phrase says that the other does not.
    pub fn surplus(&self, other: &Self) -> Surplus {
        let (mut surplus, total) = (Surplus::default(), self.words.iter().map(|word| word.weight).sum::<f32>());
        for (position, word) in self.words.iter().enumerate() {
            let (mut lack, mut has_form, mut has_lookalike) = (1.0_f32, false, false);
            for its in &other.words {
                let spelling = word.spelling(its);
                lack = lack.min(1.0 - word.likeness(its, spelling));
                has_lookalike |= spelling == Spelling::Lookalike;
                has_form |= spelling == Spelling::Same
                    || spelling == Spelling::Other && spelling::is_derived(&word.text, &its.text);
            }
            surplus.share += lack * word.weight / total;
            surplus.worst = surplus.worst.max(lack);
            surplus.head = if position == self.head { lack } else { surplus.head };
            surplus.has_label |= word.is_label && lack > 0.0;
            surplus.other_words += usize::from(!has_form);
            surplus.has_lookalike |= has_lookalike && !has_form;
        }
        surplus
    }
}

/// Each number is from 0, for nothing, to 1.
#[derive(Default)]
pub(super) struct Surplus {
    /// Over all words, by their weights.
    pub share: f32,
    /// Of the word with the poorest counterpart, and of the head.
    pub worst: f32,
    pub head: f32,
    pub has_label: bool,
    /// Whether a word has only a different one that is spelt much like it.
    pub has_lookalike: bool,
    /// How many of the words have no other form or spelling on the other side.
    pub other_words: usize,
}
