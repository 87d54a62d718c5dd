//! Counts over all of the output, in memory that does not grow with it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::error::Result;
use crate::output::{CurrentRows, Mention};
use crate::progress::Bar;

pub(super) const SCORE_BINS: usize = 20;
/// When a type has more distinct spellings than this, the rarer half is forgotten.
const MAX_SPELLINGS: usize = 400_000;

#[derive(Default)]
pub(crate) struct Tally {
    pub(super) documents: u64,
    pub(super) documents_by_year: BTreeMap<i32, u64>,
    pub(super) types: BTreeMap<String, TypeTally>,
}

#[derive(Default)]
pub(super) struct TypeTally {
    pub by_evidence: BTreeMap<String, u64>,
    pub linked: u64,
    pub by_year: BTreeMap<i32, u64>,
    /// A histogram of the scores of the mentions that the network found.
    pub by_score: [u64; SCORE_BINS],
    /// Maps each concept's id to its name and its number of mentions.
    pub concepts: HashMap<String, (String, u64)>,
    /// Maps each text that the network found, in lower case, to one way that it was written and to its count.
    pub spellings: HashMap<String, (String, u64)>,
}

/// Returns each key with its text and count, commonest first.
pub(super) fn ranked(counts: &HashMap<String, (String, u64)>) -> Vec<(&str, &str, u64)> {
    let mut rows: Vec<_> = counts.iter().map(|(key, (text, count))| (key.as_str(), text.as_str(), *count)).collect();
    rows.sort_unstable_by_key(|&(key, _, count)| (Reverse(count), key));
    rows
}

fn add(counts: &mut HashMap<String, (String, u64)>, key: &str, text: &str, count: u64) {
    match counts.get_mut(key) {
        Some(entry) => {
            // Keep the spelling that sorts last. Lower case sorts after capitals, so `Gout` gives way to `gout`.
            if *text > *entry.0 {
                text.clone_into(&mut entry.0);
            }
            entry.1 += count;
        }
        None => drop(counts.insert(key.to_owned(), (text.to_owned(), count))),
    }
}

impl TypeTally {
    fn count(&mut self, mention: &Mention, year: Option<i32>) {
        *self.by_evidence.entry(mention.evidence.clone()).or_default() += 1;
        year.into_iter().for_each(|year| *self.by_year.entry(year).or_default() += 1);
        if let Some((id, name)) = mention.concept_id.as_ref().zip(mention.concept_name.as_ref()) {
            self.linked += 1;
            add(&mut self.concepts, id, name, 1);
        }
        if mention.evidence == "model" {
            self.by_score[((mention.score * SCORE_BINS as f32) as usize).min(SCORE_BINS - 1)] += 1;
            let spelling = mention.mention.split_whitespace().collect::<Vec<_>>().join(" ");
            add(&mut self.spellings, &spelling.to_lowercase(), &spelling, 1);
            self.bound();
        }
    }

    fn bound(&mut self) {
        if self.spellings.len() > MAX_SPELLINGS {
            let kept = ranked(&self.spellings).into_iter().take(MAX_SPELLINGS / 2);
            self.spellings = kept.map(|(key, text, count)| (key.to_owned(), (text.to_owned(), count))).collect();
        }
    }

    fn merge(&mut self, other: Self) {
        other.by_evidence.into_iter().for_each(|(kind, count)| *self.by_evidence.entry(kind).or_default() += count);
        other.by_year.into_iter().for_each(|(year, count)| *self.by_year.entry(year).or_default() += count);
        self.by_score.iter_mut().zip(other.by_score).for_each(|(sum, count)| *sum += count);
        self.linked += other.linked;
        other.concepts.iter().for_each(|(id, (name, count))| add(&mut self.concepts, id, name, *count));
        other.spellings.iter().for_each(|(key, (text, count))| add(&mut self.spellings, key, text, *count));
        self.bound();
    }
}

impl Tally {
    pub fn of(current: &CurrentRows) -> Result<Self> {
        let (bar, mut all) = (Bar::new("count", current.shards.len() as u64), Self::default());
        for shards in current.shards.chunks(rayon::current_num_threads()) {
            for part in shards.par_iter().map(|shard| Self::of_shard(current, shard)).collect::<Result<Vec<_>>>()? {
                all.documents += part.documents;
                part.documents_by_year
                    .into_iter()
                    .for_each(|(year, count)| *all.documents_by_year.entry(year).or_default() += count);
                part.types.into_iter().for_each(|(name, tally)| all.types.entry(name).or_default().merge(tally));
                bar.advance(1);
            }
        }
        Ok(all)
    }

    fn of_shard(current: &CurrentRows, shard: &str) -> Result<Self> {
        let mut tally = Self::default();
        current.visit(shard, false, |document, mentions| {
            let year = document.year();
            tally.documents += 1;
            year.into_iter().for_each(|year| *tally.documents_by_year.entry(year).or_default() += 1);
            mentions
                .iter()
                .for_each(|mention| tally.types.entry(mention.entity_type.clone()).or_default().count(mention, year));
            Ok(true)
        })?;
        Ok(tally)
    }
}
