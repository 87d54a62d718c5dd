//! Spans that may be mentions, and spans that are.

use crate::assertion::Assertion;
use crate::dictionary::ConceptId;
use crate::lexicon::{Doubt, Match};
use crate::link::Link;
use crate::text::{ByteSpan, TokenSpan, Tokens};

/// What found a span. Where two find the same span, the earlier one here is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    Dictionary,
    Abbreviation,
    Model,
}

impl Evidence {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dictionary => "dictionary",
            Self::Abbreviation => "abbreviation",
            Self::Model => "model",
        }
    }
}

/// A span that may become a mention.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub span: TokenSpan,
    pub entity_type: usize,
    pub score: f32,
    pub evidence: Evidence,
    pub link: Option<Link>,
}

/// A finished mention. Its offsets are in bytes, and its type and concept are positions in the model's dictionary.
#[derive(Clone, Debug)]
pub(crate) struct LinkedSpan {
    pub span: ByteSpan,
    pub sentence: usize,
    pub sentence_span: ByteSpan,
    pub entity_type: usize,
    pub score: f32,
    pub evidence: Evidence,
    pub link: Option<Link>,
    /// For a list such as `hepatitis B and C`, the concept of each item. Otherwise it is empty.
    pub listed: Vec<ConceptId>,
    /// `None` if `annotate.assertion` is switched off.
    pub assertion: Option<Assertion>,
}

/// An occurrence of a name that is no mention, and lies within none.
pub(crate) struct DroppedName {
    pub span: ByteSpan,
    pub concept: ConceptId,
    pub trust: Option<f32>,
    pub reason: Doubt,
}

/// All that annotating one document gives.
pub(crate) struct Annotation {
    /// In order of their starts.
    pub mentions: Vec<LinkedSpan>,
    pub dropped: Vec<DroppedName>,
    /// The positions of the corrections that matched.
    pub corrections: Vec<usize>,
}

impl LinkedSpan {
    /// Every concept that the span names.
    pub fn concepts(&self) -> impl Iterator<Item = ConceptId> + Clone {
        let single = self.link.filter(|_| self.listed.is_empty());
        self.listed.iter().copied().chain(single.map(|link| link.concept))
    }
}

impl From<Match> for Candidate {
    fn from(name @ Match { span, entity_type, .. }: Match) -> Self {
        Self { span, entity_type, score: 1.0, evidence: Evidence::Dictionary, link: Some(name.into()) }
    }
}

impl Candidate {
    /// A span that a network has scored.
    pub fn of_network(span: TokenSpan, entity_type: usize, score: f32) -> Self {
        Self { span, entity_type, score, evidence: Evidence::Model, link: None }
    }

    pub fn into_mention(self, tokens: &Tokens, listed: Vec<ConceptId>, assertion: Option<Assertion>) -> LinkedSpan {
        let Self { span, entity_type, score, evidence, link } = self;
        let sentence = tokens.sentence_of(span.start);
        // A name such as `St. John's wort` may lie across what was taken for the end of a sentence.
        let [first, last] = [sentence, tokens.sentence_of(span.end - 1)].map(|sentence| tokens.sentences[sentence]);
        LinkedSpan {
            span: tokens.bytes(span),
            sentence,
            sentence_span: tokens.bytes(TokenSpan::new(first.start, last.end)),
            assertion,
            entity_type,
            score,
            evidence,
            link,
            listed,
        }
    }
}
