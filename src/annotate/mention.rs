//! Spans that may be mentions, and spans that are.

use crate::dictionary::{Link, Match};
use crate::text::{ByteSpan, TokenSpan, Tokens};

/// In order of precedence where two find the same span.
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub span: TokenSpan,
    pub entity_type: usize,
    pub score: f32,
    pub evidence: Evidence,
    pub link: Option<Link>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mention {
    pub span: ByteSpan,
    pub sentence: usize,
    pub entity_type: usize,
    pub score: f32,
    pub evidence: Evidence,
    pub link: Option<Link>,
}

impl From<Match> for Candidate {
    fn from(Match { span, entity_type, concept, .. }: Match) -> Self {
        Self { span, entity_type, score: 1.0, evidence: Evidence::Dictionary, link: Some(Link { concept, score: 1.0 }) }
    }
}

impl Candidate {
    pub fn into_mention(self, tokens: &Tokens) -> Mention {
        let Self { span, entity_type, score, evidence, link } = self;
        Mention {
            span: tokens.bytes(span),
            sentence: tokens.sentence_of(span.start),
            entity_type,
            score,
            evidence,
            link,
        }
    }
}
