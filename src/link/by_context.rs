//! How the joint model chooses a concept: its score for the sentence, plus λ times the similarity of the name.

use std::sync::OnceLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Link, LinkKind};
use crate::dictionary::ConceptId;
use crate::lexicon::Lexicon;

/// A concept that was chosen by the sentence alone is taken to be as likely wrong as right.
const CONTEXT_CONFIDENCE: f32 = 0.5;

/// What the joint model knows of concepts, beside its weights.
#[derive(Serialize, Deserialize)]
pub(crate) struct JointConcepts {
    /// The weight of the similarity to a name.
    pub lambda: f32,
    /// The concept of each row of the network's table. Only these concepts have a context score. A row whose concept has
    /// since left the dictionary has none.
    pub rows: Vec<Option<ConceptId>>,
    /// The ids in the gold labels that it learnt from, if it did.
    pub gold_ids: Option<Vec<String>>,
    #[serde(skip)]
    positions: OnceLock<HashMap<ConceptId, usize>>,
}

impl JointConcepts {
    /// How many of the nearest concepts by TF-IDF get a dictionary score.
    pub const CANDIDATES: usize = 8;
    /// Similarity counts this many times more when concepts compete than when spans do. A small difference in
    /// similarity says much about which concept is meant, and little about whether the span is a mention.
    pub const SHARPNESS: f32 = 5.0;

    pub fn new(lambda: f32, rows: Vec<ConceptId>) -> Self {
        Self { lambda, rows: rows.into_iter().map(Some).collect(), gold_ids: None, positions: OnceLock::new() }
    }

    pub fn row_of(&self, concept: ConceptId) -> Option<usize> {
        let positions = || self.rows.iter().zip(0..).filter_map(|(&concept, row)| Some((concept?, row))).collect();
        self.positions.get_or_init(positions).get(&concept).copied()
    }

    /// The best of the nearest concepts by name and of those with a row. `row_scores` are the network's for the span.
    pub fn choose(&self, lexicon: &Lexicon, text: &str, entity_type: usize, row_scores: &[f32]) -> Option<Link> {
        let near = if self.lambda > 0.0 { lexicon.nearest(text, entity_type, Self::CANDIDATES) } else { Vec::new() };
        // Gold labels teach a preference for their own concepts. That may decide between the concepts of an exact
        // name, but it must not beat them.
        let is_exact = self.gold_ids.is_some() && near.first().is_some_and(|near| near.similarity == 1.0);
        let by_name = near.iter().filter(|near| !is_exact || near.similarity == 1.0).map(|&near| {
            let context = self.row_of(near.concept).map_or(0.0, |row| row_scores[row]);
            (context + Self::SHARPNESS * self.lambda * near.similarity, Link::from(near))
        });
        let rows = self.rows.iter().zip(row_scores).filter_map(|(concept, score)| Some((concept.as_ref()?, score)));
        let of_type = rows.filter(|&(&concept, _)| lexicon.dictionary.concept(concept).entity_type() == entity_type);
        let by_context = of_type.map(|(&concept, &context)| {
            (context, Link { concept, kind: LinkKind::Context, confidence: CONTEXT_CONFIDENCE })
        });
        by_name.chain(by_context).reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, link)| link)
    }
}
