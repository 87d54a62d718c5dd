//! The steps from a document to its mentions. Every command and the library go through them, with every method.

use foldhash::{HashMap, HashSet};

use super::lists::ListMatcher;
use super::recogniser::Recogniser;
use super::{AnnotateSettings, Candidate, Evidence, Extraction, LinkedSpan, Lists, extract, phrases, short_forms};
use crate::corpus::Document;
use crate::error::Result;
use crate::lexicon::Match;
use crate::link::{Link, LinkContext, LinkQuery, Linker, NameLinker};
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
    recogniser: Recogniser,
}

impl Annotator {
    pub fn new(model: &Model, settings: &AnnotateSettings, lists: &Lists) -> Result<Self> {
        Ok(Self {
            model: model.clone(),
            settings: settings.clone(),
            lists: ListMatcher::new(lists, model.lexicon.entity_types())?,
            linker: Box::new(NameLinker { lexicon: model.lexicon.clone(), threshold: settings.link_threshold }),
            recogniser: Recogniser::new(model, settings),
        })
    }

    /// Each document's mentions, in order of their starts.
    pub fn annotate(&self, documents: &[Document]) -> Vec<Vec<LinkedSpan>> {
        self.with_proposals(documents, |tokens, glossary, proposed| {
            Step::Matching.time(|| self.decide(tokens, glossary, proposed))
        })
    }

    /// Gives `then` each document's tokens, its abbreviations, and the spans that the network proposes.
    pub(super) fn with_proposals<T>(
        &self,
        documents: &[Document],
        then: impl Fn(&Tokens, &Glossary, Vec<Candidate>) -> T,
    ) -> Vec<T> {
        let mut results = Vec::with_capacity(documents.len());
        for together in documents.chunks(if self.recogniser.needs_batches() { usize::MAX } else { 1 }) {
            let (glossaries, texts): (Vec<_>, Vec<_>) = Step::Tokens
                .time(|| together.iter().map(Document::tokens).map(|tokens| (self.glossary(&tokens), tokens)).unzip());
            let parts = texts.iter().zip(&glossaries).zip(self.recogniser.propose(&texts, &glossaries));
            results.extend(parts.map(|((tokens, glossary), proposed)| then(tokens, glossary, proposed)));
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
        tokens: &Tokens,
        glossary: &Glossary,
        mut candidates: Vec<Candidate>,
    ) -> Vec<LinkedSpan> {
        let blocker = self.lists.blocker(tokens);
        let is_blocked = |candidate: &Candidate| blocker(candidate.span, candidate.entity_type);
        let (names, generic) = self.find_names(tokens);
        let document = LinkContext { tokens, glossary, names: &names };
        if self.matches_names() {
            self.add_matches(&mut candidates, &document, &generic, is_blocked);
        }
        // A defined short form takes its meaning from its long form alone, so its own candidates are dropped.
        candidates.retain(|candidate| !glossary.is_short_form(candidate.span));
        candidates.extend(self.lists.allowed(tokens));
        candidates.retain(|candidate| !is_blocked(candidate));
        let mut chosen = extract(candidates, self.settings.extraction);
        self.link(&mut chosen, &document);
        if !glossary.definitions.is_empty() {
            let uses = self.short_forms(&chosen, &document);
            chosen.extend(uses.into_iter().filter(|candidate| !is_blocked(candidate)));
            chosen = extract(chosen, self.settings.extraction);
        }
        chosen.into_iter().map(|candidate| candidate.into_mention(tokens)).collect()
    }

    /// Returns the concept that each span, given with its type, would get if it were found as a mention.
    pub fn link_spans(&self, tokens: &Tokens, spans: &[(TokenSpan, usize)]) -> Vec<Option<Link>> {
        let (glossary, (names, generic)) = (self.glossary(tokens), self.find_names(tokens));
        let document = LinkContext { tokens, glossary: &glossary, names: &names };
        let mut found = self.recogniser.suggest_concepts(tokens, &glossary, spans.iter().map(|span| span.0).collect());
        if self.matches_names() {
            self.add_matches(&mut found, &document, &generic, |_| false);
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

    /// Finds the dictionary's names in the text, and returns two lists: the usable ones, and the generic ones, whose
    /// weight is below `name_threshold`.
    fn find_names(&self, tokens: &Tokens) -> (Vec<Match>, Vec<Match>) {
        let links_by_names = match &*self.model.trained {
            Trained::Joint(joint) => joint.concepts.lambda > 0.0,
            _ => self.reads_context(),
        };
        if !links_by_names && !self.matches_names() {
            return Default::default();
        }
        let found = self.model.lexicon.matcher.find(tokens).into_iter().filter(|name| !name.is_doubtful);
        found.partition(|name| self.name_weight(tokens, name) >= self.settings.name_threshold)
    }

    /// Adds a candidate for each name, for coordinations such as `breast and ovarian cancer`, and for names with a
    /// short form in them. Removes the candidates that are `generic` names.
    fn add_matches(
        &self,
        candidates: &mut Vec<Candidate>,
        LinkContext { tokens, glossary, names }: &LinkContext,
        generic: &[Match],
        is_blocked: impl Fn(&Candidate) -> bool,
    ) {
        let (lexicon, score) = (&self.model.lexicon, if self.reads_context() { NAME_SCORE } else { 1.0 });
        for name in names.iter().copied().map(Candidate::from) {
            candidates.push(Candidate { score, ..name });
            candidates.extend(phrases::coordinated(tokens, name, &lexicon.matcher).filter(|_| !is_blocked(&name)));
        }
        let generic: HashSet<_> = generic.iter().map(|name| (name.span, name.entity_type)).collect();
        candidates.retain(|candidate| !generic.contains(&(candidate.span, candidate.entity_type)));
        candidates.extend(phrases::with_short_forms(tokens, glossary, &lexicon.matcher, lexicon.entity_types().len()));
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
            self.matches_names().then(|| self.linker.link_short_form(short, long, entity_type)).flatten()
        };
        short_forms::candidates(document.glossary, mentions, self.model.lexicon.entity_types().len(), on_its_own)
    }

    /// Returns how likely this name is to be a mention. Only models that read context have such weights, so it is 1 for
    /// the others.
    pub(super) fn name_weight(&self, tokens: &Tokens, name: &Match) -> f32 {
        if self.reads_context() { self.model.weights.of(tokens, name.span, name.entity_type) } else { 1.0 }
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

/// Of several candidates with one span and type, the last is kept.
fn by_span(candidates: Vec<Candidate>) -> HashMap<(TokenSpan, usize), Candidate> {
    candidates.into_iter().map(|candidate| ((candidate.span, candidate.entity_type), candidate)).collect()
}
