//! How often each concept and each name stands in the output, in memory that does not grow with it.

use std::collections::BTreeMap;

use foldhash::HashSet;
use rayon::prelude::*;
use serde::Serialize;

use super::counts::{Counts, key_of};
use crate::error::Result;
use crate::lexicon::Doubt;
use crate::output::{CurrentRows, Mention};
use crate::progress::Bar;

pub(crate) const SCORE_BINS: usize = 20;
/// When a type has more distinct spellings than this, the rarer half is forgotten.
const MOST_SPELLINGS: usize = 300_000;

#[derive(Default)]
pub(crate) struct Tally {
    pub documents: u64,
    pub documents_by_year: BTreeMap<i32, u64>,
    pub types: BTreeMap<String, TypeTally>,
}

/// A concept, or a text with the concept that it is linked to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Name {
    /// For a concept, its preferred name.
    pub text: Box<str>,
    pub concept_id: Option<Box<str>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spelling {
    pub name: Name,
    pub evidence: Box<str>,
    pub link_kind: Option<Box<str>>,
}

#[derive(Default)]
pub(crate) struct TypeTally {
    pub by_evidence: BTreeMap<String, u64>,
    pub by_year: BTreeMap<i32, u64>,
    /// A histogram of the scores of the mentions that the network found.
    pub by_score: [u64; SCORE_BINS],
    pub negated: u64,
    pub uncertain: u64,
    /// By `concept_id`. The weight is the number of mentions that are neither negated nor uncertain.
    pub concepts: Counts<Name>,
    /// The concepts of mentions that name several.
    pub listed: HashSet<String>,
    /// A mention's weight is its `link_confidence`, times its score if only the network found it.
    pub spellings: Counts<Spelling>,
    /// An occurrence's weight is its name's trust.
    pub dropped: Counts<(Name, Doubt)>,
}

impl Name {
    pub fn new(text: &str, concept_id: Option<&str>) -> Self {
        Self { text: text.into(), concept_id: concept_id.map(Into::into) }
    }
}

impl TypeTally {
    pub fn mentions(&self) -> u64 {
        self.by_evidence.values().sum()
    }

    fn count(&mut self, one: &Mention, year: Option<i32>) -> Result<()> {
        let Mention { mention, evidence, score, .. } = one;
        let (id, kind, is_guess) = (one.concept_id.as_deref(), one.link_kind.as_deref(), evidence == "model");
        *entry(&mut self.by_evidence, evidence) += 1;
        self.negated += u64::from(one.negated == Some(true));
        self.uncertain += u64::from(one.uncertain == Some(true));
        year.into_iter().for_each(|year| *self.by_year.entry(year).or_default() += 1);
        self.by_score[((score * SCORE_BINS as f32) as usize).min(SCORE_BINS - 1)] += u64::from(is_guess);
        if let Some((id, name)) = id.zip(one.concept_name.as_deref()) {
            self.concepts.add(key_of(id), 1, one.flags().next().is_none().into(), || Name::new(name, Some(id)))?;
        }
        self.listed.extend(one.concept_ids.iter().filter(|_| one.concept_ids.len() > 1).cloned());
        let weight = one.link_confidence.or(one.link_score).unwrap_or(0.0) * if is_guess { *score } else { 1.0 };
        let label = || Spelling {
            name: Name::new(mention, id),
            evidence: evidence.as_str().into(),
            link_kind: kind.map(Into::into),
        };
        self.spellings.add(key_of((mention, id, evidence, kind)), 1, weight.into(), label)?;
        self.spellings.bound(MOST_SPELLINGS)
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        other.by_evidence.into_iter().for_each(|(kind, count)| *self.by_evidence.entry(kind).or_default() += count);
        other.by_year.into_iter().for_each(|(year, count)| *self.by_year.entry(year).or_default() += count);
        self.by_score.iter_mut().zip(other.by_score).for_each(|(sum, count)| *sum += count);
        (self.negated, self.uncertain) = (self.negated + other.negated, self.uncertain + other.uncertain);
        self.listed.extend(other.listed);
        self.concepts.merge(other.concepts)?;
        self.dropped.merge(other.dropped)?;
        self.spellings.merge(other.spellings)?;
        self.spellings.bound(MOST_SPELLINGS)
    }

    fn sum(&mut self) -> Result<()> {
        self.concepts.sum().and(self.spellings.sum()).and(self.dropped.sum())
    }
}

/// Unlike `BTreeMap::entry`, it copies the key only the first time.
fn entry<'a, T: Default>(map: &'a mut BTreeMap<String, T>, key: &str) -> &'a mut T {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), T::default());
    }
    map.get_mut(key).expect("it is there now")
}

impl Tally {
    pub fn of(current: &CurrentRows) -> Result<Self> {
        Self::of_shards(current, true)
    }

    /// The same without the names that were dropped.
    pub fn of_mentions(current: &CurrentRows) -> Result<Self> {
        Self::of_shards(current, false)
    }

    fn of_shards(current: &CurrentRows, with_dropped: bool) -> Result<Self> {
        let (bar, mut all) = (Bar::new("count", current.shards.len() as u64), Self::default());
        for shards in current.shards.chunks(rayon::current_num_threads()) {
            let parts = shards.par_iter().map(|shard| Self::of_shard(current, shard, with_dropped));
            for part in parts.collect::<Result<Vec<_>>>()? {
                all.documents += part.documents;
                for (year, count) in part.documents_by_year {
                    *all.documents_by_year.entry(year).or_default() += count;
                }
                part.types.into_iter().try_for_each(|(name, tally)| all.types.entry(name).or_default().merge(tally))?;
                bar.advance(1);
            }
        }
        all.types.values_mut().try_for_each(TypeTally::sum).map(|()| all)
    }

    fn of_shard(current: &CurrentRows, shard: &str, with_dropped: bool) -> Result<Self> {
        let mut tally = Self::default();
        current.visit(shard, false, |document, mentions| {
            let year = document.year();
            tally.documents += 1;
            year.into_iter().for_each(|year| *tally.documents_by_year.entry(year).or_default() += 1);
            mentions.iter().try_for_each(|one| entry(&mut tally.types, &one.entity_type).count(one, year))?;
            Ok(true)
        })?;
        if with_dropped {
            current.visit_dropped(shard, |row| {
                let (key, label) = (key_of((row.name, row.concept_id, row.reason as u8)), || {
                    (Name::new(row.name, Some(row.concept_id)), row.reason)
                });
                entry(&mut tally.types, row.entity_type).dropped.add(key, 1, row.trust.into(), label)
            })?;
        }
        tally.types.values_mut().try_for_each(TypeTally::sum).map(|()| tally)
    }
}
