//! Rewrites a shard without its superseded documents and their mentions.

use super::keys::{self, KeySet};
use super::shard::ShardWriter;
use super::{Audit, Output, ShardTable};
use crate::error::Result;
use crate::stop;
use crate::store::FileHashes;

/// Compacts one shard, and returns how many documents it dropped. The shard keeps its fingerprints, so it does not
/// become stale.
pub(crate) fn compact(output: &Output, hashes: &FileHashes, audit: &mut Audit) -> Result<u64> {
    let superseded = audit.superseded(output)?;
    if superseded.is_empty() {
        return Ok(0);
    }
    let (dropped, tables) = (superseded.iter().collect::<KeySet>(), [ShardTable::Documents, ShardTable::Mentions]);
    let mut writer = ShardWriter::create(output, audit.manifest.clone(), &tables)?;
    let [documents, mentions] = tables.map(|table| {
        stop::check()?;
        writer.copy_present(table, |batch, row| !dropped.contains(keys::at(batch, row)))
    });
    let counts = &mut writer.manifest.counts;
    (counts.documents, counts.mentions) = (documents?, mentions?);
    counts.superseded += superseded.len() as u64;
    writer.manifest.holds = audit.visible_digest();
    audit.manifest = writer.commit()?;
    audit.manifest.remember(output, hashes, &tables);
    if let Some(rows) = &mut audit.difference {
        rows.held.iter_mut().zip(&rows.current).for_each(|(held, current)| *held &= current);
    }
    Ok(superseded.len() as u64)
}
