//! The steps from a document to its mentions. Every command and the library go through them, with every method.

use foldhash::{HashMap, HashSet};

use super::corrections::{Rules, Verdicts};
use super::decode::protect_names;
use super::doubted::{self, JudgedName, partition};
use super::recogniser::Recogniser;
use super::rescoring::rescore;
use super::{
    AnnotateSettings, Annotation, Candidate, Evidence, Extraction, LinkedSpan, Lists, extract, short_forms, species,
};
use crate::assertion::Asserter;
use crate::corpus::Document;
use crate::dictionary::ConceptId;
use crate::error::Result;
use crate::lexicon::surroundings::{ends_in_amount, follows_non};
use crate::lexicon::{Doubt, Match};
use crate::link::{Link, LinkContext, LinkKind, LinkQuery, Linker, NameLinker, SpeciesChooser, TrainedLinker};
use crate::model::{Model, Trained};
use crate::text::{Definition, Glossary, TokenSpan, Tokens};
use crate::timing::Step;

/// A model with the settings and lists to use it with. Threads may share one.
pub(crate) struct Annotator {
    pub model: Model,
    pub(super) settings: AnnotateSettings,
    pub rules: Rules,
    pub(super) nested_types: Vec<usize>,
    pub(super) linker: Box<dyn Linker>,
    species: Option<SpeciesChooser>,
    asserter: Option<Asserter>,
    pub(super) recogniser: Recogniser,
}

impl Annotator {
    pub fn new(model: &Model, settings: &AnnotateSettings, lists: &Lists) -> Result<Self> {
        Ok(Self {
            model: model.clone(),
            settings: settings.clone(),
            rules: lists.rules(&model.lexicon)?,
            nested_types: lists.nested_types(&model.lexicon)?,
            linker: linker(model, settings),
            species: SpeciesChooser::new(&model.lexicon),
            asserter: Asserter::new(&settings.assertion),
            recogniser: Recogniser::new(model, settings),
        })
    }

    /// Each document's mentions, in order of their starts.
    pub fn annotate(&self, documents: &[Document]) -> Vec<Vec<LinkedSpan>> {
        self.annotate_in_full(documents).into_iter().map(|annotation| annotation.mentions).collect()
    }

    /// The same, with the names that were dropped and the corrections that applied.
    pub fn annotate_in_full(&self, documents: &[Document]) -> Vec<Annotation> {
        self.with_proposals(documents, |document, tokens, glossary, proposed| {
            Step::Matching.time(|| self.decide(document, tokens, glossary, proposed))
        })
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

    pub(super) fn verdicts(&self, tokens: &Tokens) -> Verdicts<'_> {
        Verdicts::new(&self.rules, tokens, self.species.as_ref().map(|_| &self.model.lexicon.dictionary))
    }

    /// Adds the dictionary's matches and the user's verdicts to the network's proposals, chooses among them all,
    /// and links the winners.
    pub(super) fn decide(
        &self,
        source: &Document,
        tokens: &Tokens,
        glossary: &Glossary,
        mut candidates: Vec<Candidate>,
    ) -> Annotation {
        let verdicts = self.verdicts(tokens);
        let judged = self.find_names(tokens, &verdicts);
        let (names, distrusted) = partition(&judged);
        let document = LinkContext::new(tokens, glossary, &names);
        candidates.retain(|candidate| !follows_non(tokens, candidate.span) && !ends_in_amount(tokens, candidate.span));
        let lists =
            if self.matches_names() { self.add_matches(&mut candidates, &document, &distrusted) } else { Vec::new() };
        // A defined short form takes its meaning from its long form alone, so its own candidates are dropped.
        candidates.retain(|candidate| !glossary.is_short_form(candidate.span));
        candidates.extend(verdicts.additions(tokens, glossary, &judged, self.name_score()));
        // This comes before the choice, so that a name within a refused span can still win.
        candidates.retain(|candidate| self.refusal(candidate, &verdicts, &document).is_none());
        // A network that has learnt from labels knows better than the dictionary where a mention ends.
        let defers_to_names = self.has_network() && self.model.gold_ids().is_none() && self.matches_names();
        if defers_to_names && self.settings.extraction != Extraction::None {
            protect_names(&mut candidates);
        }
        if self.recogniser.is_rescored() {
            rescore(&mut candidates, &document, &*self.linker, self.settings.threshold);
        }
        let mut chosen = extract(candidates, self.settings.extraction);
        self.link(&mut chosen, &document);
        if !glossary.definitions.is_empty() {
            chosen.extend(self.short_forms(&chosen, &verdicts, &document));
            chosen = extract(chosen, self.settings.extraction);
        }
        let inner = names.iter().copied().map(Candidate::from);
        self.add_nested(&mut chosen, inner.filter(|name| !glossary.is_short_form(name.span)));

        let mut lists: HashMap<_, _> =
            lists.into_iter().map(|list| ((list.span, list.entity_type, list.main), list.concepts)).collect();
        let with_items = |candidate: Candidate| {
            let listed =
                candidate.link.and_then(|link| lists.remove(&(candidate.span, candidate.entity_type, link.concept)));
            (candidate, listed.unwrap_or_default())
        };
        let mut mentions: Vec<_> = chosen.into_iter().map(with_items).collect();
        if let Some(chooser) = &self.species {
            species::choose(chooser, &mut mentions, source, &document, self.settings.least_link_confidence());
        }
        let mut refused = HashSet::default();
        mentions.retain_mut(|(mention, listed)| {
            let stays = verdicts.correct(mention);
            refused.extend((!stays).then_some((mention.span, mention.entity_type)));
            if mention.link.is_some_and(|link| link.kind == LinkKind::Corrected) {
                listed.clear();
            }
            stays
        });

        let with_all_doubts = |&judged: &JudgedName| {
            let doubt = match judged.doubt {
                Some(Doubt::Blocked | Doubt::Corrected) => judged.doubt,
                _ if refused.contains(&(judged.name.span, judged.name.entity_type)) => Some(Doubt::Corrected),
                _ if glossary.is_short_form(judged.name.span) => Some(Doubt::DefinedOtherwise),
                doubt => doubt,
            };
            JudgedName { doubt, ..judged }
        };
        let judged = judged.iter().filter(|_| self.matches_names()).map(with_all_doubts);
        Annotation {
            dropped: doubted::dropped(tokens, judged, mentions.iter().map(|(mention, _)| mention)),
            mentions: self.assert(tokens, mentions),
            corrections: verdicts.applied_rows(),
        }
    }

