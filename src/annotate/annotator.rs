//! The steps from a document to its mentions. Every command and the library go through them, with every method.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::coordination::{self, SharedNames};
use super::decode::protect_names;
use super::doubted::{DoubtTally, JudgedName};
use super::lists::ListMatcher;
use super::recogniser::Recogniser;
use super::rescoring::rescore;
use super::{
    AnnotateSettings, Candidate, Evidence, Extraction, LinkedSpan, Lists, extract, phrases, short_forms, species,
};
use crate::corpus::Document;
use crate::error::Result;
use crate::lexicon::surroundings::{ends_in_amount, follows_non};
use crate::lexicon::{Doubt, Match, is_distinctive, is_short_symbol};
use crate::link::{Link, LinkContext, LinkKind, LinkQuery, Linker, NameLinker, SpeciesChooser, TrainedLinker};
use crate::model::{Model, Trained};
use crate::text::{Definition, Glossary, TokenSpan, Tokens};
use crate::timing::Step;

/// The score of an exact match when the model reads context. It is below 1, so that an overlapping span that the
/// network is surer of can win.
const NAME_SCORE: f32 = 0.7;

/// A model with the settings and lists to use it with. Threads may share one.
pub(crate) struct Annotator {
    pub model: Model,
    pub(super) settings: AnnotateSettings,
    pub(super) lists: ListMatcher,
    pub(super) linker: Box<dyn Linker>,
    species: Option<SpeciesChooser>,
    pub(super) recogniser: Recogniser,
}

impl Annotator {
    pub fn new(model: &Model, settings: &AnnotateSettings, lists: &Lists) -> Result<Self> {
        Ok(Self {
            model: model.clone(),
            settings: settings.clone(),
            lists: ListMatcher::new(lists, model.lexicon.entity_types())?,
            linker: linker(model, settings),
            species: SpeciesChooser::new(&model.lexicon),
            recogniser: Recogniser::new(model, settings),
        })
    }

    /// Each document's mentions, in order of their starts.
    pub fn annotate(&self, documents: &[Document]) -> Vec<Vec<LinkedSpan>> {
        self.with_proposals(documents, |document, tokens, glossary, proposed| {
            Step::Matching.time(|| self.decide(document, tokens, glossary, proposed, None))
        })
    }

    /// The same, with a count of the names that were dropped.
    pub fn annotate_and_count(&self, documents: &[Document]) -> (Vec<Vec<LinkedSpan>>, DoubtTally) {
        let mut tally = DoubtTally::default();
        let mentions = self.with_proposals(documents, |document, tokens, glossary, proposed| {
            Step::Matching.time(|| self.decide(document, tokens, glossary, proposed, Some(&mut tally)))
        });
        (mentions, tally)
    }

    /// Up to `count` concepts for a term that stands alone, best first.
    pub fn nearest(&self, term: &str, entity_type: usize, count: usize) -> Vec<Link> {
        self.linker.nearest(term, entity_type, count)
    }

    /// Whether a link from [`Self::nearest`] is close enough for the thresholds.
    pub fn accepts(&self, term: &str, link: Link) -> bool {
        self.linker.accepts(term, link)
    }

    /// Gives `then` each document's tokens, its abbreviations, and the spans that the network proposes.
    pub(super) fn with_proposals<T>(
        &self,
        documents: &[Document],
        mut then: impl FnMut(&Document, &Tokens, &Glossary, Vec<Candidate>) -> T,
    ) -> Vec<T> {
        let mut results = Vec::with_capacity(documents.len());
        for together in documents.chunks(if self.recogniser.needs_batches() { usize::MAX } else { 1 }) {
            let (glossaries, texts): (Vec<_>, Vec<_>) = Step::Tokens
                .time(|| together.iter().map(Document::tokens).map(|tokens| (self.glossary(&tokens), tokens)).unzip());
            let parts = together.iter().zip(&texts).zip(&glossaries).zip(self.recogniser.propose(&texts, &glossaries));
            results.extend(
                parts.map(|(((document, tokens), glossary), proposed)| then(document, tokens, glossary, proposed)),
            );
        }
        results
    }

