//! Checks corrections against the dictionary and each other, and indexes them.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::{Correction, Verdict};
use crate::dictionary::{ConceptId, Dictionary, bare_id};
use crate::error::Result;
use crate::lexicon::{Lexicon, NameKey, NameList};
use crate::store::Fingerprint;
use crate::text::fold_words;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Block,
    No,
    /// The text means this concept.
    Means(ConceptId),
    /// It is a mention, of the rule's concept if it has one.
    Ok,
    Allow,
}

/// What one row or one entry of a list says for one entity type.
pub(super) struct Rule {
    pub action: Action,
    pub entity_type: usize,
    /// The row's `concept_id`.
    pub concept: Option<ConceptId>,
    /// Its position among the corrections. An entry of a list has none.
    pub row: Option<usize>,
    pub has_context: bool,
    pub is_case_sensitive: bool,
    /// Whether the dictionary has the text as a name of [`Self::target`].
    pub is_name: bool,
    /// False for an `ok` that does not say of which type. It then only confirms what is found anyway.
    pub adds: bool,
}

impl Rule {
    /// The concept that it gives a mention.
    pub fn target(&self) -> Option<ConceptId> {
        match self.action {
            Action::Means(concept) => Some(concept),
            _ => self.concept.filter(|_| self.action == Action::Ok),
        }
    }

    /// Rows with different `concept_id`s are about different mentions, as when a short form has two meanings.
    fn contradicts(&self, other: &Self) -> bool {
        let denies = |no: &Self, yes: &Self| {
            no.action == Action::No && yes.action != Action::No && no.concept.is_none_or(|c| yes.target() == Some(c))
        };
        let are_apart = self.concept.zip(other.concept).is_some_and(|(ours, theirs)| ours != theirs);
        let differ = self.target().zip(other.target()).is_some_and(|(ours, theirs)| ours != theirs);
        denies(self, other) || denies(other, self) || differ && !are_apart
    }
}

pub(crate) struct Rules {
    /// Of each correction.
    pub ids: Vec<Fingerprint>,
    pub(super) all: Vec<Rule>,
    /// Both give positions in `all`.
    pub(super) texts: NameList,
    pub(super) contexts: NameList,
    /// For each type and text that has a verdict for all sentences, the rules that give it.
    general: HashMap<(usize, NameKey), Vec<usize>>,
}

impl Rules {
    /// The entries of `blocked` and `allowed` come with their entity types.
    pub fn new(
        corrections: &[Correction],
        [blocked, allowed]: [Vec<(usize, &str)>; 2],
        lexicon: &Lexicon,
    ) -> Result<Self> {
        let (mut all, mut texts, mut contexts) = (Vec::<Rule>::new(), Vec::new(), Vec::new());
        let (mut general, mut rivals) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<usize>>::default());
        let finder = IdFinder::new(&lexicon.dictionary);
        for (row, correction) in corrections.iter().enumerate() {
            let key = NameKey::of(&correction.mention);
            for rule in rules_of(row, correction, lexicon, &finder)? {
                let words = correction.context.iter().map(|word| fold_words(word));
                for word in words.chain((!rule.has_context).then(Vec::new)) {
                    let rivals = rivals.entry((rule.entity_type, key, word)).or_default();
                    let mut earlier = rivals.iter().filter_map(|&at| all.get(at));
                    if let Some(other) = earlier.find(|other| other.contradicts(&rule)).and_then(|other| other.row) {
                        let (text, other) = (&correction.mention, &corrections[other].place);
                        return Err(correction.error(format_args!("the verdict on {text:?} disagrees with {other}")));
                    }
                    rivals.push(all.len());
                }
                if !rule.has_context {
                    general.entry((rule.entity_type, key)).or_default().push(all.len());
                }
                texts.push((all.len(), correction.mention.as_str()));
                contexts.extend(correction.context.iter().map(|word| (all.len(), word.as_str())));
                all.push(rule);
            }
        }
        for (action, list) in [(Action::Block, blocked), (Action::Allow, allowed)] {
            for (entity_type, text) in list {
                general.entry((entity_type, NameKey::of(text))).or_default().push(all.len());
                texts.push((all.len(), text));
                let (concept, row, adds) = (None, None, true);
                let [has_context, is_case_sensitive, is_name] = [false; 3];
                all.push(Rule { action, entity_type, concept, row, has_context, is_case_sensitive, is_name, adds });
            }
        }
        let ids = corrections.iter().map(Correction::id).collect();
        Ok(Self { ids, all, texts: NameList::new(texts), contexts: NameList::new(contexts), general })
    }

    /// Whether there is a verdict for all mentions of this text that have this concept.
    pub fn has_judged(&self, entity_type: usize, text: &str, concept: Option<ConceptId>) -> bool {
        let key = NameKey::of(text);
        let rules = [key, key.in_any_case()].into_iter().filter_map(|key| self.general.get(&(entity_type, key)));
        rules.flatten().map(|&at| &self.all[at]).any(|rule| match rule.action {
            Action::No => rule.concept.is_none() || rule.concept == concept,
            action => action != Action::Allow,
        })
    }
}

