//! `superseded.parquet` lists the rows that wait for compaction, and `views.sql` hides them.

use super::Audit;
use crate::error::{AtPath, Error, Result};
use crate::store::keys::{Key, KeySet, key_columns};
use crate::store::rows::{self, DocumentRow, Mention};
use crate::store::table::TableWriter;
use crate::store::{Fingerprint, Output, atomic, schema};

/// Returns how many there are. `shards` stands for the state that they were found in.
pub(super) fn write_superseded(output: &Output, audits: &[Audit], shards: &Fingerprint) -> Result<u64> {
    let (mut writer, mut count) =
        (TableWriter::create(&output.superseded(), schema::superseded(), &[("shards", shards)])?, 0);
    for audit in audits {
        let keys = audit.superseded(output)?;
        writer.write(key_columns(keys.iter().map(Key::get)))?;
        count += keys.len() as u64;
    }
    writer.commit().map(|()| count)
}

/// Finished output as `views.sql` shows it.
pub(crate) struct Current<'a> {
    output: &'a Output,
    /// Never empty.
    pub shards: Vec<String>,
    pub superseded: KeySet,
}

impl<'a> Current<'a> {
    pub fn open(output: &'a Output) -> Result<Self> {
        let shards = Vec::from_iter(output.committed_shards());
        if shards.is_empty() {
            return Err(Error::file(&output.root, "there is no shard yet: `run` writes them"));
        }
        let superseded =
            if output.superseded().exists() { KeySet::read(&output.superseded())? } else { KeySet::default() };
        Ok(Self { output, shards, superseded })
    }

    /// See [`rows::visit`].
    pub fn visit(
        &self,
        shard: &str,
        with_text: bool,
        mut visit: impl FnMut(&DocumentRow, &[Mention]) -> Result<bool>,
    ) -> Result<()> {
        rows::visit(self.output, shard, with_text, |document, mentions| {
            if self.superseded.contains(document.key) { Ok(true) } else { visit(document, mentions) }
        })
    }
}

pub(crate) fn write_views(output: &Output) -> Result<()> {
    let root = output.sql_path().at(&output.root)?;
    let view = |table| {
        format!(
            "CREATE OR REPLACE VIEW {table} AS\n  SELECT * FROM read_parquet('{root}/{table}/*.parquet', hive_partitioning = false) AS shards\n  \
             ANTI JOIN read_parquet('{root}/superseded.parquet', hive_partitioning = false) AS superseded\n  USING (source, doc_id, version);\n"
        )
    };
    let header = "-- For DuckDB. Each current document is in these views once, before and after compaction.";
    atomic::update(
        &output.root.join("views.sql"),
        format!("{header}\n{}{}", view("documents"), view("mentions")).as_bytes(),
    )
}
