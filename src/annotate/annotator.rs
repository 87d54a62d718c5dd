//! The steps from a document to its mentions, for every method.

use super::abbreviations::Glossary;
use super::lists::ListMatcher;
use super::scorer::SpanScorer;
use super::{AnnotateSettings, Candidate, Evidence, Lists, Mention, Method, Model, extract};
use crate::corpus::Document;
use crate::dictionary::Link;
use crate::error::Result;
use crate::text::{Definition, TokenSpan, Tokens};

/// How many mentions back the end of a long form is looked for.
const NEARBY_MENTIONS: usize = 32;
/// An acronym's concept must be among this many nearest to its long form, and this similar to it.
const CONFIRMING_CONCEPTS: usize = 5;
const CONFIRMING_SIMILARITY: f32 = 0.5;

pub(crate) struct Annotator<'a> {
    pub model: &'a Model,
    scorer: Option<SpanScorer<'a>>,
    lists: ListMatcher,
    settings: &'a AnnotateSettings,
}

impl<'a> Annotator<'a> {
    /// With [`Method::Dictionary`], a model's network is left unused.
    pub fn new(model: &'a Model, method: Method, settings: &'a AnnotateSettings, lists: &Lists) -> Result<Self> {
        let classifier = model.classifier.as_ref().filter(|_| method != Method::Dictionary);
        let scorer =
            classifier.map(|classifier| SpanScorer::new(classifier, model.score_cache(settings.cache_spans), settings));
        Ok(Self { model, scorer, lists: ListMatcher::new(lists, &model.dictionary.entity_types)?, settings })
    }

    /// How much text makes a batch: enough to fill the network's batches, and little enough to share between cores.
    pub fn batch_bytes(&self) -> usize {
        if self.scorer.is_some() { 12 << 10 } else { 256 << 10 }
    }

    /// Each document's mentions, in order of their starts.
    pub fn annotate(&self, documents: &[Document]) -> Vec<Vec<Mention>> {
        let texts: Vec<Tokens> = documents.iter().map(Document::tokens).collect();
        let scored = match &self.scorer {
            Some(scorer) => scorer.candidates(&texts),
            None => vec![Vec::new(); texts.len()],
        };
        texts.iter().zip(scored).map(|(tokens, scored)| self.decide(tokens, scored)).collect()
    }

    /// The concepts of spans whose types are known, as they would be linked if they had been found.
    pub fn link_spans(&self, tokens: &Tokens, spans: &[(TokenSpan, usize)]) -> Vec<Option<Link>> {
        let glossary = self.glossary(tokens);
        spans.iter().map(|&(span, entity_type)| self.link(&glossary.expand(tokens, span), entity_type)).collect()
    }

    fn glossary(&self, tokens: &Tokens) -> Glossary {
        if self.settings.abbreviations { Glossary::new(tokens) } else { Glossary::default() }
    }

    fn decide(&self, tokens: &Tokens, mut candidates: Vec<Candidate>) -> Vec<Mention> {
        let (glossary, is_blocked) = (self.glossary(tokens), self.lists.blocker(tokens));
        if self.matches_names() {
            let matches = self.model.matcher().find(tokens).into_iter();
            candidates.extend(matches.filter(|found| !found.is_doubtful).map(Candidate::from));
        }
        // What a defined short form means is up to its definition alone.
        candidates.retain(|candidate| !glossary.uses_in(candidate.span).any(|(at, _)| at == candidate.span));
        candidates.extend(self.lists.allowed(tokens));
        candidates.retain(|candidate| !is_blocked(candidate));
        let mut chosen = extract(candidates, self.settings.extraction);
        for candidate in chosen.iter_mut().filter(|candidate| candidate.link.is_none()) {
            candidate.link = self.link(&glossary.expand(tokens, candidate.span), candidate.entity_type);
        }
        if !glossary.definitions.is_empty() {
            let meanings: Vec<_> =
                glossary.definitions.iter().map(|&definition| self.meanings(tokens, definition, &chosen)).collect();
            chosen.extend(glossary.candidates(&meanings).filter(|candidate| !is_blocked(candidate)));
            chosen = extract(chosen, self.settings.extraction);
        }
        chosen.into_iter().map(|candidate| candidate.into_mention(tokens)).collect()
    }

    /// What a short form means, at most once for each type: the mention that ends its long form.
    /// `chosen` is in order of starts.
    fn meanings(&self, tokens: &Tokens, definition: Definition, chosen: &[Candidate]) -> Vec<Candidate> {
        let before = &chosen[..chosen.partition_point(|mention| mention.span.start < definition.long.end)];
        let nearby = || before.iter().rev().take(NEARBY_MENTIONS);
        let meaning = |entity_type| {
            let head =
                nearby().find(|mention| mention.entity_type == entity_type && mention.span.end == definition.long.end);
            head.copied().or_else(|| self.confirmed_acronym(tokens, definition, entity_type))
        };
        (0..self.model.dictionary.entity_types.len()).filter_map(meaning).collect()
    }

    /// A short form that is a name keeps its concept if the long form resembles that concept's
    /// other names, or if it has none to disagree with.
    fn confirmed_acronym(&self, tokens: &Tokens, definition: Definition, entity_type: usize) -> Option<Candidate> {
        let short = tokens.slice(definition.short);
        let concept = self.model.matcher().lookup(short, entity_type).filter(|_| self.matches_names())?;
        let link = if self.model.dictionary.concept(concept).spells_out(short) {
            let nearest = self.model.linker(entity_type).nearest(tokens.slice(definition.long), CONFIRMING_CONCEPTS);
            nearest.into_iter().find(|link| link.concept == concept && link.score >= CONFIRMING_SIMILARITY)?
        } else {
            Link { concept, score: 1.0 }
        };
        Some(Candidate {
            span: definition.short,
            entity_type,
            score: 1.0,
            evidence: Evidence::Dictionary,
            link: Some(link),
        })
    }

    fn matches_names(&self) -> bool {
        self.settings.exact_matches || self.scorer.is_none()
    }

    /// An exact name's concept, or else the nearest one if it is near enough.
    fn link(&self, text: &str, entity_type: usize) -> Option<Link> {
        let exact = self.model.matcher().lookup(text, entity_type).map(|concept| Link { concept, score: 1.0 });
        exact.or_else(|| {
            self.model.linker(entity_type).best(text).filter(|link| link.score >= self.settings.link_threshold)
        })
    }
}
