//! Who may write to an output folder, and whether somebody is training there.

use std::fs;
use std::path::Path;
use std::str::FromStr;

use super::{Output, ShardTable, shard};
use crate::error::{AtPath, Error, Result};
use crate::store::{FileLock, Sharing, atomic};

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

/// While this file in `work/` is locked, a model is being trained. It holds the time of the start.
const TRAINING: &str = "training.lock";

impl Output {
    /// Takes the lock on the whole folder, or on one part of its shards. It then finishes what a
    /// killed run had committed there, and clears away what it had not.
    pub fn lock(&self, part: Option<Part>) -> Result<Vec<FileLock>> {
        fs::create_dir_all(&self.root).at(&self.root)?;
        let mut files = vec![
            self.take(&self.root.join(".lock"), if part.is_some() { Sharing::Shared } else { Sharing::Exclusive })?,
        ];
        if let Some(Part { number, count }) = part {
            let (folder, suffix) = (self.work("locks"), format!("-of-{count}"));
            fs::create_dir_all(&folder).at(&folder)?;
            files.push(self.take(&folder.join(format!("{number}{suffix}")), Sharing::Exclusive)?);
            // Parts of another count overlap this one.
            for other in atomic::listing(&folder).iter().filter(|name| !name.ends_with(&suffix)) {
                self.take(&folder.join(other), Sharing::Shared)?;
            }
        } else {
            for folder in ["", "changes", "ledger", "runs", "work", "work/failures"] {
                atomic::remove_leftovers(&self.root.join(folder), |_| true)?;
            }
            // Release 1 replaced the model in place, and may have been killed while it did.
            atomic::recover_folder(&self.model())?;
            if self.find_model().is_ok_and(|model| model.is_some()) {
                atomic::remove_leftovers(&self.model(), |_| true)?;
            }
        }
        let is_ours = |shard: &str| part.is_none_or(|part| part.holds(shard));
        for folder in ShardTable::ALL.map(ShardTable::name).into_iter().chain(["manifest", "work/doubted"]) {
            atomic::remove_leftovers(&self.root.join(folder), is_ours)?;
        }
        shard::recover(self, is_ours)?;
        Ok(files)
    }

    fn take(&self, path: &Path, sharing: Sharing) -> Result<FileLock> {
        FileLock::try_take(path, sharing)?.ok_or_else(|| Error::Locked(self.root.clone()))
    }

    /// Lets `status` say that a training is under way, until the result is dropped. It has a lock of its own, so
    /// that asking about it can never turn a run away.
    pub fn announce_training(&self) -> Result<FileLock> {
        let path = self.work(TRAINING);
        atomic::write(&path, format!("{:.0}", jiff::Timestamp::now()).as_bytes())?;
        FileLock::wait_for(&path)
    }

    /// When the training that is under way began.
    pub fn training_since(&self) -> Option<String> {
        let path = self.work(TRAINING);
        FileLock::is_held(&path).then(|| fs::read_to_string(&path).unwrap_or_default())
    }
}
