//! A name that very many concepts share, such as `hypothetical protein`, must cost no more in a text than any other.

use std::sync::{Arc, RwLock};

use foldhash::{HashMap, HashSet};

use super::name_index::Value;
use crate::dictionary::ConceptId;

/// Up to so many forms of one name are simply read in turn.
const FEW: usize = 32;

/// The forms of one type that fold alike, in order of precedence.
pub(super) struct Forms<'a> {
    all: &'a [Value],
    summary: Option<Arc<Summary>>,
}

struct Summary {
    /// Of the forms that differ only in their concept, the first two.
    leading: Vec<Value>,
    /// Each form's concept and position, sorted.
    by_concept: Vec<(ConceptId, u32)>,
}

/// The summaries made so far, by the address of the forms.
#[derive(Default)]
pub(super) struct Homonyms(RwLock<HashMap<usize, Arc<Summary>>>);

fn concept_of(&[bits, _]: &Value) -> ConceptId {
    bits as u32
}

impl Homonyms {
    /// `all` must be a part of the index that this belongs to.
    pub fn forms<'a>(&self, all: &'a [Value]) -> Forms<'a> {
        Forms { all, summary: (all.len() > FEW).then(|| self.summary(all)) }
    }

    fn summary(&self, all: &[Value]) -> Arc<Summary> {
        let address = all.as_ptr().addr();
        if let Some(known) = self.0.read().expect("no holder panics").get(&address) {
            return known.clone();
        }
        let mut counts = HashMap::<_, usize>::default();
        let is_leading = |&[bits, writing]: &Value| {
            *counts.entry((bits >> 32, writing)).and_modify(|count| *count += 1).or_insert(1) <= 2
        };
        let mut by_concept: Vec<_> = all.iter().map(concept_of).zip(0..).collect();
        by_concept.sort_unstable();
        let summary = Arc::new(Summary { leading: all.iter().copied().filter(is_leading).collect(), by_concept });
        self.0.write().expect("no holder panics").entry(address).or_insert(summary).clone()
    }
}

impl Forms<'_> {
    /// Enough of them to find the best that fits a text, and to tell whether it has a rival.
    pub fn leading(&self) -> &[Value] {
        self.summary.as_ref().map_or(self.all, |summary| &summary.leading)
    }

    /// The first form that is of one of the concepts and `fits`.
    pub fn first_of(&self, concepts: &HashSet<ConceptId>, fits: impl Fn(&Value) -> bool) -> Option<&Value> {
        let Some(Summary { by_concept, .. }) = self.summary.as_deref().filter(|_| concepts.len() < self.all.len())
        else {
            return self.all.iter().find(|form| concepts.contains(&concept_of(form)) && fits(form));
        };
        let positions = concepts.iter().flat_map(|&concept| {
            let from_first = by_concept[by_concept.partition_point(|entry| entry.0 < concept)..].iter();
            from_first.take_while(move |entry| entry.0 == concept).map(|entry| entry.1 as usize)
        });
        positions.filter(|&at| fits(&self.all[at])).min().map(|at| &self.all[at])
    }
}