    /// Finishes the mentions, with the cues that make them negated or uncertain.
    fn assert(&self, tokens: &Tokens, mentions: Vec<(Candidate, Vec<ConceptId>)>) -> Vec<LinkedSpan> {
        let spans: Vec<_> = mentions.iter().map(|(mention, _)| mention.span).collect();
        let assertions =
            self.asserter.as_ref().map(|asserter| Step::Assertion.time(|| asserter.assert(tokens, &spans)));
        let mut assertions = assertions.into_iter().flatten();
        mentions.into_iter().map(|(mention, listed)| mention.into_mention(tokens, listed, assertions.next())).collect()
    }

    /// Why the user's verdicts keep a candidate from being a mention, if they do.
    pub(super) fn refusal(&self, candidate: &Candidate, verdicts: &Verdicts, document: &LinkContext) -> Option<Doubt> {
        let &Candidate { span, entity_type, .. } = candidate;
        let mut linked = verdicts.has_any(span, entity_type).then_some([*candidate])?;
        self.link(&mut linked, document);
        verdicts.refusal(span, entity_type, linked[0].link.map(|link| link.concept))
    }

    /// Returns the concept that each span, given with its type, would get if it were found as a mention.
    pub fn link_spans(&self, tokens: &Tokens, spans: &[(TokenSpan, usize)]) -> Vec<Option<Link>> {
        let (glossary, verdicts) = (self.glossary(tokens), self.verdicts(tokens));
        let judged = self.find_names(tokens, &verdicts);
        let (names, _) = partition(&judged);
        let document = LinkContext::new(tokens, &glossary, &names);
        let mut found = self.recogniser.suggest_concepts(tokens, &glossary, spans.iter().map(|span| span.0).collect());
        if self.matches_names() {
            self.add_matches(&mut found, &document, &[]);
        }
        found.extend(verdicts.additions(tokens, &glossary, &judged, 1.0));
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
        mentions.extend(self.short_forms(&mentions, &verdicts, &document));
        let mentions = by_span(mentions);
        let corrected = |mut mention: Candidate| verdicts.correct(&mut mention).then_some(mention.link)?;
        spans.iter().map(|span| corrected(mentions[span])).collect()
    }

    fn link(&self, mentions: &mut [Candidate], document: &LinkContext) {
        for Candidate { span, entity_type, evidence, link, .. } in mentions {
            let is_guess = *evidence == Evidence::Model && self.model.gold_ids().is_none();
            let query = LinkQuery { span: *span, entity_type: *entity_type, suggestion: *link, is_guess };
            *link = self.linker.link(&query, document);
        }
    }

    /// The uses of short forms, with the concepts of their long forms as corrected.
    fn short_forms(&self, mentions: &[Candidate], verdicts: &Verdicts, document: &LinkContext) -> Vec<Candidate> {
        let mut mentions = mentions.to_vec();
        mentions.retain_mut(|mention| verdicts.correct(mention));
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
        let type_count = self.model.lexicon.entity_types().len();
        let mut uses = short_forms::candidates(document.tokens, document.glossary, &mentions, type_count, on_its_own);
        uses.retain(|one| verdicts.refusal(one.span, one.entity_type, one.link.map(|link| link.concept)).is_none());
        uses
    }

    /// Whether mentions get the flags `negated` and `uncertain`.
    pub fn asserts(&self) -> bool {
        self.asserter.is_some()
    }

    pub(super) fn reads_context(&self) -> bool {
        matches!(*self.model.trained, Trained::Joint(_) | Trained::Distilled(_))
    }

    fn has_network(&self) -> bool {
        !matches!(*self.model.trained, Trained::Nothing)
    }

    pub(super) fn matches_names(&self) -> bool {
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
