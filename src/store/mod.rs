//! What is on disk: schemas, Parquet files, fingerprints, atomic commits and the lock.

pub(crate) mod arrays;
pub(crate) mod atomic;
mod faults;
mod fingerprint;
mod input;
pub(crate) mod keys;
mod layout;
mod lock;
mod manifest;
pub(crate) mod rows;
pub(crate) mod schema;
mod shard;
pub(crate) mod table;
pub(crate) mod tabular;
pub(crate) mod xml;

pub(crate) use fingerprint::{FileHashes, Fingerprint};
pub(crate) use input::Input;
pub(crate) use layout::Output;
pub(crate) use lock::Part;
pub(crate) use manifest::{Counts, Digest, Manifest, Provenance, shard_name};
pub(crate) use shard::{ShardTable, ShardWriter};

/// The version of the output folder's and the model's formats.
pub(crate) const FORMAT_VERSION: u32 = 1;
