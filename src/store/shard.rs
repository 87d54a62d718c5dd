//! The three Parquet files of one input, and the manifest entry that commits them.

use arrow_array::ArrayRef;
use arrow_schema::SchemaRef;
use serde::{Deserialize, Serialize};

use super::atomic::{self, PendingFile};
use super::table::{self, TableWriter};
use super::{FORMAT_VERSION, Fingerprint, Output, schema};
use crate::error::Result;

#[derive(Clone, Copy)]
pub(crate) enum ShardTable {
    Documents,
    Mentions,
    Keys,
}

impl ShardTable {
    pub const ALL: [Self; 3] = [Self::Documents, Self::Mentions, Self::Keys];

    pub fn name(self) -> &'static str {
        ["documents", "mentions", "keys"][self as usize]
    }

    pub fn schema(self) -> SchemaRef {
        [schema::documents, schema::mentions, schema::keys][self as usize]()
    }
}

/// The input's stem and a hash of its whole `source`, in characters that are safe in globs and SQL.
pub(crate) fn shard_name(source: &str) -> String {
    let file = source.rsplit('/').next().unwrap_or(source);
    let file = file.trim_end_matches(".gz").trim_end_matches(".zst");
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let stem: String = stem.chars().map(safe).take(100).collect();
    // Spark and Arrow pass over files whose names start with an underscore.
    let stem = if stem.starts_with('_') { format!("x{stem}") } else { stem };
    format!("{stem}-{}", &Fingerprint::of(&source).0[..8])
}

/// All that a shard's rows depend on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub input: Fingerprint,
    pub model: Fingerprint,
    pub settings: Fingerprint,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    /// Records read: `documents` + `superseded`.
    pub records: u64,
    pub documents: u64,
    /// Records that a later record, a higher version or a deletion in the same file replaces.
    pub superseded: u64,
    pub deletions: u64,
    pub mentions: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.records += other.records;
        self.documents += other.documents;
        self.superseded += other.superseded;
        self.deletions += other.deletions;
        self.mentions += other.mentions;
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format_version: u32,
    pub source: String,
    pub commit: Fingerprint,
    pub fingerprints: Provenance,
    pub counts: Counts,
}

impl Manifest {
    pub fn load(output: &Output, shard: &str) -> Option<Self> {
        atomic::read_json(&output.manifest(shard)).ok()
    }

    /// Whether all three files open and belong to this commit.
    pub fn is_intact(&self, output: &Output, shard: &str) -> bool {
        let commit = |table| table::fingerprint(&output.shard(table, shard), "commit");
        ShardTable::ALL.into_iter().all(|table| commit(table).as_ref() == Some(&self.commit))
    }
}

/// Dropping it leaves the output folder as it was.
pub(crate) struct ShardWriter<'a> {
    target: Target<'a>,
    tables: [TableWriter; 3],
}

struct Target<'a> {
    output: &'a Output,
    shard: String,
    manifest: Manifest,
}

impl<'a> ShardWriter<'a> {
    pub fn create(output: &'a Output, source: &str, fingerprints: Provenance) -> Result<Self> {
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            source: source.to_owned(),
            commit: Fingerprint::of(&(source, &fingerprints)),
            fingerprints,
            counts: Counts::default(),
        };
        let target = Target { output, shard: shard_name(source), manifest };
        let [documents, mentions, keys] = ShardTable::ALL.map(|table| target.writer(table));
        Ok(Self { tables: [documents?, mentions?, keys?], target })
    }

    pub fn write(&mut self, table: ShardTable, columns: Vec<ArrayRef>) -> Result<()> {
        self.tables[table as usize].write(columns)
    }

    /// Commits the files without the given rows (ascending) of documents and of mentions.
    pub fn commit(self, counts: Counts, dropped_documents: &[usize], dropped_mentions: &[usize]) -> Result<()> {
        let Self { mut target, tables } = self;
        let [documents, mentions, keys] = tables.map(TableWriter::finish);
        let documents = target.without(ShardTable::Documents, documents?, dropped_documents)?;
        let mentions = target.without(ShardTable::Mentions, mentions?, dropped_mentions)?;
        for file in [keys?, documents, mentions] {
            file.commit()?;
        }
        target.manifest.counts = counts;
        atomic::write_json(&target.output.manifest(&target.shard), &target.manifest)
    }
}

impl Target<'_> {
    fn writer(&self, table: ShardTable) -> Result<TableWriter> {
        let Provenance { input, model, settings } = &self.manifest.fingerprints;
        let metadata = [("commit", &self.manifest.commit), ("input", input), ("model", model), ("settings", settings)];
        TableWriter::create(&self.output.shard(table, &self.shard), table.schema(), &metadata)
    }

    fn without(&self, table: ShardTable, file: PendingFile, rows: &[usize]) -> Result<PendingFile> {
        if rows.is_empty() {
            return Ok(file);
        }
        let mut writer = self.writer(table)?;
        let mut rows = rows.iter().peekable();
        let mut offset = 0;
        for batch in table::read(file.temporary_path(), &table.schema())? {
            let batch = batch?;
            let mut start = 0;
            while start < batch.num_rows() {
                let dropped = rows.next_if(|&&row| row < offset + batch.num_rows());
                let end = dropped.map_or(batch.num_rows(), |row| row - offset);
                writer.write(batch.slice(start, end - start).columns().to_vec())?;
                start = end + 1;
            }
            offset += batch.num_rows();
        }
        writer.finish()
    }
}
