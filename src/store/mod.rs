//! What is on disk: schemas, Parquet files, fingerprints, atomic commits and the lock.

pub(crate) mod arrays;
pub(crate) mod atomic;
mod fingerprint;
mod input;
mod layout;
pub(crate) mod schema;
mod shard;
pub(crate) mod table;

pub(crate) use fingerprint::{FileHashes, Fingerprint};
pub(crate) use input::Input;
pub(crate) use layout::Output;
pub(crate) use shard::{Counts, Manifest, Provenance, ShardTable, ShardWriter, shard_name};

/// The version of the output folder's and the model's formats.
pub(crate) const FORMAT_VERSION: u32 = 1;
