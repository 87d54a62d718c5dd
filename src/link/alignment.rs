//! Compares a mention with a name word by word, to find what each says that the other does not.

use std::sync::Arc;

use foldhash::HashMap;

use crate::nn::names::{NameEncoder, Vector};
use crate::text::{fold_words, is_function_word};

/// Only so many words of a text are compared.
const MOST_WORDS: usize = 16;
/// Two different words count as unrelated below the first cosine, and as synonyms above the second.
const COSINES: [f32; 2] = [0.3, 0.8];
/// A word of this length may have one typing error, and one of twice the length two.
const LETTERS_PER_ERROR: usize = 6;
/// So many words are remembered.
const CACHED_WORDS: usize = 30_000;

struct Word {
    text: Box<str>,
    vector: Vector,
    /// How much it tells names apart: the length of its vector.
    weight: f32,
    /// Whether it is a number or a few letters, as in `hepatitis B`. Such a word has no synonyms.
    is_label: bool,
    is_adjective: bool,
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
        let endings = ["ic", "al", "ive", "ous", "ian", "ent", "ar", "ed", "ory"];
        let word = Arc::new(Word {
            text: text.into(),
            weight: vector.length(),
            vector,
            is_label: text.len() < 3 || text.starts_with(|c: char| c.is_ascii_digit()),
            is_adjective: endings.iter().any(|ending| text.ends_with(ending)),
        });
        self.0.insert(text.into(), word.clone());
        word
    }
}

impl Word {
    /// Whether the words are an adjective and its noun, such as `nephrotoxic` and `nephrotoxicity`.
    fn is_derived(&self, other: &Self) -> bool {
        let shared = self.text.bytes().zip(other.text.bytes()).take_while(|(a, b)| a == b).count();
        shared >= 5 && self.text.len().max(other.text.len()) <= shared + 4 && (self.is_adjective || other.is_adjective)
    }

    fn likeness(&self, other: &Self) -> f32 {
        match () {
            _ if self.text == other.text => 1.0,
            _ if self.is_label || other.is_label => 0.0,
            _ if is_misspelt(&self.text, &other.text) => 1.0,
            _ => {
                let cosine = self.vector.dot(&other.vector) / (self.weight * other.weight).max(f32::EPSILON);
                ((cosine - COSINES[0]) / (COSINES[1] - COSINES[0])).clamp(0.0, 1.0)
            }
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
        const OPPOSITES: [[&str; 2]; 3] = [["hyper", "hypo"], ["micro", "macro"], ["tachy", "brady"]];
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
            let lack = 1.0 - other.words.iter().map(|its| word.likeness(its)).fold(0.0, f32::max);
            surplus.share += lack * word.weight / total;
            surplus.worst = surplus.worst.max(lack);
            surplus.head = if position == self.head { lack } else { surplus.head };
            surplus.has_label |= word.is_label && lack > 0.0;
            let is_form =
                |its: &Arc<Word>| its.text == word.text || is_misspelt(&word.text, &its.text) || word.is_derived(its);
            surplus.other_words += usize::from(!other.words.iter().any(is_form));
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
    /// How many of the words have no other form or spelling on the other side.
    pub other_words: usize,
}

/// Whether the words differ by a slip such as that in `olanzepine`. A difference at either end makes another word:
/// `ethanol` and `methanol`, `sulfate` and `sulfite`.
fn is_misspelt(a: &str, b: &str) -> bool {
    let (shortest, [a, b]) = (a.len().min(b.len()), [a, b].map(|word| word.strip_suffix('e').unwrap_or(word)));
    let errors = (shortest / LETTERS_PER_ERROR).min(2);
    errors > 0
        && a.len().abs_diff(b.len()) <= errors
        && a.get(..2) == b.get(..2)
        && a.get(a.len() - 2..) == b.get(b.len() - 2..)
        && strsim::osa_distance(a, b) <= errors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_within_a_word_is_a_misspelling_but_another_start_or_ending_is_not() {
        let pairs =
            ["olanzepine olanzapine", "amoxicilin amoxicillin", "ethanol methanol", "sulfate sulfite", "gout goat"];
        let misspelt = pairs.map(|pair| pair.split_once(' ').is_some_and(|(a, b)| is_misspelt(a, b)));
        assert_eq!(misspelt, [true, true, false, false, false]);
    }
}
