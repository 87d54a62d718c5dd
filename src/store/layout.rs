//! Where things are in an output folder, and its lock.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use super::{ShardTable, atomic};
use crate::error::{AtPath, Error, Result};

#[derive(Clone)]
pub(crate) struct Output {
    pub root: PathBuf,
}

/// Held until it is dropped or the process ends.
pub(crate) struct Lock {
    _file: File,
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

    /// The names of the shards that have a manifest entry.
    pub fn committed_shards(&self) -> Vec<String> {
        let entries = fs::read_dir(self.root.join("manifest")).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned())).collect();
        names.sort();
        names
    }

    /// Takes the lock, and clears away what a killed run left half written.
    pub fn lock(&self) -> Result<Lock> {
        fs::create_dir_all(&self.root).at(&self.root)?;
        let path = self.root.join(".lock");
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::Locked(self.root.clone())),
            Err(TryLockError::Error(error)) => return Err(Error::file(&path, error)),
        }
        for folder in ShardTable::ALL.map(ShardTable::name).into_iter().chain(["", "manifest", "runs", "work"]) {
            atomic::remove_leftovers(&self.root.join(folder))?;
        }
        Ok(Lock { _file: file })
    }
}