    pub(super) fn glossary(&self, tokens: &Tokens) -> Glossary {
        if self.settings.abbreviations { Glossary::new(tokens) } else { Glossary::default() }
    }

    /// Adds the dictionary's matches and the allow list to the network's proposals, chooses among them all,
    /// and links the winners.
    pub(super) fn decide(
        &self,
        source: &Document,
        tokens: &Tokens,
        glossary: &Glossary,
        mut candidates: Vec<Candidate>,
        tally: Option<&mut DoubtTally>,
    ) -> Vec<LinkedSpan> {
        let blocker = self.lists.blocker(tokens);
        let is_blocked = |candidate: &Candidate| blocker(candidate.span, candidate.entity_type);
        let judged = self.find_names(tokens);
        let (names, distrusted) = partition(&judged);
        let document = LinkContext::new(tokens, glossary, &names);
        candidates.retain(|candidate| !follows_non(tokens, candidate.span) && !ends_in_amount(tokens, candidate.span));
        let lists = if self.matches_names() {
            self.add_matches(&mut candidates, &document, &distrusted, is_blocked)
        } else {
            Vec::new()
        };
        // A defined short form takes its meaning from its long form alone, so its own candidates are dropped.
        candidates.retain(|candidate| !glossary.is_short_form(candidate.span));
        candidates.extend(self.lists.allowed(tokens));
        candidates.retain(|candidate| !is_blocked(candidate));
        if self.has_network() && self.matches_names() && self.settings.extraction != Extraction::None {
            protect_names(&mut candidates);
        }
        if self.recogniser.is_rescored() {
            rescore(&mut candidates, &document, &*self.linker, self.settings.threshold);
        }
        let mut chosen = extract(candidates, self.settings.extraction);
        self.link(&mut chosen, &document);
        if !glossary.definitions.is_empty() {
            let uses = self.short_forms(&chosen, &document);
            chosen.extend(uses.into_iter().filter(|candidate| !is_blocked(candidate)));
            chosen = extract(chosen, self.settings.extraction);
        }
        self.add_nested(
            &mut chosen,
            names
                .iter()
                .copied()
                .map(Candidate::from)
                .filter(|name| !is_blocked(name) && !glossary.is_short_form(name.span)),
        );
        if let Some(tally) = tally.filter(|_| self.matches_names()) {
            let with_all_doubts = |&judged: &JudgedName| {
                let is_short_form = glossary.is_short_form(judged.name.span);
                let doubt = match judged.doubt {
                    _ if is_blocked(&judged.name.into()) => Some(Doubt::Blocked),
                    _ if is_short_form => Some(Doubt::DefinedOtherwise),
                    doubt => doubt,
                };
                JudgedName { doubt, ..judged }
            };
            tally.add(tokens, &judged.iter().map(with_all_doubts).collect::<Vec<_>>(), &chosen);
        }
        let mut lists: HashMap<_, _> =
            lists.into_iter().map(|list| ((list.span, list.entity_type, list.main), list.concepts)).collect();
        let mention = |candidate: Candidate| {
            let listed =
                candidate.link.and_then(|link| lists.remove(&(candidate.span, candidate.entity_type, link.concept)));
            LinkedSpan { listed: listed.unwrap_or_default(), ..candidate.into_mention(tokens) }
        };
        let mut mentions: Vec<_> = chosen.into_iter().map(mention).collect();
        if let Some(chooser) = &self.species {
            species::choose(chooser, &mut mentions, source, &document, self.settings.least_link_confidence());
        }
        mentions
    }

    /// For the types with `nested: true`, adds the names that lie within a mention of their type.
    fn add_nested(&self, mentions: &mut Vec<Candidate>, names: impl Iterator<Item = Candidate>) {
        if !self.lists.has_nested_types() {
            return;
        }
        let ends: BTreeMap<_, _> =
            mentions.iter().map(|mention| ((mention.entity_type, mention.span.start), mention.span.end)).collect();
        let is_within = |name: &Candidate| {
            let around = ends.range((name.entity_type, 0)..=(name.entity_type, name.span.start)).next_back();
            around.is_some_and(|(&(_, start), &end)| name.span.end <= end && name.span != TokenSpan::new(start, end))
        };
        let score = self.name_score();
        mentions.extend(
            names
                .filter(|name| self.lists.is_nested(name.entity_type) && is_within(name))
                .map(|name| Candidate { score, ..name }),
        );
        *mentions = extract(std::mem::take(mentions), Extraction::None);
    }

