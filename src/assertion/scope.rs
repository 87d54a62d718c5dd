//! How far a cue reaches, to its right and to its left.

use std::ops::Range;

use super::clauses::Sentence;
use super::cues::{Effect, Reach, Role};
use crate::text::TokenSpan;

/// No scope has more tokens on one side. It keeps the time linear in a text without full stops.
const LONGEST_SCOPE: usize = 120;
/// An item of a list has at most this many tokens.
const LONGEST_ITEM: usize = 5;

/// The tokens that a cue covers.
#[derive(Default)]
pub(super) struct Scope {
    pub before: Range<usize>,
    pub after: Range<usize>,
    /// The object of the verb that follows `after`.
    pub object: Range<usize>,
}

/// A sentence with the phrases that were found in it.
pub(super) struct Scopes<'a> {
    pub sentence: Sentence<'a>,
    /// For each token from the sentence's start, the role of the phrase that it is part of.
    pub roles: &'a [Option<Role>],
}

impl Scopes<'_> {
    pub fn of(&self, cue: TokenSpan, effect: Effect, reach: Reach) -> Scope {
        let sentence = self.sentence;
        let before = |tokens| Scope { before: tokens, ..Scope::default() };
        let after = |reach| Scope { after: cue.end..self.end(cue.end, effect, reach), ..Scope::default() };
        let both = || Scope { before: self.subject(cue.start), ..after(reach) };
        let is_compound = cue.start > sentence.start && sentence.tokens.is_joining_hyphen(cue.start - 1);
        let is_last = || !sentence.is_word(cue.end) || sentence.tokens.gap_before(cue.end).contains('\n');
        let has_noun = sentence.is_noun(cue.end);
        match reach {
            Reach::Compound | Reach::SubjectUnlessNoun if is_compound => before(cue.start - 2..cue.start),
            _ if is_compound => Scope::default(),
            _ if sentence.before(cue.start) == ":" && is_last() => before(self.label(cue.start - 1)),
            Reach::Compound => Scope::default(),
            Reach::SubjectUnlessNoun if has_noun => Scope::default(),
            Reach::NounOrSubject if has_noun => after(Reach::Noun),
            Reach::Subject | Reach::NounOrSubject | Reach::SubjectUnlessNoun => before(self.subject(cue.start)),
            Reach::Clause if has_noun && sentence.get(cue.start) == "likely" => after(Reach::Predicate),
            Reach::Clause => both(),
            Reach::Predicate if sentence.is_about_subject(cue.start, cue.end) => both(),
            Reach::Phrases if self.is_in_subject(cue.start) => self.of_subject(cue, effect),
            Reach::Noun | Reach::Phrases | Reach::Predicate | Reach::Statement => after(reach),
        }
    }

    fn role(&self, index: usize) -> Option<Role> {
        self.roles[index - self.sentence.start]
    }

    /// Whether the cue opens its clause's subject.
    fn is_in_subject(&self, cue: usize) -> bool {
        let sentence = self.sentence;
        sentence.is_any(cue, &["no", "none", "neither"])
            && (!sentence.is_word(cue.wrapping_sub(1))
                || sentence.is_any(cue - 1, &["and", "that"])
                || matches!(self.role(cue - 1), Some(Role::Contrast | Role::ClauseEnd)))
    }

    /// A denied subject runs up to its verb, however many items it lists. The verb's object is denied too, as in
    /// `no patient given isoniazid developed hepatitis`.
    fn of_subject(&self, cue: TokenSpan, effect: Effect) -> Scope {
        let sentence = self.sentence;
        let is_new_subject =
            |index: usize| sentence.get(index) == "," && sentence.is_any(index + 1, &["the", "he", "she", "we"]);
        let verb = self.first_outside_brackets(cue.end, |index| {
            matches!(self.role(index), Some(Role::Contrast | Role::ClauseEnd))
                || is_new_subject(index)
                || sentence.is_verb(index)
        });
        let end = self.first_outside_brackets(cue.end, |index| {
            index == verb || index > cue.end && self.role(index) == Some(Role::PhraseEnd)
        });
        let has_object = sentence.is_verb(verb) && sentence.has_object(verb);
        let object = if has_object { verb..self.end(verb + 1, effect, Reach::Predicate) } else { 0..0 };
        Scope { after: cue.end..end, object, ..Scope::default() }
    }

    /// The first token from `from` on that is outside the scope.
    fn end(&self, from: usize, effect: Effect, reach: Reach) -> usize {
        let sentence = self.sentence;
        let is_of_nouns = matches!(reach, Reach::Noun | Reach::Phrases);
        self.first_outside_brackets(from, |index| {
            let is_comma = sentence.get(index) == "," && !sentence.tokens.is_attached(index + 1);
            match self.role(index) {
                // In `not due to gout`, the phrase right after the cue ends nothing.
                role if index == from || role.is_some() && (from..index).all(|at| self.role(at) == role) => false,
                Some(Role::Contrast) => true,
                // This comma ends an opening such as `to test whether it binds`.
                _ if reach == Reach::Statement => is_comma && sentence.is_any(index + 1, &["we"]),
                Some(Role::ClauseEnd) => true,
                Some(Role::PhraseEnd) if is_of_nouns || effect == Effect::Negation => true,
                Some(Role::Cue(_, Reach::Statement)) if sentence.before(index) == "," || index > from + 2 => true,
                _ if is_of_nouns && sentence.is_verb(index) => true,
                // A second verb that no `that` has announced belongs to another clause.
                _ if reach == Reach::Predicate
                    && index > from + 1
                    && sentence.is_auxiliary(index)
                    && sentence.is_verb(index) =>
                {
                    !(from..index).any(|at| sentence.is_any(at, &["that", "which", "whether", "to", "why", "how"]))
                }
                _ if reach == Reach::Noun && (is_comma || sentence.is_any(index, &["and", "with", "that"])) => true,
                _ if is_comma => sentence.is_any(index + 1, &["which", "as", "with"]) || sentence.starts_clause(index),
                _ => sentence.is_any(index, &["and"]) && sentence.starts_clause(index),
            }
        })
    }

    /// The first token from `from` on that ends every scope, or that `ends` accepts. What is in brackets is passed over.
    fn first_outside_brackets(&self, from: usize, ends: impl Fn(usize) -> bool) -> usize {
        let (sentence, mut depth) = (self.sentence, 0);
        let limit = sentence.end.min(from + LONGEST_SCOPE);
        let is_end = |&index: &usize| {
            let token = sentence.get(index);
            depth += i32::from(matches!(token, "(" | "[")) - i32::from(matches!(token, ")" | "]"));
            let is_heading = index > from && sentence.get(index + 1) == ":" && token.starts_with(char::is_uppercase);
            depth < 0 || depth == 0 && (sentence.is_stop(index) || is_heading || ends(index))
        };
        (from..limit).find(is_end).unwrap_or(limit)
    }

    /// The subject of the verb at `verb`, back to the start of its clause.
    fn subject(&self, verb: usize) -> Range<usize> {
        let sentence = self.sentence;
        let limit = sentence.start.max(verb.saturating_sub(LONGEST_SCOPE));
        let is_of_verb = |index: usize| sentence.is_auxiliary(index) || sentence.is_adverb(index);
        let end = (limit..verb).rfind(|&index| !is_of_verb(index)).map_or(limit, |last| last + 1);
        let (mut depth, mut joint, mut is_list) = (0, None, false);
        for index in (limit..end).rev() {
            let token = sentence.get(index);
            depth += i32::from(matches!(token, ")" | "]")) - i32::from(matches!(token, "(" | "["));
            let is_comma = token == "," && !sentence.tokens.is_attached(index + 1);
            let is_start = match self.role(index) {
                _ if depth != 0 => depth < 0,
                Some(Role::Contrast | Role::ClauseEnd | Role::Cue(_, Reach::Statement)) => true,
                _ if is_comma => {
                    index + 1 < end && !((is_list || sentence.is_conjunction(index + 1)) && self.follows_item(index))
                }
                _ => {
                    token == ":" || sentence.is_stop(index) || sentence.is_any(index, &["that", "which", "when", "if"])
                }
            };
            if is_start {
                return index + 1..end;
            } else if depth == 0 && sentence.is_verb(index) {
                // This is the verb of the clause before, which runs up to the nearest joint.
                return joint.unwrap_or(end)..end;
            } else if depth == 0 && (is_comma || sentence.is_conjunction(index)) {
                is_list = true;
                joint.get_or_insert(index);
            }
        }
        limit..end
    }

    /// Whether the comma follows an item of a list, and not a phrase such as `in these patients`.
    fn follows_item(&self, comma: usize) -> bool {
        let sentence = self.sentence;
        let before = (sentence.start..comma).rev().take_while(|&index| !sentence.is_any(index, &[",", ";", "that"]));
        let item: Vec<_> = before.take(LONGEST_ITEM + 1).collect();
        let is_opener = |&first: &usize| sentence.is_preposition(first) || sentence.is_adverb(first);
        item.len() <= LONGEST_ITEM && !item.last().is_some_and(is_opener)
    }

    /// The words before a colon, as in `fever: no`.
    fn label(&self, colon: usize) -> Range<usize> {
        let sentence = self.sentence;
        let before = (sentence.start..colon).rev().take(LONGEST_SCOPE).take_while(|&index| {
            !matches!(sentence.get(index), "," | ";" | ":" | ".")
                && !sentence.tokens.gap_before(index + 1).contains('\n')
        });
        colon - before.count()..colon
    }
}
