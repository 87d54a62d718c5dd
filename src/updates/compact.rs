//! Rewrites a shard without its superseded documents and their mentions.

use super::Audit;
use crate::error::Result;
use crate::store::keys::{self, KeySet};
use crate::store::{Output, ShardTable, ShardWriter};

/// Returns how many documents it dropped. The fingerprints stay, so the shard does not become stale.
pub(crate) fn compact(output: &Output, audit: &mut Audit) -> Result<u64> {
    let superseded = audit.superseded(output)?;
    if superseded.is_empty() {
        return Ok(0);
    }
    let (dropped, tables) = (superseded.iter().collect::<KeySet>(), [ShardTable::Documents, ShardTable::Mentions]);
    let mut writer = ShardWriter::create(output, audit.manifest.clone(), &tables)?;
    let [documents, mentions] = tables.map(|table| {
        crate::stop::check()?;
        writer.copy(table, &output.shard(table, &audit.manifest.shard()), |batch, row| {
            !dropped.contains(keys::at(batch, row))
        })
    });
    let counts = &mut writer.manifest.counts;
    (counts.documents, counts.mentions) = (documents?, mentions?);
    counts.superseded += superseded.len() as u64;
    writer.manifest.holds = audit.visible_digest();
    let manifest = writer.manifest.clone();
    writer.commit()?;
    audit.manifest = manifest;
    if let Some(rows) = &mut audit.difference {
        rows.held.iter_mut().zip(&rows.current).for_each(|(held, current)| *held &= current);
    }
    Ok(superseded.len() as u64)
}
