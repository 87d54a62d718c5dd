//! What the rules say about the spans of one text.

use std::cell::{LazyCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::rules::{Action, Rule, Rules};
use crate::annotate::doubted::JudgedName;
use crate::annotate::{Candidate, Evidence};
use crate::dictionary::{ConceptId, Dictionary};
use crate::lexicon::surroundings::{ends_in_amount, follows_non};
use crate::lexicon::{Doubt, Match};
use crate::link::{Link, LinkKind};
use crate::text::{Glossary, TokenSpan, Tokens};

pub(in crate::annotate) struct Verdicts<'a> {
    /// It is there only if the species of genes is chosen.
    genes: Option<&'a Dictionary>,
    /// The rules that hold for each span and type, the most specific first.
    rules: BTreeMap<(TokenSpan, usize), Vec<&'a Rule>>,
    /// The rows that have decided something.
    applied: RefCell<BTreeSet<usize>>,
}

fn specificity(rule: &Rule) -> impl Ord + use<> {
    (rule.action == Action::Block, rule.row.is_some(), rule.has_context, rule.is_case_sensitive)
}

impl<'a> Verdicts<'a> {
    pub fn new(all: &'a Rules, tokens: &Tokens, genes: Option<&'a Dictionary>) -> Self {
        let in_sentence = |(span, rule): (TokenSpan, usize)| (tokens.sentence_of(span.start), rule);
        let contexts = LazyCell::new(|| all.contexts.find(tokens).into_iter().map(in_sentence).collect::<HashSet<_>>());
        let mut rules = BTreeMap::<_, Vec<_>>::new();
        for (span, position) in all.texts.find(tokens) {
            let rule = &all.all[position];
            if !rule.has_context || contexts.contains(&in_sentence((span, position))) {
                rules.entry((span, rule.entity_type)).or_default().push(rule);
            }
        }
        for rules in rules.values_mut() {
            rules.sort_by_key(|rule| (Reverse(specificity(rule)), rule.action, rule.concept));
        }
        Self { genes, rules, applied: RefCell::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn has_any(&self, span: TokenSpan, entity_type: usize) -> bool {
        self.rules.contains_key(&(span, entity_type))
    }

    pub fn applied_rows(&self) -> Vec<usize> {
        self.applied.borrow().iter().copied().collect()
    }

    /// The rule that decides on a span which would otherwise have the concept `found`.
    fn ruling(&self, span: TokenSpan, entity_type: usize, found: Option<ConceptId>) -> Option<&'a Rule> {
        let rules = self.rules.get(&(span, entity_type))?;
        let for_concept = |concept: Option<ConceptId>| {
            rules.chunk_by(|a, b| specificity(a) == specificity(b)).find_map(|rules| {
                let refuses = |rule: &Rule| rule.action <= Action::No;
                let fitting =
                    rules.iter().filter(|rule| !refuses(rule) || rule.concept.is_none() || rule.concept == concept);
                let distance = |rule: &Rule| {
                    let differs = |other: Option<ConceptId>| other.is_none() || other != concept;
                    (!refuses(rule), differs(rule.concept), differs(rule.target()), rule.concept.is_some())
                };
                fitting.min_by_key(|rule| distance(rule)).copied()
            })
        };
        let rule = for_concept(found)?;
        // A row for some sentences may refuse the concept that a row for all of them gives.
        let refusal =
            rule.target().and_then(|target| for_concept(Some(target))).filter(|rule| rule.action == Action::No);
        Some(refusal.unwrap_or(rule))
    }

    /// Marks the rule, and any that say the same, as having matched.
    fn record(&self, span: TokenSpan, rule: &Rule) {
        let same = self.rules[&(span, rule.entity_type)].iter().filter(|other| match rule.action {
            Action::Block | Action::No => other.action == Action::No,
            _ => other.action != Action::No && (other.target().is_none() || other.target() == rule.target()),
        });
        self.applied.borrow_mut().extend(same.filter_map(|rule| rule.row));
    }

    fn taxon(&self, concept: Option<ConceptId>) -> Option<u32> {
        self.genes?.concept(concept?).taxon()
    }

    /// Why the span is no mention with this concept, if a rule says so. A gene's concept is not final until its species
    /// has been chosen, so only [`Self::correct`] refuses that.
    pub fn refusal(&self, span: TokenSpan, entity_type: usize, found: Option<ConceptId>) -> Option<Doubt> {
        let rule = self.ruling(span, entity_type, found).filter(|rule| rule.action <= Action::No)?;
        self.taxon(rule.concept).is_none().then(|| {
            self.record(span, rule);
            if rule.action == Action::Block { Doubt::Blocked } else { Doubt::Corrected }
        })
    }

    /// Makes the verdicts a part of the dictionary's matches. A confirmed name is believed, though not where the words
    /// beside it show that something else is meant.
    pub fn amend(&self, tokens: &Tokens, names: &mut Vec<JudgedName>) {
        if self.is_empty() {
            return;
        }
        let known: HashSet<_> = names.iter().map(|judged| (judged.name.span, judged.name.entity_type)).collect();
        for &(span, entity_type) in self.rules.keys().filter(|key| !known.contains(key)) {
            let concept = self.ruling(span, entity_type, None).and_then(Rule::target);
            let name = concept.filter(|_| !follows_non(tokens, span) && !ends_in_amount(tokens, span));
            names.extend(name.map(|concept| JudgedName::plain(Match::plain(span, entity_type, concept))));
        }
        names.sort_by_key(|judged| (judged.name.span, judged.name.entity_type));
        for JudgedName { name, doubt, .. } in names {
            let (span, entity_type, found) = (name.span, name.entity_type, Some(name.concept));
            if let Some(refusal) = self.refusal(span, entity_type, found) {
                (name.doubt, *doubt) = (Some(refusal), Some(refusal));
            } else if let Some(rule) = self.ruling(span, entity_type, found).filter(|rule| rule.action > Action::No) {
                name.doubt = name.doubt.filter(|&doubt| !doubt.is_about_the_name());
                (name.concept, *doubt) = (rule.target().unwrap_or(name.concept), name.doubt);
            }
        }
    }

    /// The spans that a rule makes mentions, whether or not anything has found them. An allowed text has the score 1,
    /// and any other `name_score`.
    pub fn additions(
        &self,
        tokens: &Tokens,
        glossary: &Glossary,
        names: &[JudgedName],
        name_score: f32,
    ) -> Vec<Candidate> {
        let addition = |&(span, entity_type): &(TokenSpan, usize)| {
            let at =
                names.binary_search_by_key(&(span, entity_type), |judged| (judged.name.span, judged.name.entity_type));
            let name = at.ok().map(|at| names[at].name);
            let rule = self.ruling(span, entity_type, name.map(|name| name.concept));
            let rule = rule.filter(|rule| rule.action > Action::No && rule.adds)?;
            let is_allowed = self.rules[&(span, entity_type)].iter().any(|rule| rule.action == Action::Allow);
            let means_something_else = name.is_some_and(|name| name.doubt.is_some())
                || follows_non(tokens, span)
                || ends_in_amount(tokens, span)
                || glossary.is_short_form(span) && !overrules_documents(rule);
            (is_allowed || !means_something_else).then(|| Candidate {
                span,
                entity_type,
                score: if is_allowed { 1.0 } else { name_score },
                evidence: Evidence::Dictionary,
                link: name.map(Link::from).or(rule.target().map(Link::exact)),
            })
        };
        self.rules.keys().filter_map(addition).collect()
    }

    /// Gives a linked mention the concept that the rules ask for. Returns false if it is no mention.
    pub fn correct(&self, mention: &mut Candidate) -> bool {
        let found = mention.link.map(|link| link.concept);
        let Some(rule) = self.ruling(mention.span, mention.entity_type, found) else { return true };
        self.record(mention.span, rule);
        let Some(target) = rule.target() else { return rule.action > Action::No };
        let is_defined = mention.evidence == Evidence::Abbreviation;
        let has_other_species = self.taxon(Some(target)).is_some() && self.taxon(Some(target)) != self.taxon(found);
        let is_about_it = found == Some(target) || found.is_some() && found == rule.concept;
        if (is_defined || has_other_species) && !is_about_it && !overrules_documents(rule) {
            return true;
        }
        let kind = match mention.link.filter(|link| rule.action == Action::Ok && link.concept == target) {
            Some(link) if link.kind != LinkKind::Exact || rule.is_name || is_defined => link.kind,
            _ => LinkKind::Corrected,
        };
        mention.link = Some(Link { concept: target, kind, confidence: 1.0 });
        true
    }
}

/// Whether the rule holds even where a document defines the short form otherwise, or is about another species. A row
/// with a `concept_id` was judged by the mentions of that concept alone.
fn overrules_documents(rule: &Rule) -> bool {
    matches!(rule.action, Action::Means(_)) && rule.concept.is_none()
}
