//! The dictionary's part in annotation: which names a text has, which of them count, and the candidates that they give.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::coordination::{self, SharedNames};
use super::corrections::Verdicts;
use super::doubted::JudgedName;
use super::{Annotator, Candidate, Extraction, extract, phrases};
use crate::lexicon::{Doubt, Match};
use crate::link::LinkContext;
use crate::model::Trained;
use crate::text::{TokenSpan, Tokens, is_distinctive, is_short_symbol};

/// The score of an exact match when the model reads context. It is below 1, so that an overlapping span that the
/// network is surer of can win.
const NAME_SCORE: f32 = 0.7;

impl Annotator {
    /// Finds the dictionary's names in the text, if the method needs them, and applies the verdicts to them.
    pub(super) fn find_names(&self, tokens: &Tokens, verdicts: &Verdicts) -> Vec<JudgedName> {
        let links_by_names = match &*self.model.trained {
            Trained::Joint(joint) => joint.concepts.lambda > 0.0,
            _ => self.reads_context(),
        };
        let mut names = if links_by_names || self.matches_names() { self.judge_names(tokens) } else { Vec::new() };
        verdicts.amend(tokens, &mut names);
        names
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
    pub(super) fn add_matches(
        &self,
        candidates: &mut Vec<Candidate>,
        LinkContext { tokens, glossary, names, .. }: &LinkContext,
        distrusted: &[Match],
    ) -> Vec<SharedNames> {
        let (lexicon, score) = (&self.model.lexicon, self.name_score());
        candidates.extend(names.iter().map(|&name| Candidate { score, ..name.into() }));
        let mut lists = coordination::find(tokens, names, &lexicon.matcher, lexicon.entity_types().len());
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

    /// The trust in a text that stands alone. `None` if it cannot be doubted.
    pub fn trust_in(&self, text: &str, entity_type: usize) -> Option<f32> {
        let tokens = Some(Tokens::new(text)).filter(|tokens| tokens.len() > 0)?;
        let name = Match::plain(TokenSpan::new(0, tokens.len()), entity_type, 0);
        self.model.trust.of(&tokens, &name).map(|(trust, _)| trust)
    }

    pub(super) fn name_score(&self) -> f32 {
        if self.reads_context() { NAME_SCORE } else { 1.0 }
    }

    /// For the types with `nested: true`, adds the names that lie within a mention of their type.
    pub(super) fn add_nested(&self, mentions: &mut Vec<Candidate>, names: impl Iterator<Item = Candidate>) {
        if self.nested_types.is_empty() {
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
                .filter(|name| self.nested_types.contains(&name.entity_type) && is_within(name))
                .map(|name| Candidate { score, ..name }),
        );
        *mentions = extract(std::mem::take(mentions), Extraction::None);
    }
}
