//! `superseded.parquet` lists the rows that wait for compaction, and `views.sql` hides them.

use foldhash::HashMap;

use super::Audit;
use crate::error::{AtPath, Result};
use crate::store::keys::{self, KeySet, key_columns};
use crate::store::table::{self, TableWriter};
use crate::store::{Fingerprint, Output, atomic, schema};

/// Returns how many there are. `shards` stands for the state that they were found in.
pub(super) fn write_superseded(output: &Output, audits: &[Audit], shards: &Fingerprint) -> Result<u64> {
    let (mut writer, mut count) =
        (TableWriter::create(&output.superseded(), schema::superseded(), &[("shards", shards)])?, 0);
    for audit in audits {
        let keys = audit.superseded(output)?;
        writer.write(key_columns(keys.iter().map(|key| (key.id.as_str(), key.version)), &audit.manifest.source))?;
        count += keys.len() as u64;
    }
    writer.commit().map(|()| count)
}

/// By source.
pub(crate) fn superseded_keys(output: &Output) -> Result<HashMap<String, KeySet>> {
    let mut sets: HashMap<String, KeySet> = HashMap::default();
    if output.superseded().exists() {
        for batch in table::read(&output.superseded(), &schema::superseded())? {
            let batch = batch?;
            for row in 0..batch.num_rows() {
                let (id, version) = keys::at(&batch, row);
                sets.entry(table::text(&batch, "source").value(row).to_owned()).or_default().insert(id, version);
            }
        }
    }
    Ok(sets)
}

pub(crate) fn write_views(output: &Output) -> Result<()> {
    let root = output.sql_path().at(&output.root)?;
    let view = |table| {
        format!(
            "CREATE OR REPLACE VIEW {table} AS\n  SELECT * FROM read_parquet('{root}/{table}/*.parquet', hive_partitioning = false)\n  \
             ANTI JOIN read_parquet('{root}/superseded.parquet', hive_partitioning = false) USING (source, doc_id, version);\n"
        )
    };
    let header = "-- For DuckDB. Each current document is in these views once, before and after compaction.";
    atomic::update(
        &output.root.join("views.sql"),
        format!("{header}\n{}{}", view("documents"), view("mentions")).as_bytes(),
    )
}
