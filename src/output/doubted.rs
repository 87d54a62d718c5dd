//! `doubted.parquet`: the names that were kept from being mentions. Each shard's counts are in `work/doubted/`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Int64Array, StringArray};
use arrow_schema::DataType::{Float32, Int64, Utf8};
use arrow_schema::SchemaRef;
use serde::{Deserialize, Serialize};

use super::Output;
use crate::annotate::DoubtTally;
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::lexicon::Doubt;
use crate::store::table::{self, TableWriter};
use crate::store::{Fingerprint, atomic};

/// The key in the table's footer that says which shards it was summed from.
const SHARDS: &str = "shards";
/// So many of the commonest are named in a run's summary.
const COMMONEST: usize = 10;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct DoubtedRow {
    pub entity_type: String,
    pub name: String,
    concept_id: String,
    trust: f32,
    found: u64,
    pub dropped: u64,
    /// The commonest one.
    reason: Doubt,
}

pub(crate) fn schema() -> SchemaRef {
    table::schema([
        ("entity_type", Utf8),
        ("name", Utf8),
        ("concept_id", Utf8),
        ("trust", Float32),
        ("found", Int64),
        ("dropped", Int64),
        ("reason", Utf8),
    ])
}

impl Output {
    pub(super) fn doubts_of_shard(&self, shard: &str) -> PathBuf {
        self.work("doubted").join(format!("{shard}.json"))
    }

    pub fn save_doubts(&self, shard: &str, tally: DoubtTally, dictionary: &Dictionary) -> Result<()> {
        let rows = tally.0.into_iter().filter_map(|(name, counts)| {
            let concept = dictionary.concept(name.concept);
            Some(DoubtedRow {
                entity_type: dictionary.entity_types[concept.entity_type()].clone(),
                name: name.name,
                concept_id: concept.id().into(),
                trust: counts.trust.unwrap_or(1.0),
                found: counts.found,
                dropped: counts.dropped.values().sum(),
                reason: *counts.dropped.iter().max_by_key(|&(_, count)| count)?.0,
            })
        });
        match rows.collect::<Vec<_>>() {
            rows if rows.is_empty() => atomic::remove(&self.doubts_of_shard(shard)),
            rows => atomic::write(&self.doubts_of_shard(shard), &serde_json::to_vec(&rows).expect("it is plain data")),
        }
    }

    /// Writes the table if the shards have changed, and then returns its first rows. `commits` stands for the shards.
    pub fn sum_doubts(&self, commits: &Fingerprint) -> Result<Vec<DoubtedRow>> {
        if table::fingerprint(&self.doubted(), SHARDS).as_ref() == Some(commits) {
            return Ok(Vec::new());
        }
        let mut sums = BTreeMap::new();
        for path in self.committed_shards().iter().map(|shard| self.doubts_of_shard(shard)).filter(|path| path.exists())
        {
            for row in atomic::read_json::<Vec<DoubtedRow>>(&path)? {
                let key = (row.entity_type.clone(), row.name.clone(), row.concept_id.clone());
                let add = |sum: &mut DoubtedRow| {
                    (sum.found, sum.dropped) = (sum.found + row.found, sum.dropped + row.dropped)
                };
                sums.entry(key).and_modify(add).or_insert_with(|| row.clone());
            }
        }
        let mut rows: Vec<_> = sums.into_values().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.dropped));
        let text =
            |cell: fn(&DoubtedRow) -> &str| Arc::new(StringArray::from_iter_values(rows.iter().map(cell))) as ArrayRef;
        let count = |cell: fn(&DoubtedRow) -> u64| {
            Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| cell(row) as i64))) as ArrayRef
        };
        let mut writer = TableWriter::in_format(self.format, &self.doubted(), schema(), &[(SHARDS, commits)])?;
        writer.write(vec![
            text(|row| &row.entity_type),
            text(|row| &row.name),
            text(|row| &row.concept_id),
            Arc::new(Float32Array::from_iter_values(rows.iter().map(|row| row.trust))),
            count(|row| row.found),
            count(|row| row.dropped),
            text(|row| row.reason.text()),
        ])?;
        writer.commit()?;
        Ok(rows.into_iter().filter(|row| row.reason != Doubt::Blocked).take(COMMONEST).collect())
    }
}
