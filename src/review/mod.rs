//! What a curator checks, and what follows from the answers.

pub(crate) mod precision;
mod questions;
mod sheet;
mod sheets;

pub(crate) use questions::questions;
pub(crate) use sheet::SheetFiles;
pub(crate) use sheets::{ReviewRequest, write};

use foldhash::HashSet;

use crate::annotate::corrections::Correction;
use crate::output::Manifest;

/// The corrections that decided nothing in any of the shards.
pub(crate) fn unmatched<'a>(
    corrections: &'a [Correction],
    shards: &[Manifest],
) -> impl Iterator<Item = &'a Correction> {
    let matched: HashSet<_> = shards.iter().flat_map(|shard| &shard.corrections).map(|id| id.0.as_str()).collect();
    corrections.iter().filter(move |row| !matched.contains(row.id().0.as_str()))
}
