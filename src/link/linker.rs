//! What a linker is asked, and what it answers.

use crate::dictionary::ConceptId;
use crate::lexicon::{Match, Neighbour};
use crate::text::{Glossary, TokenSpan, Tokens};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub concept: ConceptId,
    pub kind: LinkKind,
}

/// Why a mention has its concept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinkKind {
    /// The mention is a name of the concept.
    Exact,
    /// It has this similarity, below 1, to a name of the concept.
    Similar(f32),
    /// A name of the concept covers this share of it, as `cystitis` does of `hemorrhagic cystitis`.
    NameWithin(f32),
    /// The joint model chose the concept by the sentence alone.
    Context,
}

impl Link {
    pub fn exact(concept: ConceptId) -> Self {
        Self { concept, kind: LinkKind::Exact }
    }

    /// The number in the `link_score` column.
    pub fn score(self) -> f32 {
        match self.kind {
            LinkKind::Exact => 1.0,
            LinkKind::Similar(score) | LinkKind::NameWithin(score) => score,
            LinkKind::Context => 0.0,
        }
    }
}

impl From<Neighbour> for Link {
    fn from(Neighbour { concept, similarity }: Neighbour) -> Self {
        Self { concept, kind: if similarity == 1.0 { LinkKind::Exact } else { LinkKind::Similar(similarity) } }
    }
}

/// A mention that needs a concept.
pub(crate) struct LinkQuery {
    pub span: TokenSpan,
    pub entity_type: usize,
    /// The concept that came with the mention, from the matcher or from the joint model.
    pub suggestion: Option<Link>,
    /// Whether the only evidence for the mention is a network that never saw a gold label.
    pub is_guess: bool,
}

/// The document around a mention.
pub(crate) struct LinkContext<'a> {
    pub tokens: &'a Tokens<'a>,
    pub glossary: &'a Glossary,
    /// The dictionary's names in it, nested ones too, in order of their starts.
    pub names: &'a [Match],
}

pub(crate) trait Linker: Send + Sync {
    /// The mention's concept, or `None` if no concept is close enough.
    fn link(&self, mention: &LinkQuery, document: &LinkContext) -> Option<Link>;

    /// The concept of a short form that is a name itself, unless the document's long form speaks against it.
    fn link_short_form(&self, short: &str, long: &str, entity_type: usize) -> Option<Link>;

    /// Up to `count` concepts for a text, best first, however far they are.
    fn nearest(&self, text: &str, entity_type: usize, count: usize) -> Vec<Neighbour>;
}