    /// Returns the concept that each span, given with its type, would get if it were found as a mention.
    pub fn link_spans(&self, tokens: &Tokens, spans: &[(TokenSpan, usize)]) -> Vec<Option<Link>> {
        let (glossary, (names, _)) = (self.glossary(tokens), partition(&self.find_names(tokens)));
        let document = LinkContext::new(tokens, &glossary, &names);
        let mut found = self.recogniser.suggest_concepts(tokens, &glossary, spans.iter().map(|span| span.0).collect());
        if self.matches_names() {
            self.add_matches(&mut found, &document, &[], |_| false);
        }
        found.extend(self.lists.allowed(tokens));
        let mut found = by_span(extract(found, Extraction::None));
        // Without a network, a span that is not a name could only have come from an allow list, so it is linked as one
        // from there would be.
        let evidence = if self.has_network() { Evidence::Model } else { Evidence::Dictionary };
        let candidate = |&(span, entity_type): &(TokenSpan, usize)| {
            let unfound = Candidate { evidence, ..Candidate::of_network(span, entity_type, 1.0) };
            found.remove(&(span, entity_type)).unwrap_or(unfound)
        };
        let mut mentions =
            extract(spans.iter().collect::<HashSet<_>>().into_iter().map(candidate).collect(), Extraction::None);
        self.link(&mut mentions, &document);
        mentions.extend(self.short_forms(&mentions, &document));
        let mentions = by_span(mentions);
        spans.iter().map(|span| mentions[span].link).collect()
    }

    /// Finds the dictionary's names in the text, if the method needs them.
    fn find_names(&self, tokens: &Tokens) -> Vec<JudgedName> {
        let links_by_names = match &*self.model.trained {
            Trained::Joint(joint) => joint.concepts.lambda > 0.0,
            _ => self.reads_context(),
        };
        if links_by_names || self.matches_names() { self.judge_names(tokens) } else { Vec::new() }
    }

    /// A name with too little trust is doubted, unless the document also has a name of its concept that is beyond doubt.
    pub(super) fn judge_names(&self, tokens: &Tokens) -> Vec<JudgedName> {
        let names = self.model.lexicon.matcher.find(tokens);
        let trusts: Vec<_> = names.iter().map(|name| self.model.trust.of(tokens, name)).collect();
        let is_beyond_doubt =
            |name: &Match| name.doubt.is_none() && !name.is_class_word && is_distinctive(tokens.slice(name.span));
        let named = LazyCell::new(|| {
            let unjudged = names.iter().zip(&trusts).filter(|(name, trust)| trust.is_none() && is_beyond_doubt(name));
            unjudged.map(|(name, _)| name.concept).collect::<HashSet<_>>()
        });
        let judge = |(&name, trust): (&Match, &Option<(f32, Doubt)>)| {
            let distrust =
                trust.filter(|&(trust, _)| trust < self.settings.name_threshold && !named.contains(&name.concept));
            JudgedName {
                name,
                trust: trust.map(|(trust, _)| trust),
                doubt: name.doubt.or(distrust.map(|(_, doubt)| doubt)),
            }
        };
        names.iter().zip(&trusts).map(judge).collect()
    }

