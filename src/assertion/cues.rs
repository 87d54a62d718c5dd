//! What a cue can mean, and an index that finds cues in a sentence.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::text::{TextHash, TokenSpan, Tokens};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Negation,
    Uncertainty,
}

/// Where a cue's scope lies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// The noun that follows: `putative kinase`.
    Noun,
    /// The noun phrases that follow, up to the next verb: `no fever or chills`.
    Phrases,
    /// The rest of the clause, and its subject too if the verb is passive: `fever was not seen`.
    Predicate,
    /// The whole clause: `fever seems to be rare`.
    Clause,
    /// All the clauses that follow: `suggests that`.
    Statement,
    /// The subject: `pneumonia was ruled out`.
    Subject,
    /// The noun that follows if there is one, and otherwise the subject: `absent reflexes`, `reflexes are absent`.
    NounOrSubject,
    /// The subject, unless a noun follows: `cultures were negative`, but not `negative feedback`.
    SubjectUnlessNoun,
    /// The word that it is joined to by a hyphen: `pain-free`.
    Compound,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Cue(Effect, Reach),
    /// It looks like a cue and is none.
    False,
    /// It ends every scope.
    Contrast,
    /// It ends every scope but that of a statement.
    ClauseEnd,
    /// It ends only the scope of nouns and noun phrases.
    PhraseEnd,
}

struct Phrase {
    /// The folded words after the first.
    rest: Vec<u64>,
    role: Role,
}

/// Phrases by their first word, longest first. They are folded as names are.
#[derive(Default)]
pub(super) struct Cues(HashMap<u64, Vec<Phrase>>);

impl Cues {
    /// Adds a phrase, or gives a known one another role.
    pub fn add(&mut self, text: &str, role: Role) {
        let tokens = Tokens::new(text);
        let mut words = tokens.keys().iter().filter(|&&key| key != TextHash::EMPTY).map(|key| key.hash);
        let Some(first) = words.next() else { return };
        let (phrases, rest) = (self.0.entry(first).or_default(), words.collect::<Vec<_>>());
        phrases.retain(|known| known.rest != rest);
        let place = phrases.partition_point(|known| Reverse(known.rest.len()) < Reverse(rest.len()));
        phrases.insert(place, Phrase { rest, role });
    }

    /// The longest phrase that starts at the first token of `span`, and lies within it.
    pub fn longest(&self, keys: &[TextHash], span: TokenSpan) -> Option<(TokenSpan, Role)> {
        self.0.get(&keys[span.start].hash)?.iter().find_map(|phrase| {
            let mut following = (span.start + 1..span.end).filter(|&index| keys[index] != TextHash::EMPTY);
            let mut step = |_, &word: &u64| following.next().filter(|&index| keys[index].hash == word);
            let last = phrase.rest.iter().try_fold(span.start, &mut step)?;
            Some((TokenSpan::new(span.start, last + 1), phrase.role))
        })
    }
}
