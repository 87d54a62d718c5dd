//! Which stages are stale, and running them.

mod build;
mod consumers;
mod context;
mod download;
mod experiments;
mod files;
mod findings;
mod grouping;
mod patching;
mod plan;
mod reading;
mod recipe;
mod renaming;
mod revisions;
mod run;
mod status;
mod stream;
mod training;

pub(crate) use context::Context;
pub(crate) use experiments::TuneRequest;
pub(crate) use plan::UPGRADE_NOTICE;
pub(crate) use run::RunRequest;
pub(crate) use status::Status;
