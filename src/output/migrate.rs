//! Brings an older release's shards up to date without annotating them again.

use rayon::prelude::*;

use super::shard::ShardWriter;
use super::{Manifest, Output, Part, ShardTable};
use crate::error::Result;
use crate::store::{FileHashes, atomic};
use crate::{progress, stop};

/// Adds checksums to the manifest entries that have none. The shards' own files stay as they are.
pub(crate) fn record_checksums(output: &Output, hashes: &FileHashes, part: Option<Part>) -> Result<()> {
    let names = output.committed_shards().into_par_iter().filter(|shard| part.is_none_or(|part| part.holds(shard)));
    let entries = names.filter_map(|shard| Manifest::load(output, &shard).filter(|entry| entry.shard() == shard));
    // A shard that is visibly damaged is left for the run to write again.
    let is_sound = |entry: &Manifest| ShardTable::ALL.into_iter().all(|table| entry.matches(output, table));
    let lacking: Vec<_> = entries.filter(|entry| entry.checksums.is_empty() && is_sound(entry)).collect();
    if !lacking.is_empty() {
        progress::note(format_args!("recording checksums for {} shards of an earlier release", lacking.len()));
    }
    lacking.into_par_iter().try_for_each(|mut entry| {
        stop::check()?;
        for table in ShardTable::ALL {
            entry.checksums.insert(table.name().into(), hashes.of(&output.shard(table, &entry.shard()))?);
        }
        atomic::write_json(&output.manifest(&entry.shard()), &entry)
    })
}

/// Rewrites a shard in the folder's format, with nulls in the columns that it lacked. This is for a shard whose input
/// is gone or unreadable, so that a glob has one schema again. Its fingerprints stay, so it is annotated again if
/// the input comes back.
pub(crate) fn migrate(output: &Output, manifest: &Manifest) -> Result<()> {
    let manifest = Manifest { format_version: output.format, ..manifest.clone() };
    let mut writer = ShardWriter::create(output, manifest, &ShardTable::ALL)?;
    for table in ShardTable::ALL {
        stop::check()?;
        writer.copy_present(table, |_, _| true)?;
    }
    writer.commit().map(drop)
}
