//! The steps from a document to its mentions, for every method.

use rayon::prelude::*;

use super::abbreviations::Glossary;
use super::joint::JointScorer;
use super::lists::ListMatcher;
use super::scorer::SpanScorer;
use super::{
    AnnotateSettings, Candidate, Evidence, Lists, Mention, Method, Model, Trained, distilled, extract, linking, phrases,
};
use crate::corpus::Document;
use crate::dictionary::Link;
use crate::error::Result;
use crate::model::{Encoder, Student};
use crate::parallel;
use crate::progress::Bar;
use crate::text::{Definition, TokenSpan, Tokens};
use crate::timing::Step;

/// The least score of an exact match beside a network that reads context. A span that it is surer of wins.
const NAME_SCORE: f32 = 0.7;
/// How many mentions back the end of a long form is looked for.
const NEARBY_MENTIONS: usize = 32;
/// An acronym's concept must be among this many nearest to its long form, and this similar to it.
const CONFIRMING_CONCEPTS: usize = 5;
const CONFIRMING_SIMILARITY: f32 = 0.5;

type ProposeTogether<'a> = dyn Fn(&[Tokens], &[Glossary]) -> Vec<Vec<Candidate>> + 'a;

enum Scorer<'a> {
    None,
    Syngen(SpanScorer<'a>),
    Joint(JointScorer<'a>),
    Distilled(&'a Student),
}

pub(crate) struct Annotator<'a> {
    pub model: &'a Model,
    scorer: Scorer<'a>,
    pub(super) lists: ListMatcher,
    settings: &'a AnnotateSettings,
}

impl<'a> Annotator<'a> {
    /// With [`Method::Dictionary`], a model's network is left unused.
    pub fn new(model: &'a Model, method: Method, settings: &'a AnnotateSettings, lists: &Lists) -> Result<Self> {
        let scorer = match &model.trained {
            Trained::Syngen(classifier) if method != Method::Dictionary => {
                Scorer::Syngen(SpanScorer::new(classifier, model.score_cache(settings.cache_spans), settings))
            }
            Trained::Joint(joint) if method != Method::Dictionary => {
                Scorer::Joint(JointScorer::new(model, joint, settings))
            }
            Trained::Distilled(student) if method != Method::Dictionary => Scorer::Distilled(student),
            _ => Scorer::None,
        };
        Ok(Self { model, scorer, lists: ListMatcher::new(lists, model.lexicon.entity_types())?, settings })
    }

    /// How much text makes a batch: enough to fill the network's batches, and little enough to share between cores.
    pub fn batch_bytes(&self) -> usize {
        match self.scorer {
            Scorer::None | Scorer::Distilled(_) => 256 << 10,
            Scorer::Syngen(_) | Scorer::Joint(_) => 12 * self.model.trained.encoder().map_or(1, Encoder::batch_pieces),
        }
    }

    /// Each document's mentions, in order of their starts.
    pub fn annotate(&self, documents: &[Document]) -> Vec<Vec<Mention>> {
        self.with_proposals(documents, |tokens, glossary, proposed| {
            Step::Matching.time(|| self.decide(tokens, glossary, proposed))
        })
    }

    /// The same for any number of documents, on all cores and with a progress bar.
    pub fn annotate_all(&self, documents: &[Document], label: &str) -> Vec<Vec<Mention>> {
        self.in_batches(documents, label, |batch| self.annotate(batch))
    }

    /// The slow half of [`Self::annotate_all`]: each document's spans that the network puts at or above the threshold.
    pub fn propose_all(&self, documents: &[Document], label: &str) -> Vec<Vec<Candidate>> {
        self.in_batches(documents, label, |batch| self.propose(batch))
    }

    pub(super) fn propose(&self, documents: &[Document]) -> Vec<Vec<Candidate>> {
        self.with_proposals(documents, |_, _, proposed| proposed)
    }

    /// The other half. The proposals may come from an annotator with a lower threshold.
    pub fn decide_all(&self, documents: &[Document], proposals: &[Vec<Candidate>]) -> Vec<Vec<Mention>> {
        let decide = |(document, proposed): (&Document, &Vec<Candidate>)| {
            let (tokens, proposed) = (document.tokens(), proposed.iter().copied());
            self.decide(
                &tokens,
                &self.glossary(&tokens),
                proposed.filter(|c| c.score >= self.settings.threshold).collect(),
            )
        };
        documents.par_iter().zip(proposals).map(decide).collect()
    }

    fn with_proposals<T>(
        &self,
        documents: &[Document],
        then: impl Fn(&Tokens, &Glossary, Vec<Candidate>) -> T,
    ) -> Vec<T> {
        let texts = documents.iter().map(|document| {
            Step::Tokens.time(|| {
                let tokens = document.tokens();
                (self.glossary(&tokens), tokens)
            })
        });
        let together = |propose: &ProposeTogether| {
            let (glossaries, texts): (Vec<_>, Vec<_>) = texts.clone().unzip();
            let parts = texts.iter().zip(&glossaries).zip(Step::Network.time(|| propose(&texts, &glossaries)));
            parts.map(|((tokens, glossary), proposed)| then(tokens, glossary, proposed)).collect()
        };
        // Encoders and GPUs need several texts to fill a batch. The others finish each while it is in the cache.
        match &self.scorer {
            Scorer::None => texts.map(|(glossary, tokens)| then(&tokens, &glossary, Vec::new())).collect(),
            Scorer::Distilled(student) if student.devices().is_cpu() => texts
                .map(|(glossary, tokens)| {
                    let propose = || distilled::candidates(student, std::slice::from_ref(&tokens), self.settings);
                    then(&tokens, &glossary, Step::Network.time(propose).swap_remove(0))
                })
                .collect(),
            Scorer::Distilled(student) => together(&|texts, _| distilled::candidates(student, texts, self.settings)),
            Scorer::Syngen(scorer) => together(&|texts, _| scorer.candidates(texts)),
            Scorer::Joint(scorer) => together(&|texts, glossaries| scorer.candidates(texts, glossaries)),
        }
    }

    fn in_batches<T: Send>(
        &self,
        documents: &[Document],
        label: &str,
        work: impl Fn(&[Document]) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let bytes = |documents: &[Document]| documents.iter().map(|document| document.text.len()).sum::<usize>();
        let (bar, mut filled) = (Bar::new(label, bytes(documents) as u64), 0);
        let is_full = |document: &Document| {
            filled = if filled >= self.batch_bytes() { 0 } else { filled } + document.text.len();
            filled >= self.batch_bytes()
        };
        let with_progress = |batch: &&[Document]| {
            let results = work(batch);
            bar.advance(bytes(batch) as u64);
            results
        };
        let batches: Vec<_> = documents.split_inclusive(is_full).collect();
        parallel::map_on(self.model.trained.devices().feeders(), &batches, with_progress)
            .into_iter()
            .flatten()
            .collect()
    }

    /// The concepts of spans whose types are known, as they would be linked if they had been found.
    pub fn link_spans(&self, tokens: &Tokens, spans: &[(TokenSpan, usize)]) -> Vec<Option<Link>> {
        let glossary = self.glossary(tokens);
        spans.iter().map(|&(span, entity_type)| self.link(&glossary.expand(tokens, span), entity_type)).collect()
    }

    pub(super) fn glossary(&self, tokens: &Tokens) -> Glossary {
        if self.settings.abbreviations { Glossary::new(tokens) } else { Glossary::default() }
    }

    fn decide(&self, tokens: &Tokens, glossary: &Glossary, mut candidates: Vec<Candidate>) -> Vec<Mention> {
        let blocker = self.lists.blocker(tokens);
        let is_blocked = |candidate: &Candidate| blocker(candidate.span, candidate.entity_type);
        let matcher = &self.model.lexicon.matcher;
        let links_names = match &self.scorer {
            Scorer::Joint(scorer) => scorer.uses_dictionary(),
            _ => self.reads_context(),
        };
        let found = if links_names || self.matches_names() { matcher.find(tokens) } else { Vec::new() };
        let found = found.into_iter().filter(|found| !found.is_doubtful).map(Candidate::from);
        let (generic, names): (Vec<_>, Vec<_>) = found.partition(|name| self.is_generic(tokens, name));
        if self.matches_names() {
            for &name in &names {
                candidates.push(Candidate { score: if self.reads_context() { NAME_SCORE } else { 1.0 }, ..name });
                candidates.extend(phrases::coordinated(tokens, name, matcher).filter(|_| !is_blocked(&name)));
            }
            let generic: foldhash::HashSet<_> = generic.iter().map(|name| (name.span, name.entity_type)).collect();
            candidates.retain(|candidate| !generic.contains(&(candidate.span, candidate.entity_type)));
            candidates.extend(phrases::with_short_forms(
                tokens,
                glossary,
                matcher,
                self.model.lexicon.entity_types().len(),
            ));
        }
        // What a defined short form means is up to its definition alone.
        candidates.retain(|candidate| !glossary.uses_in(candidate.span).any(|(at, _)| at == candidate.span));
        candidates.extend(self.lists.allowed(tokens));
        candidates.retain(|candidate| !is_blocked(candidate));
        let mut chosen = extract(candidates, self.settings.extraction);
        for candidate in chosen.iter_mut().filter(|c| c.link.is_none_or(|link| link.score < 1.0)) {
            let text = glossary.expand(tokens, candidate.span);
            let link = candidate.link.or_else(|| self.link(&text, candidate.entity_type));
            let is_guess = candidate.evidence == Evidence::Model && self.model.gold_ids().is_none();
            let stands = |link: &Link| match link.score {
                1.0 => true,
                // The joint model has chosen it by context alone.
                0.0 => !is_guess,
                score => {
                    let concept = self.model.lexicon.dictionary.concept(link.concept);
                    score >= self.settings.link_threshold && (!is_guess || linking::has_all_words(&text, concept))
                }
            };
            candidate.link = link.filter(stands).or_else(|| linking::name_within(tokens, candidate, &names));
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
        (0..self.model.lexicon.entity_types().len()).filter_map(meaning).collect()
    }

    /// A short form that is a name keeps its concept if the long form resembles that concept's
    /// other names, or if it has none to disagree with.
    fn confirmed_acronym(&self, tokens: &Tokens, definition: Definition, entity_type: usize) -> Option<Candidate> {
        let short = tokens.slice(definition.short);
        let concept = self.model.lexicon.matcher.lookup(short, entity_type).filter(|_| self.matches_names())?;
        let link = if self.model.lexicon.dictionary.concept(concept).spells_out(short) {
            let nearest =
                self.model.lexicon.linkers[entity_type].nearest(tokens.slice(definition.long), CONFIRMING_CONCEPTS);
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

    pub(super) fn reads_context(&self) -> bool {
        matches!(self.scorer, Scorer::Joint(_) | Scorer::Distilled(_))
    }

    fn is_generic(&self, tokens: &Tokens, name: &Candidate) -> bool {
        self.reads_context()
            && self.model.weights.of(tokens, name.span, name.entity_type) < self.settings.name_threshold
    }

    fn matches_names(&self) -> bool {
        self.settings.exact_matches || matches!(self.scorer, Scorer::None)
    }

    /// An exact name's concept, or else the nearest one if it is near enough.
    fn link(&self, text: &str, entity_type: usize) -> Option<Link> {
        let exact = self.model.lexicon.matcher.lookup(text, entity_type).map(|concept| Link { concept, score: 1.0 });
        exact.or_else(|| self.model.lexicon.linkers[entity_type].best_above(text, self.settings.link_threshold))
    }
}
