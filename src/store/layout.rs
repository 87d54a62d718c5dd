//! Where things are in an output folder.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{ShardTable, atomic, shard_name};

#[derive(Clone)]
pub(crate) struct Output {
    pub root: PathBuf,
}

impl Output {
    pub fn shard(&self, table: ShardTable, shard: &str) -> PathBuf {
        self.root.join(table.name()).join(format!("{shard}.parquet"))
    }

    pub fn manifest(&self, shard: &str) -> PathBuf {
        self.root.join("manifest").join(format!("{shard}.json"))
    }

    pub fn concepts(&self) -> PathBuf {
        self.root.join("concepts.parquet")
    }

    pub fn negatives(&self) -> PathBuf {
        self.root.join("negatives.parquet")
    }

    pub fn sample(&self) -> PathBuf {
        self.work("sample.parquet")
    }

    pub fn model(&self) -> PathBuf {
        self.root.join("model")
    }

    pub fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    /// Files that only this program reads.
    pub fn work(&self, name: &str) -> PathBuf {
        self.root.join("work").join(name)
    }

    /// Why the last try at a file failed.
    pub fn failure(&self, source: &str) -> PathBuf {
        self.work("failures").join(format!("{}.json", shard_name(source)))
    }

    pub fn superseded(&self) -> PathBuf {
        self.root.join("superseded.parquet")
    }

    pub fn downloads(&self) -> PathBuf {
        self.root.join("downloads")
    }

    /// The folder as it must be written in a glob within an SQL string.
    pub fn sql_path(&self) -> std::io::Result<String> {
        Ok(glob::Pattern::escape(&self.root.canonicalize()?.to_string_lossy()).replace('\'', "''"))
    }

    /// The names of all shards of which any file is there.
    pub fn shard_names(&self) -> BTreeSet<String> {
        let files = ShardTable::ALL.into_iter().flat_map(|table| atomic::listing(&self.root.join(table.name())));
        files
            .filter_map(|name| name.strip_suffix(".parquet").map(str::to_owned))
            .chain(self.committed_shards())
            .collect()
    }

    /// The names of the shards that have a manifest entry.
    pub fn committed_shards(&self) -> BTreeSet<String> {
        let names = atomic::listing(&self.root.join("manifest"));
        names.iter().filter_map(|name| name.strip_suffix(".json")).map(str::to_owned).collect()
    }
}
