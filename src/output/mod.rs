//! The output folder: its format, its shards and their manifest, revisions between files, the log of changes,
//! and the check that all of it is whole.

mod arrays;
mod audit;
pub(crate) mod columns;
mod compact;
pub(crate) mod doubted;
pub(crate) mod dropped;
mod inventory;
pub(crate) mod keys;
mod layout;
mod ledger;
mod lock;
mod manifest;
mod migrate;
mod models;
mod open_shard;
mod order;
mod ownership;
mod patch;
mod record;
pub(crate) mod rows;
mod run_report;
pub(crate) mod schema;
mod shard;
mod stage;
mod verify;
mod views;

pub(crate) use audit::{Audit, audit_all};
pub(crate) use compact::compact;
pub(crate) use inventory::{BaselineEnds, Inventory};
pub(crate) use layout::{Output, ShardTable, shard_name};
pub(crate) use ledger::{Changes, Ledger};
pub(crate) use lock::Part;
pub(crate) use manifest::{Counts, Digest, Manifest, Provenance};
pub(crate) use migrate::{migrate, record_checksums};
pub(crate) use open_shard::{AnnotatedBatch, Contents, OpenShard};
pub(crate) use order::{Sequence, rank};
pub(crate) use patch::{can_patch, patch};
pub(crate) use record::FolderRecord;
pub(crate) use rows::DocumentRow;
pub use rows::Mention;
pub(crate) use run_report::{Failure, RunReport};
pub(crate) use stage::Stage;
pub(crate) use verify::{Verification, verify};
pub(crate) use views::{CurrentRows, sql_files, write_views};