/// The row's rule for each entity type that it is about.
fn rules_of(row: usize, correction: &Correction, lexicon: &Lexicon, finder: &IdFinder) -> Result<Vec<Rule>> {
    let (Correction { mention, verdict, .. }, names) = (correction, lexicon.entity_types());
    let mut types: Vec<_> = (0..names.len()).collect();
    if let Some(name) = &correction.entity_type {
        types
            .retain(|&at| if names.contains(name) { names[at] == *name } else { names[at].eq_ignore_ascii_case(name) });
        if types.is_empty() {
            return Err(correction.error(format_args!("{name:?} is not one of the types: {}", names.join(", "))));
        }
    }
    let of_type = correction.entity_type.as_ref().map_or(String::new(), |name| format!(" of `{name}`"));
    if let Verdict::Concept(id) = verdict {
        types.retain(|&entity_type| finder.find(entity_type, id).is_some());
        if types.is_empty() {
            let cause = format!("the verdict {id:?} is not ok, no, or the id of a concept{of_type} in the dictionary");
            return Err(correction.error(cause));
        }
    }
    if let Some(id) = &correction.concept_id {
        types.retain(|&entity_type| finder.find(entity_type, id).is_some());
        if types.is_empty() {
            return Err(correction.error(format_args!("{id:?} is not the id of a concept{of_type} in the dictionary")));
        }
    }
    let is_sure_of_type = types.len() == 1 || *verdict != Verdict::Ok || correction.concept_id.is_some();
    let rule = |entity_type: usize| {
        let named = lexicon.matcher.lookup_all(mention, entity_type);
        let rule = Rule {
            action: match verdict {
                Verdict::No => Action::No,
                Verdict::Ok => Action::Ok,
                Verdict::Concept(id) => Action::Means(finder.find(entity_type, id).expect("the type has it")),
            },
            entity_type,
            concept: correction.concept_id.as_ref().and_then(|id| finder.find(entity_type, id)),
            row: Some(row),
            has_context: !correction.context.is_empty(),
            is_case_sensitive: NameKey::of(mention).is_case_sensitive(),
            is_name: false,
            adds: is_sure_of_type || !named.is_empty(),
        };
        Rule { is_name: rule.target().is_some_and(|target| named.contains(&target)), ..rule }
    };
    Ok(types.into_iter().map(rule).collect())
}

/// Finds a concept by its id. The prefix may be left out, as in `D001249`, if only one concept has the rest.
struct IdFinder<'a> {
    dictionary: &'a Dictionary,
    by_bare_id: LazyCell<BareIds<'a>, Box<dyn FnOnce() -> BareIds<'a> + 'a>>,
}

type BareIds<'a> = HashMap<(usize, &'a str), Option<ConceptId>>;

impl<'a> IdFinder<'a> {
    fn new(dictionary: &'a Dictionary) -> Self {
        let index = move || {
            let mut ids = BareIds::default();
            for concept in dictionary.concepts() {
                let entry = ids.entry((concept.entity_type(), bare_id(concept.id())));
                entry.and_modify(|only| *only = None).or_insert(Some(concept.position));
            }
            ids
        };
        Self { dictionary, by_bare_id: LazyCell::new(Box::new(index)) }
    }

    fn find(&self, entity_type: usize, id: &str) -> Option<ConceptId> {
        let by_bare_id = || (!id.contains(':')).then(|| *self.by_bare_id.get(&(entity_type, id))?)?;
        self.dictionary.find(entity_type, id).or_else(by_bare_id)
    }
}
