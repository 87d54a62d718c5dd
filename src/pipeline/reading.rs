//! Reads one input of the `annotate` stage, in batches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Context;
use super::files::{Reason, Work};
use super::plan::Plan;
use crate::corpus::{Document, Reader, Record};
use crate::error::Result;
use crate::output::keys::{KeySet, RecordKey};
use crate::output::{Contents, Counts, Digest, Manifest, Output, Provenance, Segments, ShardTable, shard_name};
use crate::store::Fingerprint;
use crate::versions::Versions;
use crate::{progress, stop};

/// What a record counts for in a batch beside its text.
const RECORD_BYTES: usize = 128;

pub(super) struct BatchReader {
    reader: Box<dyn Reader>,
    source: Arc<str>,
    /// If set, only these keys are annotated, because other files supersede the rest.
    wanted: Option<KeySet>,
    position: u64,
    pub has_more: bool,
}

#[derive(Default)]
pub(super) struct Batch {
    pub documents: Vec<Document>,
    pub contents: Contents,
    /// Its size in memory, and how much of the file on disk it stands for.
    pub bytes: usize,
    pub file_bytes: u64,
}

impl BatchReader {
    /// Also returns the shard's manifest entry, still without counts, and the segments that the reader has passed over.
    pub fn open(context: &Context, plan: &Plan, work: &Work) -> Result<(Self, Manifest, Segments)> {
        let (Work { file, reason, wanted }, output) = (work, &context.output);
        let (input, mut reader) = file.open(&context.hashes)?;
        progress::detail(format_args!("annotate: {} ({})", file.source, reason.text()));
        let wanted = match (reason, wanted) {
            (_, Some((keys, meant))) if *meant == input => Some(keys.clone()),
            // Records that compaction has dropped need no annotation, because it would drop them again.
            (Reason::Upgrade | Reason::Model | Reason::Settings, _) if reader.is_pubmed() => {
                present_keys(output, &file.source)
            }
            _ => None,
        };
        let fingerprints = Provenance { input, model: plan.model_identity.clone(), settings: plan.settings.clone() };
        let manifest = Manifest {
            format_version: output.format,
            rules_version: Versions::CURRENT.rules,
            source: file.source.clone(),
            members: file.members(),
            kept_columns: file.columns.added().cloned().collect(),
            is_pubmed: reader.is_pubmed(),
            commit: Fingerprint::of(&(&file.source, &fingerprints)),
            fingerprints,
            counts: Counts::default(),
            holds: Digest::default(),
            input_bytes: file.bytes(),
            seconds: 0.0,
            checksums: BTreeMap::new(),
            corrections: BTreeSet::new(),
        };
        // Saved segments may lack the very records that are to be restored.
        let saved = if *reason == Reason::Restored { Segments::none } else { Segments::find }(output, &manifest);
        if saved.records > 0 {
            progress::note(format_args!("annotate: {}: resuming after {} records", file.source, saved.records));
        }
        (0..saved.records).try_for_each(|_| stop::check().and_then(|()| reader.next_record().map(drop)))?;
        Ok((Self { reader, source: file.source.as_str().into(), wanted, position: 0, has_more: true }, manifest, saved))
    }

    pub fn next(&mut self, least_bytes: usize) -> Result<Batch> {
        let mut batch = Batch::default();
        let Batch { documents, contents, bytes, .. } = &mut batch;
        while *bytes < least_bytes && self.has_more {
            *bytes += RECORD_BYTES;
            match self.reader.next_record()? {
                Some(Record::Document(document)) => {
                    let source = document.source.as_ref().unwrap_or(&self.source).clone();
                    let key = RecordKey { id: document.id.clone(), version: document.version, source, deleted: false };
                    let is_wanted = self.wanted.as_ref().is_none_or(|wanted| wanted.contains(key.get()));
                    if is_wanted {
                        let kept = document.kept.iter().flatten().map(String::len).sum::<usize>();
                        *bytes += document.text.len() + document.id.len() + kept;
                        documents.push(*document);
                    }
                    contents.records.push((key, is_wanted));
                }
                Some(Record::Deletion { id, version }) => contents.deletions.push((id, version)),
                Some(Record::Skipped(reason)) => contents.skipped.push(reason),
                None => self.has_more = false,
            }
        }
        let previous = std::mem::replace(&mut self.position, self.reader.file_bytes());
        Ok(Batch { file_bytes: self.position.saturating_sub(previous), ..batch })
    }
}

/// The documents that a file's shard holds now. `None` if they cannot be read for certain.
fn present_keys(output: &Output, source: &str) -> Option<KeySet> {
    let shard = shard_name(source);
    Manifest::load(output, &shard)?.verify_checksum(output, ShardTable::Documents).ok()?;
    KeySet::read(&output.shard(ShardTable::Documents, &shard)).ok()
}
