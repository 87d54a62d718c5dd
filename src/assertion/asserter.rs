//! Finds the cues in the sentences that have mentions, and gives each mention the cues that cover it.

use std::sync::{Arc, LazyLock};

use super::clauses::Sentence;
use super::cues::{Cues, Effect, Reach, Role};
use super::scope::{Scope, Scopes};
use super::{AssertionSettings, english};
use crate::text::{ByteSpan, TokenSpan, Tokens};

static BUILT_IN: LazyLock<Arc<Cues>> = LazyLock::new(|| Arc::new(english::cues()));

/// The cues that cover a mention. It is affirmed if there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Assertion {
    pub negation: Option<ByteSpan>,
    pub uncertainty: Option<ByteSpan>,
}

pub(crate) struct Asserter {
    cues: Arc<Cues>,
}

impl Asserter {
    /// `None` if the settings switch it off.
    pub fn new(settings: &AssertionSettings) -> Option<Self> {
        if settings.is_default() || !settings.enabled {
            return settings.enabled.then(|| Self { cues: BUILT_IN.clone() });
        }
        let mut cues = english::cues();
        for (phrases, role) in [
            (&settings.negation_before, Role::Cue(Effect::Negation, Reach::Phrases)),
            (&settings.negation_after, Role::Cue(Effect::Negation, Reach::Subject)),
            (&settings.uncertainty_before, Role::Cue(Effect::Uncertainty, Reach::Phrases)),
            (&settings.uncertainty_after, Role::Cue(Effect::Uncertainty, Reach::Subject)),
            (&settings.scope_ends, Role::Contrast),
            (&settings.false_cues, Role::False),
        ] {
            phrases.iter().for_each(|phrase| cues.add(phrase, role));
        }
        Some(Self { cues: Arc::new(cues) })
    }

    /// One assertion for each mention. The mentions must be in order of their starts.
    pub fn assert(&self, tokens: &Tokens, mentions: &[TokenSpan]) -> Vec<Assertion> {
        let (mut assertions, mut first) = (vec![Assertion::default(); mentions.len()], 0);
        let mut phrases = Vec::new();
        for &TokenSpan { start, end } in &tokens.sentences {
            let inside = first..first + mentions[first..].iter().take_while(|mention| mention.start < end).count();
            first = inside.end;
            if !inside.is_empty() {
                let (sentence, mentions) = (Sentence { tokens, start, end }, &mentions[inside.clone()]);
                self.find(sentence, mentions, &mut phrases);
                if phrases.iter().any(|(_, role)| matches!(role, Role::Cue(..))) {
                    apply(sentence, &phrases, mentions, &mut assertions[inside]);
                }
            }
        }
        assertions
    }

    /// Fills `phrases`. A word within a mention is no cue: `absence of speech` and `failure to thrive` are findings.
    fn find(&self, sentence: Sentence, mentions: &[TokenSpan], phrases: &mut Vec<(TokenSpan, Role)>) {
        let (keys, mut mentions) = (sentence.tokens.keys(), mentions.iter().peekable());
        let mut index = sentence.start;
        phrases.clear();
        while index < sentence.end {
            if let Some(mention) = mentions.next_if(|mention| mention.start <= index) {
                // The mention `Gram` must not hide the false cue `Gram-negative`.
                let around =
                    (mention.start == index).then(|| self.cues.longest(keys, TokenSpan::new(index, sentence.end)));
                let around = around.flatten().filter(|&(_, role)| role == Role::False);
                index = index.max(mention.end).max(around.map_or(0, |(span, _)| span.end));
            } else if let Some(phrase) = self.cues.longest(keys, TokenSpan::new(index, sentence.end)) {
                phrases.extend((!is_other_word(sentence, phrase.0)).then_some(phrase));
                index = phrase.0.end;
            } else {
                index += 1;
            }
        }
    }
}

/// Whether a phrase is only spelt like a cue: `NO` is nitric oxide, `No. 5` a number, and `May` a month.
fn is_other_word(sentence: Sentence, phrase: TokenSpan) -> bool {
    let (word, next) = (sentence.get(phrase.start), sentence.get(phrase.start + 1));
    let is_in_capitals = |word: &str| word.len() > 3 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    match word {
        _ if phrase.range().len() > 1 => word == "NO" && !is_in_capitals(next),
        "NO" | "NOR" => !is_in_capitals(next) && !is_in_capitals(sentence.before(phrase.start)) || next == ")",
        "No" | "no" if next == "." => is_number(sentence.get(phrase.end + 1)) || sentence.get(phrase.end + 1) == "of",
        "NOS" | "NOs" | "negatives" | "potentials" => true,
        "May" => phrase.start > sentence.start || is_number(next),
        _ => phrase.end < sentence.end && sentence.tokens.is_joining_hyphen(phrase.end),
    }
}

fn apply(sentence: Sentence, phrases: &[(TokenSpan, Role)], mentions: &[TokenSpan], assertions: &mut [Assertion]) {
    let mut roles = vec![None; sentence.end - sentence.start];
    for (span, role) in phrases {
        roles[span.start - sentence.start..span.end - sentence.start].fill(Some(*role));
    }
    let scopes = Scopes { sentence, roles: &roles };
    for &(cue, role) in phrases {
        let Role::Cue(effect, reach) = role else { continue };
        let Scope { before, after, object } = scopes.of(cue, effect, reach);
        let until = |token: usize| mentions.partition_point(|mention| mention.start < token);
        // Before a cue it is a mention's last word that counts, as in `chest pain-free`.
        let ending_before = (0..until(before.end)).rev().take_while(|&at| mentions[at].end > before.start);
        let following = [after, object].into_iter().flat_map(|tokens| until(tokens.start)..until(tokens.end));
        for at in ending_before.filter(|_| !before.is_empty()).chain(following) {
            let Assertion { negation, uncertainty } = &mut assertions[at];
            let place = if effect == Effect::Negation { negation } else { uncertainty };
            // The nearest cue before a mention is the one to name.
            if place.is_none() || cue.start < mentions[at].start {
                *place = Some(sentence.tokens.bytes(cue));
            }
        }
    }
}
