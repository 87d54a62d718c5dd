//! Links a mention with the trained linker: to the likeliest concept, given its words and its document.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::by_name::name_at_head;
use super::ranking::{Ranked, Ranker};
use super::{ConceptVectors, Link, LinkContext, LinkKind, LinkQuery, Linker, NameLinker};
use crate::dictionary::ConceptId;
use crate::timing::Step;

/// So many of the nearest concepts compete for a mention.
const CANDIDATES: usize = 5;
/// What a concept's logit gains if the document also has one of its names.
const NAMED_IN_DOCUMENT: f32 = 1.2;
/// The rankings of so many texts are remembered.
const CACHED_TEXTS: usize = 200_000;
/// Only an exact name has the similarity 1.
const HIGHEST_SIMILARITY: f32 = 0.99;

pub(crate) struct TrainedLinker {
    by_name: NameLinker,
    least_similarity: f32,
    least_confidence: f32,
    /// For each entity type.
    rankers: Vec<(Ranker, Mutex<Rankings>)>,
}

type Rankings = HashMap<String, Arc<[Ranked]>>;

impl TrainedLinker {
    pub fn new(
        by_name: NameLinker,
        vectors: &Arc<ConceptVectors>,
        least_similarity: f32,
        least_confidence: f32,
    ) -> Self {
        let ranker = |entity_type| (Ranker::new(&by_name.lexicon, vectors, entity_type), Mutex::default());
        let rankers = (0..by_name.lexicon.entity_types().len()).map(ranker).collect();
        Self { by_name, least_similarity, least_confidence, rankers }
    }

    fn ranking(&self, text: &str, entity_type: usize) -> Arc<[Ranked]> {
        let (ranker, cache) = &self.rankers[entity_type];
        let cache = || cache.lock().expect("nothing panics while it holds the lock");
        if let Some(ranked) = cache().get(text) {
            return ranked.clone();
        }
        let ranked: Arc<[_]> = Step::Linking.time(|| ranker.rank(text, CANDIDATES, false)).into();
        let mut cache = cache();
        if cache.len() >= CACHED_TEXTS {
            cache.clear();
        }
        cache.insert(text.into(), ranked.clone());
        ranked
    }
}

/// The concepts with their probabilities. What is left to 1 is the chance that the dictionary has none that fits.
fn links(ranked: &[Ranked], is_named: impl Fn(ConceptId) -> bool) -> impl Iterator<Item = Link> {
    let odds: Vec<_> =
        ranked.iter().map(|one| (one.logit + NAMED_IN_DOCUMENT * f32::from(is_named(one.concept))).exp()).collect();
    let total = 1.0 + odds.iter().sum::<f32>();
    ranked.iter().zip(odds).map(move |(one, odds)| {
        let similarity = one.similarity.clamp(0.0, HIGHEST_SIMILARITY);
        let kind = if one.is_broader { LinkKind::Broader(similarity) } else { LinkKind::Similar(similarity) };
        Link { concept: one.concept, kind, confidence: odds / total }
    })
}

impl Linker for TrainedLinker {
    fn link(&self, mention: &LinkQuery, document: &LinkContext) -> Option<Link> {
        // Gold labels may have taught the joint model a concept that no name is near.
        let taught = mention.suggestion.filter(|link| !mention.is_guess && link.kind == LinkKind::Context);
        let guess = self.guess(mention, document).filter(|&link| self.accepts("", link));
        guess.or(taught).or_else(|| name_at_head(mention, document))
    }

    fn accepts(&self, _: &str, link: Link) -> bool {
        link.kind == LinkKind::Exact
            || link.confidence >= self.least_confidence && link.score() >= self.least_similarity
    }

    fn guess(&self, mention: &LinkQuery, document: &LinkContext) -> Option<Link> {
        if mention.suggestion.is_some_and(|link| link.kind == LinkKind::Exact) {
            return mention.suggestion;
        }
        let text = document.glossary.expand(document.tokens, mention.span);
        self.by_name.lexicon.matcher.lookup(&text, mention.entity_type).map(Link::exact).or_else(|| {
            let ranked = self.ranking(&text, mention.entity_type);
            links(&ranked, |concept| document.names_elsewhere(concept, mention.span))
                .max_by(|a, b| a.confidence.total_cmp(&b.confidence))
        })
    }

    fn link_short_form(&self, short: &str, long: &str, entity_type: usize) -> Option<Link> {
        self.by_name.link_short_form(short, long, entity_type)
    }

    fn nearest(&self, text: &str, entity_type: usize, count: usize) -> Vec<Link> {
        let ranked = self.rankers[entity_type].0.rank(text, count.max(CANDIDATES), true);
        self.by_name.after_exact(text, entity_type, links(&ranked, |_| false), count)
    }
}