    /// Adds a candidate for each name, for coordinations such as `breast and ovarian cancer`, and for names with a
    /// short form in them. Removes the candidates that are `distrusted` names.
    fn add_matches(
        &self,
        candidates: &mut Vec<Candidate>,
        LinkContext { tokens, glossary, names, .. }: &LinkContext,
        distrusted: &[Match],
        is_blocked: impl Fn(&Candidate) -> bool,
    ) -> Vec<SharedNames> {
        let (lexicon, score) = (&self.model.lexicon, self.name_score());
        candidates.extend(names.iter().map(|&name| Candidate { score, ..name.into() }));
        let unblocked: Vec<_> = names.iter().copied().filter(|&name| !is_blocked(&name.into())).collect();
        let mut lists = coordination::find(tokens, &unblocked, &lexicon.matcher, lexicon.entity_types().len());
        // A list that is itself a name, such as `head and neck cancer`, means only that name.
        lists.retain(|list| lexicon.matcher.lookup(tokens.slice(list.span), list.entity_type).is_none());
        let starts: HashSet<_> = distrusted.iter().map(|name| (name.span.start, name.entity_type)).collect();
        lists.retain(|list| {
            !starts.contains(&(list.span.start, list.entity_type)) || !is_short_symbol(tokens.get(list.span.start))
        });
        candidates.extend(lists.iter().map(|&SharedNames { span, entity_type, main, .. }| {
            Candidate::from(Match::plain(span, entity_type, main))
        }));
        let distrusted: HashSet<_> = distrusted.iter().map(|name| (name.span, name.entity_type)).collect();
        candidates.retain(|candidate| !distrusted.contains(&(candidate.span, candidate.entity_type)));
        candidates.extend(phrases::with_short_forms(tokens, glossary, &lexicon.matcher, lexicon.entity_types().len()));
        lists
    }

    fn name_score(&self) -> f32 {
        if self.reads_context() { NAME_SCORE } else { 1.0 }
    }

    fn link(&self, mentions: &mut [Candidate], document: &LinkContext) {
        for Candidate { span, entity_type, evidence, link, .. } in mentions {
            let is_guess = *evidence == Evidence::Model && self.model.gold_ids().is_none();
            let query = LinkQuery { span: *span, entity_type: *entity_type, suggestion: *link, is_guess };
            *link = self.linker.link(&query, document);
        }
    }

    fn short_forms(&self, mentions: &[Candidate], document: &LinkContext) -> Vec<Candidate> {
        let on_its_own = |definition: Definition, entity_type| {
            let [short, long] = [definition.short, definition.long].map(|span| document.tokens.slice(span));
            let link = self.matches_names().then(|| self.linker.link_short_form(short, long, entity_type)).flatten()?;
            let name = Match::plain(definition.short, entity_type, link.concept);
            let is_distrusted = self
                .model
                .trust
                .of(document.tokens, &name)
                .is_some_and(|(trust, _)| trust < self.settings.name_threshold);
            // A similar long form speaks for it, whatever the rest of the corpus does.
            (link.kind != LinkKind::Exact || !is_distrusted).then_some(link)
        };
        short_forms::candidates(
            document.tokens,
            document.glossary,
            mentions,
            self.model.lexicon.entity_types().len(),
            on_its_own,
        )
    }

    fn reads_context(&self) -> bool {
        matches!(*self.model.trained, Trained::Joint(_) | Trained::Distilled(_))
    }

    fn has_network(&self) -> bool {
        !matches!(*self.model.trained, Trained::Nothing)
    }

    fn matches_names(&self) -> bool {
        self.settings.exact_matches || !self.has_network()
    }
}

fn linker(model: &Model, settings: &AnnotateSettings) -> Box<dyn Linker> {
    let by_name = NameLinker { lexicon: model.lexicon.clone(), threshold: settings.least_spelling_similarity() };
    // With λ = 0 the joint model is meant to link by context alone.
    let uses_names = !matches!(&*model.trained, Trained::Joint(joint) if joint.concepts.lambda == 0.0);
    let Some(vectors) = model.vectors.as_ref().filter(|_| uses_names) else { return Box::new(by_name) };
    Box::new(TrainedLinker::new(
        by_name,
        vectors,
        settings.link_threshold.unwrap_or(0.0),
        settings.least_link_confidence(),
    ))
}

/// Of several candidates with one span and type, the last is kept.
fn by_span(candidates: Vec<Candidate>) -> HashMap<(TokenSpan, usize), Candidate> {
    candidates.into_iter().map(|candidate| ((candidate.span, candidate.entity_type), candidate)).collect()
}

/// The names that count, and those that have too little trust.
fn partition(judged: &[JudgedName]) -> (Vec<Match>, Vec<Match>) {
    let by_rule = judged.iter().filter(|judged| judged.name.doubt.is_none());
    let having = |is_doubted| {
        by_rule.clone().filter(|judged| judged.doubt.is_some() == is_doubted).map(|judged| judged.name).collect()
    };
    (having(false), having(true))
}
