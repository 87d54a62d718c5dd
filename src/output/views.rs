//! `superseded.parquet` lists the rows that wait for compaction, and `views.sql` hides them.

use super::dropped::{self, DroppedRow};
use super::keys::{KeySet, RecordKey, key_columns};
use super::schema;
use super::{Audit, DocumentRow, Manifest, Mention, Output, rows};
use crate::dictionary::Relation;
use crate::error::{AtPath, Error, Result};
use crate::store::table::TableWriter;
use crate::store::{Fingerprint, atomic};

/// `UNION` drops the concepts that have been reached before, so a cycle ends.
const DESCENDANTS: &str = "\
-- A concept and all below it, as in: WHERE concept_id IN (FROM descendants('MESH:D008107'))
CREATE OR REPLACE MACRO descendants(id) AS TABLE
  WITH RECURSIVE below(descendant) AS (
    SELECT CAST(id AS VARCHAR)
    UNION
    SELECT hierarchy.concept_id FROM hierarchy JOIN below ON hierarchy.parent_id = below.descendant)
  SELECT descendant AS concept_id FROM below;
";

/// Returns how many there are. `shards` stands for the state that they were found in.
pub(super) fn write_superseded(output: &Output, audits: &[Audit], shards: &Fingerprint) -> Result<u64> {
    let (mut writer, mut count) =
        (TableWriter::in_format(output.format, &output.superseded(), schema::superseded(), &[("shards", shards)])?, 0);
    for audit in audits {
        let keys = audit.superseded(output)?;
        writer.write(key_columns(keys.iter().map(RecordKey::get)))?;
        count += keys.len() as u64;
    }
    writer.commit().map(|()| count)
}

/// Finished output as `views.sql` shows it.
pub(crate) struct CurrentRows<'a> {
    pub output: &'a Output,
    /// Never empty.
    pub shards: Vec<String>,
    pub superseded: KeySet,
}

impl<'a> CurrentRows<'a> {
    pub fn open(output: &'a Output) -> Result<Self> {
        let shards = Vec::from_iter(output.committed_shards());
        if shards.is_empty() {
            return Err(Error::file(&output.root, "there is no shard yet: `run` writes them"));
        }
        let superseded =
            if output.superseded().exists() { KeySet::read(&output.superseded())? } else { KeySet::default() };
        Ok(Self { output, shards, superseded })
    }

    /// The same for some of the shards.
    pub fn only(self, shards: &[String]) -> Self {
        Self { shards: shards.into(), ..self }
    }

    /// Visits the shard's occurrences of names that were kept from being mentions.
    pub fn visit_dropped(&self, shard: &str, mut visit: impl FnMut(DroppedRow) -> Result<()>) -> Result<()> {
        let Some(shard) = Manifest::load(self.output, shard) else { return Ok(()) };
        dropped::visit(self.output, &shard, |row| if self.superseded.contains(row.key) { Ok(()) } else { visit(row) })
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

/// Files of the output as DuckDB wants them: a string, or a list of strings. `files` is a path within it, and may have a `*` for all shards.
pub(crate) fn sql_files(output: &Output, files: &str) -> Result<String> {
    let root = output.root.canonicalize().at(&output.root)?.to_string_lossy().into_owned();
    let quoted = |path: String| format!("'{}'", path.replace('\'', "''"));
    Ok(if !root.contains('\\') || cfg!(windows) {
        quoted(format!("{}/{files}", glob::Pattern::escape(&root)))
    } else if files.contains('*') {
        // DuckDB's globs take a backslash for a separator, and nothing escapes it. Plain paths work.
        let paths =
            output.committed_shards().into_iter().map(|shard| quoted(format!("{root}/{}", files.replace('*', &shard))));
        format!("[{}]", paths.collect::<Vec<_>>().join(", "))
    } else {
        quoted(format!("{root}/{files}"))
    })
}

/// While an upgrade or a change of the kept columns is under way the shards have `mixed_columns`, and DuckDB must match their columns by name.
pub(crate) fn write_views(output: &Output, mixed_columns: bool) -> Result<()> {
    let mut text =
        "-- For DuckDB. Each current document is in these views once, before and after compaction.\n".to_owned();
    let superseded = sql_files(output, "superseded.parquet")?;
    let by_name = if mixed_columns { ", union_by_name = true" } else { "" };
    for table in ["documents", "mentions"] {
        let shards = sql_files(output, &format!("{table}/*.parquet"))?;
        text += &format!(
            "CREATE OR REPLACE VIEW {table} AS\n  SELECT * FROM read_parquet({shards}, hive_partitioning = false{by_name}) AS shards\n  \
             ANTI JOIN read_parquet({superseded}, hive_partitioning = false) AS superseded\n  USING (source, doc_id, version);\n"
        );
    }
    if output.format > 1 {
        for table in ["concepts"].into_iter().chain(Relation::ALL.map(Relation::table)) {
            let file = sql_files(output, &format!("{table}.parquet"))?;
            text += &format!(
                "CREATE OR REPLACE VIEW {table} AS SELECT * FROM read_parquet({file}, hive_partitioning = false);\n"
            );
        }
        text += DESCENDANTS;
    }
    atomic::update(&output.views(), text.as_bytes())
}
