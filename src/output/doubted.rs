//! `doubted.parquet`: the names that were kept from being mentions. It is summed from the counts of each shard,
//! which are kept in `work/doubted/` so that a run reads only the shards that have changed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Int64Array, StringArray};
use arrow_schema::DataType::{Float32, Int64, Utf8};
use arrow_schema::SchemaRef;
use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Manifest, Output, ShardTable, dropped};
use crate::error::Result;
use crate::lexicon::Doubt;
use crate::store::table::{self, TableWriter, text};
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

    fn shard_doubts(&self, shard: &Manifest) -> Result<Vec<DoubtedRow>> {
        let (path, state) = (self.doubts_of_shard(&shard.shard()), shard.state());
        match atomic::read_json::<(Fingerprint, _)>(&path) {
            Ok((counted, rows)) if counted == state => return Ok(rows),
            _ if !dropped::exists(self, shard) => return Ok(Vec::new()),
            _ => {}
        }
        let rows = self.count_doubts(shard)?;
        atomic::write(&path, &serde_json::to_vec(&(state, &rows)).expect("it is plain data")).map(|()| rows)
    }

    fn count_doubts(&self, shard: &Manifest) -> Result<Vec<DoubtedRow>> {
        let mut by_name = HashMap::<String, Vec<(DoubtedRow, BTreeMap<Doubt, u64>)>>::default();
        dropped::visit(self, shard, |one| {
            let rows = by_name.entry(one.name.to_owned()).or_default();
            let is_same = |row: &DoubtedRow| row.entity_type == one.entity_type && row.concept_id == one.concept_id;
            let at = rows.iter().position(|(row, _)| is_same(row)).unwrap_or(rows.len());
            if at == rows.len() {
                let [entity_type, name, concept_id] = [one.entity_type, one.name, one.concept_id].map(str::to_owned);
                let (trust, reason) = (one.trust, one.reason);
                rows.push((
                    DoubtedRow { entity_type, name, concept_id, trust, found: 0, dropped: 0, reason },
                    BTreeMap::new(),
                ));
            }
            let (row, reasons) = &mut rows[at];
            (row.found, row.dropped, row.trust) = (row.found + 1, row.dropped + 1, row.trust.min(one.trust));
            *reasons.entry(one.reason).or_default() += 1;
            Ok(())
        })?;
        let mentions = self.shard(ShardTable::Mentions, &shard.shard());
        for batch in table::read_columns(&mentions, &["mention", "entity_type"])? {
            let batch = batch?;
            for (name, entity_type) in
                text(&batch, "mention").iter().flatten().zip(text(&batch, "entity_type").iter().flatten())
            {
                let rows = by_name.get_mut(name).into_iter().flatten();
                rows.filter(|(row, _)| row.entity_type == entity_type).for_each(|(row, _)| row.found += 1);
            }
        }
        let with_reason = |(row, reasons): (DoubtedRow, BTreeMap<Doubt, u64>)| DoubtedRow {
            reason: reasons.into_iter().max_by_key(|&(_, count)| count).map_or(row.reason, |(reason, _)| reason),
            ..row
        };
        let mut rows: Vec<_> = by_name.into_values().flatten().map(with_reason).collect();
        rows.sort_by(|a, b| (&a.name, &a.entity_type, &a.concept_id).cmp(&(&b.name, &b.entity_type, &b.concept_id)));
        Ok(rows)
    }

    /// Writes the table if the shards have changed, and then returns the first rows that no verdict of the user's explains.
    pub fn sum_doubts(&self, shards: &[Manifest]) -> Result<Vec<DoubtedRow>> {
        let commits = &Fingerprint::of(&shards.iter().map(Manifest::state).collect::<Vec<_>>());
        if table::fingerprint(&self.doubted(), SHARDS).as_ref() == Some(commits) {
            return Ok(Vec::new());
        }
        let mut sums = BTreeMap::new();
        for some in shards.chunks(rayon::current_num_threads()) {
            for row in some.par_iter().map(|shard| self.shard_doubts(shard)).collect::<Result<Vec<_>>>()?.concat() {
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
        Ok(rows
            .into_iter()
            .filter(|row| !matches!(row.reason, Doubt::Blocked | Doubt::Corrected))
            .take(COMMONEST)
            .collect())
    }
}
