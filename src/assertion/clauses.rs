//! A rough grammar without a parser: which words are verbs, and where a new clause starts.

use crate::text::{Tokens, is_function_word};

const BE: [&str; 8] = ["is", "are", "was", "were", "be", "been", "being", "am"];
const DO_AND_HAVE: [&str; 6] = ["do", "does", "did", "has", "have", "had"];
const MODALS: [&str; 10] = ["can", "cannot", "could", "may", "might", "must", "shall", "should", "will", "would"];
/// Verbs of reporting that are seldom nouns or participles.
const FINITE_VERBS: [&str; 26] = [
    "show",
    "shows",
    "showed",
    "reveals",
    "revealed",
    "demonstrates",
    "occurs",
    "occurred",
    "developed",
    "develops",
    "appears",
    "appeared",
    "seems",
    "remains",
    "remained",
    "became",
    "becomes",
    "died",
    "underwent",
    "received",
    "experienced",
    "exhibited",
    "resulted",
    "led",
    "leads",
    "persisted",
];
/// Participles without `ed`, and adjectives that say that a thing is there.
const LIKE_PARTICIPLES: [&str; 17] = [
    "seen",
    "found",
    "known",
    "shown",
    "bound",
    "made",
    "given",
    "taken",
    "felt",
    "heard",
    "driven",
    "present",
    "evident",
    "apparent",
    "visible",
    "detectable",
    "palpable",
];
const PRONOUNS: [&str; 8] = ["i", "we", "he", "she", "it", "they", "there", "this"];
const PREPOSITIONS: [&str; 14] =
    ["in", "on", "at", "by", "for", "from", "with", "to", "after", "before", "during", "under", "upon", "as"];
/// A subject is looked for within this many tokens.
const LONGEST_SUBJECT: usize = 10;

/// One sentence's tokens.
#[derive(Clone, Copy)]
pub(super) struct Sentence<'a> {
    pub tokens: &'a Tokens<'a>,
    pub start: usize,
    pub end: usize,
}

impl<'a> Sentence<'a> {
    /// The token, or an empty text outside the sentence.
    pub fn get(self, index: usize) -> &'a str {
        if (self.start..self.end).contains(&index) { self.tokens.get(index) } else { "" }
    }

    pub fn before(self, index: usize) -> &'a str {
        self.get(index.wrapping_sub(1))
    }

    pub fn is_any(self, index: usize, words: &[&str]) -> bool {
        let token = self.get(index);
        words.iter().any(|word| word.eq_ignore_ascii_case(token))
    }

    pub fn is_word(self, index: usize) -> bool {
        (self.start..self.end).contains(&index) && self.tokens.is_word(index)
    }

    pub fn is_auxiliary(self, index: usize) -> bool {
        self.is_any(index, &BE) || self.is_any(index, &DO_AND_HAVE) || self.is_any(index, &MODALS)
    }

    pub fn is_adverb(self, index: usize) -> bool {
        // Diseases such as `hepatomegaly` and `syndactyly` end in the same letters.
        let word = self.get(index);
        word.ends_with("ly") && !["aly", "yly", "family"].iter().any(|ending| word.ends_with(ending))
            || self.is_any(index, &["not", "also", "still", "yet", "well", "always", "most", "very", "now"])
    }

    pub fn is_preposition(self, index: usize) -> bool {
        self.is_any(index, &PREPOSITIONS)
    }

    pub fn is_conjunction(self, index: usize) -> bool {
        self.is_any(index, &["and", "or", "nor"])
    }

    /// Whether the word could start a noun phrase that has no article.
    pub fn is_noun(self, index: usize) -> bool {
        self.is_word(index) && !is_function_word(self.get(index)) && !self.is_adverb(index) && !self.is_verb(index)
    }

    /// Whether the word is surely a clause's main verb.
    pub fn is_verb(self, index: usize) -> bool {
        let has_object = || self.get(index).ends_with("ed") && self.is_any(index + 1, &["the", "a", "an", "no"]);
        self.is_auxiliary(index) && !self.is_any(index, &["be", "been", "being"])
            || self.is_any(index, &FINITE_VERBS)
            || has_object()
    }

    /// In notes without capitals, a full stop after a long word is the only sign that a sentence ends.
    pub fn is_stop(self, index: usize) -> bool {
        let token = self.get(index);
        token == ";" || token == "." && !self.tokens.is_attached(index + 1) && self.before(index).len() > 3
    }

    fn after_adverbs(self, from: usize) -> usize {
        (from..self.end).take(LONGEST_SUBJECT).find(|&index| !self.is_adverb(index)).unwrap_or(self.end)
    }

    /// Whether the verb is active, and a noun phrase follows it.
    pub fn has_object(self, verb: usize) -> bool {
        let next = self.after_adverbs(verb + 1);
        !self.is_any(verb, &BE)
            && !self.is_any(next, &["be", "been"])
            && (!self.is_preposition(next) || self.get(next) == "to")
    }

    /// Whether the verb after the cue from `start` to `end` says that its subject is there, or is passive.
    pub fn is_about_subject(self, start: usize, end: usize) -> bool {
        let is_be = |index: usize| self.is_any(index, &["be", "been"]);
        let mut verb = self.after_adverbs(end);
        verb += usize::from(self.is_any(verb, &["have"]) && is_be(verb + 1));
        if self.is_any(verb, &["occur", "occurred", "develop", "developed", "recur", "recurred", "appear"]) {
            return !self.is_noun(verb + 1) && !self.is_any(verb + 1, &["a", "an", "any", "the", "to", "either"]);
        }
        // A passive needs no form of `be`, because notes leave it out: `fever not seen`.
        let follows_have = self.is_any(start.wrapping_sub(1), &DO_AND_HAVE) || self.get(start).starts_with(['d', 'h']);
        let is_active = follows_have && !is_be(verb);
        verb = if is_be(verb) { self.after_adverbs(verb + 1) } else { verb };
        let is_participle = self.get(verb).ends_with("ed") && !self.is_any(verb, &["required", "needed"]);
        !is_active && (is_participle || self.is_any(verb, &LIKE_PARTICIPLES))
    }

    /// Whether a subject and its verb follow the comma or conjunction at `index`.
    pub fn starts_clause(self, index: usize) -> bool {
        let first = index + 1 + usize::from(self.is_conjunction(index + 1));
        let mut subject = (first..self.end.min(first + LONGEST_SUBJECT)).take_while(|&index| {
            !self.is_conjunction(index) && !self.is_any(index, &[",", ";", "that", "which", "who", "but"])
        });
        self.is_any(first, &PRONOUNS) || subject.any(|index| self.is_verb(index))
    }
}
