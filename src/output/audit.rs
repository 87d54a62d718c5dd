//! Works out from `keys/` which records are current, and compares that with what each shard holds.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow_array::BooleanArray;
use foldhash::quality::FixedState;
use rayon::prelude::*;

use super::keys::{self, KeyRef, KeySet, RecordKey};
use super::{Digest, Manifest, Output, Sequence, ShardTable, rank};
use crate::error::{Error, Result};
use crate::stop;
use crate::store::table::TableWriter;

/// A record or a deletion of one version of a document. Sorting groups events by id and then by version, with each
/// version's events in the order in which they apply.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    id: u64,
    version: i32,
    /// Twice its position among the keys of all files, plus 1 if it is a deletion.
    place: u32,
}

/// Turns an id into a number, to save memory. A PMID is its own number, and any other id is hashed.
pub(super) fn number(id: &str) -> u64 {
    const HASHED: u64 = 1 << 63;
    let plain = id.parse().ok().filter(|&number| number < HASHED && !id.starts_with(['0', '+']));
    plain.unwrap_or_else(|| FixedState::default().hash_one(id) | HASHED)
}

/// Returns, for each row of each shard's keys, whether that record is current.
///
/// No record is current in a file of a year before `replacing_year`. A shard that is not PubMed XML gets `None`,
/// because no other file affects it.
fn current_rows(output: &Output, shards: &[Manifest], replacing_year: u8) -> Result<Vec<Option<Vec<bool>>>> {
    let rows = |shard: &Manifest| (shard.counts.documents + shard.counts.superseded + shard.counts.deletions) as usize;
    let is_replaced = |shard: &Manifest| Sequence::of(&shard.source).is_some_and(|place| place.year < replacing_year);
    let mut order: Vec<_> = (0..shards.len()).filter(|&at| shards[at].is_pubmed && !is_replaced(&shards[at])).collect();
    order.sort_by_key(|&at| rank(&shards[at].source));
    let total: usize = order.iter().map(|&at| rows(&shards[at])).sum();
    if total > (u32::MAX / 2) as usize {
        return Err(Error::Failed(format!("{total} PubMed records are past the limit of {}", u32::MAX / 2)));
    }
    let (mut events, mut starts) = (Vec::with_capacity(total), vec![None; shards.len()]);
    for at in order {
        stop::check()?;
        starts[at] = Some(events.len());
        keys::visit(
            &output.shard(ShardTable::Keys, &shards[at].shard()),
            |KeyRef { id, version, .. }, is_deletion| {
                events.push(Event { id: number(id), version, place: 2 * events.len() as u32 + u32::from(is_deletion) });
            },
        )?;
    }
    events.par_sort_unstable();
    let mut is_current = vec![false; events.len()];
    for of_id in events.chunk_by(|a, b| a.id == b.id) {
        let mut last_of_versions = of_id.chunk_by(|a, b| a.version == b.version).rev().filter_map(<[_]>::last);
        if let Some(event) = last_of_versions.find(|event| event.place.is_multiple_of(2)) {
            is_current[event.place as usize / 2] = true;
        }
    }
    let of_shard = |(shard, start): (&Manifest, Option<usize>)| {
        let own = |start| is_current[start..start + rows(shard)].to_vec();
        shard.is_pubmed.then(|| start.map_or_else(|| vec![false; rows(shard)], own))
    };
    Ok(shards.iter().zip(starts).map(of_shard).collect())
}

/// A shard, and how it differs from what it should hold.
pub(crate) struct Audit {
    pub manifest: Manifest,
    /// `None` where it holds exactly its current records.
    pub difference: Option<Difference>,
}

/// For each row of a shard's keys, whether that record is current, and whether the shard holds its document.
pub(crate) struct Difference {
    pub current: Vec<bool>,
    pub held: Vec<bool>,
}

/// Audits every shard. `shards` must include all whose keys can be read, because any of them may revise another.
pub(crate) fn audit_all(output: &Output, shards: Vec<Manifest>, replacing_year: u8) -> Result<Vec<Audit>> {
    let current = current_rows(output, &shards, replacing_year)?;
    shards.into_par_iter().zip(current).map(|(manifest, current)| audit(output, manifest, current)).collect()
}

fn audit(output: &Output, manifest: Manifest, current: Option<Vec<bool>>) -> Result<Audit> {
    stop::check()?;
    let Some(current) = current.filter(|current| Digest::of(current) != manifest.holds) else {
        return Ok(Audit { manifest, difference: None });
    };
    let mut documents = KeySet::read(&output.shard(ShardTable::Documents, &manifest.shard()))?;
    let keys = keys::read(&output.shard(ShardTable::Keys, &manifest.shard()))?;
    // If a file has several records with the same key, its shard can only hold the last, so go backwards.
    let mut held: Vec<_> = keys.iter().rev().map(|key| !key.deleted && documents.remove(key.get())).collect();
    held.reverse();
    Ok(Audit { manifest, difference: Some(Difference { current, held }) })
}

impl Audit {
    /// Returns `test(is_current, is_held)` for each row of the keys, or an empty list if the shard has no difference.
    fn rows(&self, test: fn(bool, bool) -> bool) -> Vec<bool> {
        let pairs = self.difference.iter().flat_map(|rows| rows.current.iter().zip(&rows.held));
        pairs.map(|(&current, &held)| test(current, held)).collect()
    }

    fn keys(&self, output: &Output, rows: &[bool]) -> Result<Vec<RecordKey>> {
        if !rows.contains(&true) {
            return Ok(Vec::new());
        }
        let keys = keys::read(&output.shard(ShardTable::Keys, &self.manifest.shard()))?;
        Ok(keys.into_iter().zip(rows).filter_map(|(key, &is_wanted)| is_wanted.then_some(key)).collect())
    }

    /// Counts the current records that the shard lacks. They were dropped as superseded, and have become current again,
    /// for example because the file that revised them was pruned.
    pub fn missing(&self) -> usize {
        self.rows(|current, held| current && !held).into_iter().filter(|&is_missing| is_missing).count()
    }

    pub fn superseded(&self, output: &Output) -> Result<Vec<RecordKey>> {
        self.keys(output, &self.rows(|current, held| held && !current))
    }

    /// Returns the keys of the shard's current records. Call it only if there is a `difference`: otherwise it is empty.
    pub fn current(&self, output: &Output) -> Result<KeySet> {
        Ok(self.keys(output, &self.rows(|current, _| current))?.iter().collect())
    }

    /// Returns the digest of the visible documents: those that the shard holds and that are current.
    pub(super) fn visible_digest(&self) -> Digest {
        let differing = |_: &Difference| Digest::of(&self.rows(|current, held| current && held));
        self.difference.as_ref().map_or(self.manifest.holds, differing)
    }

    /// Writes the keys of the visible documents.
    pub(super) fn write_visible(&self, output: &Output, writer: &mut TableWriter) -> Result<()> {
        if self.difference.is_some() {
            return writer.write(keys::columns(&self.keys(output, &self.rows(|current, held| current && held))?));
        }
        keys::batches(&output.shard(ShardTable::Documents, &self.manifest.shard()))?.try_for_each(|batch| {
            let batch = batch?;
            let none_deleted = Arc::new(BooleanArray::from(vec![false; batch.num_rows()]));
            writer.write([&batch.columns()[..3], &[none_deleted]].concat())
        })
    }
}
