//! Where things are in an output folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::store::table;
use crate::store::{Fingerprint, atomic};
use crate::versions;

/// The three tables of a shard.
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

#[derive(Clone)]
pub(crate) struct Output {
    pub root: PathBuf,
    /// The format in which its tables are written.
    pub format: u32,
}

impl Output {
    /// For finding files, before the folder's own format is known.
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), format: versions::FORMAT }
    }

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

    pub fn doubted(&self) -> PathBuf {
        self.root.join("doubted.parquet")
    }

    pub fn views(&self) -> PathBuf {
        self.root.join("views.sql")
    }

    /// See [`FolderRecord`](super::FolderRecord).
    pub fn record(&self) -> PathBuf {
        self.root.join("format.json")
    }

    pub fn downloads(&self) -> PathBuf {
        self.root.join("downloads")
    }

    /// A folder within this one, where commands other than `run` train the models that they need.
    pub fn for_experiments(&self) -> Self {
        Self { root: self.work("experiments"), format: self.format }
    }

    /// The names of all shards of which any file is there.
    pub fn shard_names(&self) -> BTreeSet<String> {
        let tables = ShardTable::ALL.into_iter().flat_map(|table| self.stems(table.name(), ".parquet"));
        self.only_shards(tables.chain(self.stems("manifest", ".json")).collect())
    }

    /// The names of the shards that have a manifest entry.
    pub fn committed_shards(&self) -> BTreeSet<String> {
        self.only_shards(self.stems("manifest", ".json"))
    }

    fn stems(&self, folder: &str, ending: &str) -> BTreeSet<String> {
        atomic::listing(&self.root.join(folder))
            .iter()
            .filter_map(|name| Some(name.strip_suffix(ending)?.to_owned()))
            .collect()
    }

    /// The user may have files of their own in the shards' folders. A name is a shard's if it has both keys and
    /// a manifest entry, or else if one of its files says that this program wrote it.
    fn only_shards(&self, mut names: BTreeSet<String>) -> BTreeSet<String> {
        let (keys, entries) = (self.stems(ShardTable::Keys.name(), ".parquet"), self.stems("manifest", ".json"));
        let has_entry =
            |name: &str| atomic::read_json::<Json>(&self.manifest(name)).is_ok_and(|entry| entry["commit"].is_string());
        let has_table = |name: &str| {
            ShardTable::ALL.into_iter().any(|of| table::fingerprint(&self.shard(of, name), "commit").is_some())
        };
        let has_hash = |name: &str| name.rsplit_once('-').is_some_and(|(_, hash)| hash.len() == 8);
        names.retain(|name| {
            has_hash(name) && (keys.contains(name) && entries.contains(name) || has_entry(name) || has_table(name))
        });
        names
    }
}
