//! Who may write to an output folder. The locks are the operating system's, and so die with their process.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::str::FromStr;

use super::{Output, ShardTable, atomic, shard};
use crate::error::{AtPath, Error, Result};

const MAX_PARTS: u32 = 100_000;

/// One of several parts of a corpus, which separate processes may annotate at once.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// From 1 to `count`.
    pub number: u32,
    pub count: u32,
}

impl FromStr for Part {
    type Err = String;

    /// Part 0 is part N, so that both ways of counting cover the corpus.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((number, count @ 1..=MAX_PARTS)) if number <= count => {
                Ok(Self { number: if number == 0 { count } else { number }, count })
            }
            _ => Err(format!("expected I/N, such as 2/8, with I at most N and N from 1 to {MAX_PARTS}")),
        }
    }
}

impl Part {
    pub fn holds(self, shard: &str) -> bool {
        let hash = blake3::hash(shard.as_bytes());
        u32::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash is longer")) % self.count + 1 == self.number
    }
}

/// Held until it is dropped or the process ends.
pub(crate) struct Lock {
    _files: Vec<File>,
}

impl Output {
    /// Takes the lock on the whole folder, or on one part of its shards. It then finishes what a
    /// killed run had committed there, and clears away what it had not.
    pub fn lock(&self, part: Option<Part>) -> Result<Lock> {
        fs::create_dir_all(&self.root).at(&self.root)?;
        let mut files = vec![self.take(&self.root.join(".lock"), part.is_some())?];
        if let Some(Part { number, count }) = part {
            let (folder, suffix) = (self.work("locks"), format!("-of-{count}"));
            fs::create_dir_all(&folder).at(&folder)?;
            files.push(self.take(&folder.join(format!("{number}{suffix}")), false)?);
            // Parts of another count overlap this one.
            for other in atomic::listing(&folder).iter().filter(|name| !name.ends_with(&suffix)) {
                self.take(&folder.join(other), true)?;
            }
        } else {
            for folder in ["", "changes", "ledger", "runs", "work", "work/failures"] {
                atomic::remove_leftovers(&self.root.join(folder), |_| true)?;
            }
            atomic::recover_folder(&self.model())?;
        }
        let is_ours = |shard: &str| part.is_none_or(|part| part.holds(shard));
        for folder in ShardTable::ALL.map(ShardTable::name).into_iter().chain(["manifest"]) {
            atomic::remove_leftovers(&self.root.join(folder), is_ours)?;
        }
        shard::recover(self, is_ours)?;
        Ok(Lock { _files: files })
    }

    fn take(&self, path: &Path, is_shared: bool) -> Result<File> {
        let file = File::options().create(true).read(true).append(true).open(path).at(path)?;
        match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(Error::Locked(self.root.clone())),
            Err(TryLockError::Error(error)) => Err(Error::file(path, format_args!("cannot lock: {error}"))),
        }
    }
}
