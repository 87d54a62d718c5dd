//! What a linker is asked, and what it answers.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::dictionary::ConceptId;
use crate::lexicon::{Match, Neighbour};
use crate::text::{Glossary, TokenSpan, Tokens};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub concept: ConceptId,
    pub kind: LinkKind,
    /// The estimated chance that the concept is right.
    pub confidence: f32,
}

/// How often an exact name has the right concept on the benchmarks' dev splits, if it is a name of one concept, and if it
/// is a name of several.
const EXACT_CONFIDENCE: f32 = 0.95;
const HOMONYM_CONFIDENCE: f32 = 0.8;

/// Why a mention has its concept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinkKind {
    /// The mention is a name of the concept.
    Exact,
    /// It has this similarity, below 1, to a name of the concept.
    Similar(f32),
    /// It has this similarity to a name of the concept, but says more, as `hemorrhagic cystitis` does than `cystitis`.
    Broader(f32),
    /// The joint model chose the concept by the sentence alone.
    Context,
    /// One of the user's corrections gave it.
    Corrected,
}

impl Link {
    pub fn exact(concept: ConceptId) -> Self {
        Self { concept, kind: LinkKind::Exact, confidence: EXACT_CONFIDENCE }
    }

    /// The link to one of several genes with this name, which has that share of the evidence.
    pub fn among_species(self, concept: ConceptId, share: f32) -> Self {
        let of_name = if self.kind == LinkKind::Exact { EXACT_CONFIDENCE } else { self.confidence };
        Self { concept, confidence: of_name * share, ..self }
    }

    /// The text in the `link_kind` column.
    pub fn kind_name(self) -> &'static str {
        match self.kind {
            LinkKind::Exact => "exact",
            LinkKind::Similar(_) | LinkKind::Context => "similar",
            LinkKind::Broader(_) => "broader",
            LinkKind::Corrected => "corrected",
        }
    }

    /// The number in the `link_score` column.
    pub fn score(self) -> f32 {
        match self.kind {
            LinkKind::Exact | LinkKind::Corrected => 1.0,
            LinkKind::Similar(score) | LinkKind::Broader(score) => score,
            LinkKind::Context => 0.0,
        }
    }
}

impl From<Neighbour> for Link {
    fn from(Neighbour { concept, similarity }: Neighbour) -> Self {
        // This is only a rough guess: no chance at a similarity of 0.5, and that of an exact name at 1.
        let confidence = EXACT_CONFIDENCE * (2.0 * similarity - 1.0).max(0.0);
        Self {
            concept,
            kind: if similarity == 1.0 { LinkKind::Exact } else { LinkKind::Similar(similarity) },
            confidence,
        }
    }
}

impl From<Match> for Link {
    fn from(name: Match) -> Self {
        Self {
            confidence: if name.has_rivals { HOMONYM_CONFIDENCE } else { EXACT_CONFIDENCE },
            ..Self::exact(name.concept)
        }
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
    /// The first and the last name of each concept.
    places: OnceCell<HashMap<ConceptId, [TokenSpan; 2]>>,
}

impl<'a> LinkContext<'a> {
    pub fn new(tokens: &'a Tokens<'a>, glossary: &'a Glossary, names: &'a [Match]) -> Self {
        Self { tokens, glossary, names, places: OnceCell::new() }
    }

    /// Whether a name of the concept stands outside the span.
    pub(super) fn names_elsewhere(&self, concept: ConceptId, span: TokenSpan) -> bool {
        let places = self.places.get_or_init(|| {
            let mut places = HashMap::default();
            self.names.iter().for_each(|name| places.entry(name.concept).or_insert([name.span; 2])[1] = name.span);
            places
        });
        places.get(&concept).is_some_and(|[first, last]| first.end <= span.start || span.end <= last.start)
    }
}

pub(crate) trait Linker: Send + Sync {
    /// The mention's concept, or `None` if no concept is close enough.
    fn link(&self, mention: &LinkQuery, document: &LinkContext) -> Option<Link>;

    /// The likeliest concept, however unlikely it is. `None` if the linker cannot say how likely.
    fn guess(&self, _: &LinkQuery, _: &LinkContext) -> Option<Link> {
        None
    }

    /// Whether a link of this text is close enough for the thresholds.
    fn accepts(&self, text: &str, link: Link) -> bool;

    /// The concept of a short form that is a name itself, unless the document's long form speaks against it.
    fn link_short_form(&self, short: &str, long: &str, entity_type: usize) -> Option<Link>;

    /// Up to `count` concepts for a text, best first, however far they are.
    fn nearest(&self, text: &str, entity_type: usize, count: usize) -> Vec<Link>;
}
