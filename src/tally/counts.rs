//! Sums by key, with Polars. A key is a 64-bit hash, because grouping by texts takes many times as long.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use polars::prelude::{Column, DataFrame, DataFrameJoinOps, JoinArgs, JoinType, PolarsError, PolarsResult};

use crate::error::{Error, Result};

/// So many rows are gathered before they are summed.
const PENDING_ROWS: usize = 500_000;

pub(crate) fn key_of(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A count and a weight for each label. It must be summed before it is read.
pub(crate) struct Counts<Label> {
    keys: Vec<u64>,
    counts: Vec<u64>,
    weights: Vec<f64>,
    labels: HashMap<u64, Label>,
}

pub(crate) struct Row<'a, Label> {
    pub label: &'a Label,
    pub count: u64,
    pub weight: f64,
}

impl<Label> Default for Counts<Label> {
    fn default() -> Self {
        Self { keys: Vec::new(), counts: Vec::new(), weights: Vec::new(), labels: HashMap::default() }
    }
}

fn failed(error: PolarsError) -> Error {
    Error::Panic(error.to_string())
}

impl<Label: Ord> Counts<Label> {
    pub(super) fn add(&mut self, key: u64, count: u64, weight: f64, label: impl FnOnce() -> Label) -> Result<()> {
        self.labels.entry(key).or_insert_with(label);
        self.keys.push(key);
        self.counts.push(count);
        self.weights.push(weight);
        if self.keys.len() > 2 * self.labels.len() + PENDING_ROWS { self.sum() } else { Ok(()) }
    }

    pub(super) fn merge(&mut self, mut other: Self) -> Result<()> {
        for ((key, count), weight) in other.keys.into_iter().zip(other.counts).zip(other.weights) {
            self.add(key, count, weight, || other.labels.remove(&key).expect("each key has a label"))?;
        }
        Ok(())
    }

    fn frame(&self) -> PolarsResult<DataFrame> {
        let columns = [
            Column::new("key".into(), &self.keys),
            Column::new("count".into(), &self.counts),
            Column::new("weight".into(), &self.weights),
        ];
        DataFrame::new(self.keys.len(), columns.into())
    }

    /// Leaves one row for each key.
    pub(super) fn sum(&mut self) -> Result<()> {
        if self.keys.len() == self.labels.len() {
            return Ok(());
        }
        let sums = || -> PolarsResult<_> {
            #[expect(deprecated, reason = "the lazy engine that replaces it would double the time of a build")]
            let sums = self.frame()?.group_by(["key"])?.select(["count", "weight"]).sum()?;
            let numbers = |title| Ok::<_, PolarsError>(sums.column(title)?.u64()?.iter().flatten().collect());
            Ok((numbers("key")?, numbers("count_sum")?, sums.column("weight_sum")?.f64()?.iter().flatten().collect()))
        };
        (self.keys, self.counts, self.weights) = sums().map_err(failed)?;
        Ok(())
    }

    /// If there are more than `most` labels, forgets the rarer half.
    pub(super) fn bound(&mut self, most: usize) -> Result<()> {
        if self.labels.len() > most {
            self.sum()?;
            let mut order: Vec<_> = (0..self.keys.len()).collect();
            order.sort_unstable_by_key(|&at| (Reverse(self.counts[at]), self.keys[at]));
            let rows = order[..most / 2].iter().map(|&at| (self.keys[at], self.counts[at], self.weights[at]));
            (self.keys, self.counts, self.weights) = rows.collect();
            let kept: HashSet<_> = self.keys.iter().collect();
            self.labels.retain(|key, _| kept.contains(key));
        }
        Ok(())
    }

    /// In no particular order.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_, Label>> {
        let row =
            |at: usize| Row { label: &self.labels[&self.keys[at]], count: self.counts[at], weight: self.weights[at] };
        (0..self.keys.len()).map(row)
    }

    /// Commonest first.
    pub fn ranked(&self) -> Vec<Row<'_, Label>> {
        let mut rows: Vec<_> = self.rows().collect();
        rows.sort_unstable_by_key(|row| (Reverse(row.count), row.label));
        rows
    }

    /// Each label whose count differs in `new`, with its key and both counts.
    pub(super) fn differences<'a>(&'a self, new: &'a Self) -> Result<Vec<(u64, &'a Label, [u64; 2])>> {
        let join = || -> PolarsResult<_> {
            let joined = self.frame()?.join(&new.frame()?, ["key"], ["key"], JoinArgs::new(JoinType::Full), None)?;
            let numbers = |title| Ok::<Vec<_>, PolarsError>(joined.column(title)?.u64()?.iter().collect());
            Ok([numbers("key")?, numbers("key_right")?, numbers("count")?, numbers("count_right")?])
        };
        let [old_keys, new_keys, before, after] = join().map_err(failed)?;
        let difference = |at: usize| {
            let (key, counts) =
                (new_keys[at].or(old_keys[at])?, [before[at], after[at]].map(Option::unwrap_or_default));
            (counts[0] != counts[1]).then_some((key, new.labels.get(&key).or(self.labels.get(&key))?, counts))
        };
        Ok((0..before.len()).filter_map(difference).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(words: &str) -> Counts<&str> {
        let mut counts = Counts::default();
        words.split_whitespace().try_for_each(|word| counts.add(key_of(word), 1, 0.5, || word)).unwrap();
        counts.sum().unwrap();
        counts
    }

    #[test]
    fn sums_are_merged_compared_and_bounded() {
        let (mut old, new) = (counts("a a b c"), counts("a c d"));
        let mut changes: Vec<_> =
            old.differences(&new).unwrap().into_iter().map(|(_, word, counts)| (*word, counts)).collect();
        changes.sort_unstable();
        assert_eq!(changes, [("a", [2, 1]), ("b", [1, 0]), ("d", [0, 1])]);
        assert_eq!(counts("").differences(&new).unwrap().len(), 3);
        old.merge(new).and_then(|()| old.bound(3)).unwrap();
        assert_eq!(
            old.ranked().iter().map(|row| (*row.label, row.count, row.weight)).collect::<Vec<_>>(),
            [("a", 3, 1.5)]
        );
    }
}
