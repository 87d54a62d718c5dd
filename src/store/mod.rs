//! Files on disk, whatever they hold: atomic writes, locks, fingerprints, mapped arrays and Parquet.

pub(crate) mod arrays;
pub(crate) mod atomic;
pub(crate) mod destination;
mod faults;
mod fingerprint;
mod lock;
mod row_groups;
pub(crate) mod table;

pub(crate) use fingerprint::{ChangeWatch, FileHashes, Fingerprint};
pub(crate) use lock::{FileLock, Sharing};
