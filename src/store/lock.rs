//! Locks on files. They are the operating system's, so they end with their process, however it ends.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::error::{AtPath, Error, Result};

#[derive(Clone, Copy)]
pub(crate) enum Sharing {
    Shared,
    Exclusive,
}

/// Held until it is dropped.
pub(crate) struct FileLock {
    _file: File,
}

impl FileLock {
    /// `None` if another process holds a lock that conflicts with it. The file is created if need be.
    pub fn try_take(path: &Path, sharing: Sharing) -> Result<Option<Self>> {
        let file = open(path)?;
        let outcome = match sharing {
            Sharing::Shared => file.try_lock_shared(),
            Sharing::Exclusive => file.try_lock(),
        };
        match outcome {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::file(path, format_args!("cannot lock: {error}"))),
        }
    }

    /// Takes the exclusive lock as soon as it is free.
    pub fn wait_for(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock().at(path).map(|()| Self { _file: file })
    }

    /// Whether some process holds the exclusive lock. Nothing is written.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

fn open(path: &Path) -> Result<File> {
    File::options().create(true).read(true).append(true).open(path).at(path)
}
