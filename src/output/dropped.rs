//! `work/doubted/<shard>.parquet`: each occurrence of a name that was kept from being a mention.
//!
//! The table is written just before its shard, and counts only while its footer has the shard's commit.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int32Type};
use arrow_array::{ArrayRef, Float32Array, Int32Array, RecordBatch, StringArray};
use arrow_schema::DataType::{Float32, Int32, Utf8};
use arrow_schema::SchemaRef;

use super::keys::{self, KeyRef, KeySet, key_columns};
use super::{Manifest, Output, ShardTable};
use crate::annotate::{Annotation, DroppedName};
use crate::corpus::Document;
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::lexicon::Doubt;
use crate::store::table::{self, TableWriter, text};
use crate::text::{CharCounter, CharSpan};

pub(crate) struct DroppedRow<'a> {
    pub key: KeyRef<'a>,
    pub span: CharSpan,
    pub name: &'a str,
    pub entity_type: &'a str,
    pub concept_id: &'a str,
    pub trust: f32,
    pub reason: Doubt,
}

fn schema() -> SchemaRef {
    table::schema([
        ("doc_id", Utf8),
        ("version", Int32),
        ("source", Utf8),
        ("start_char", Int32),
        ("end_char", Int32),
        ("name", Utf8),
        ("entity_type", Utf8),
        ("concept_id", Utf8),
        ("trust", Float32),
        ("reason", Utf8),
    ])
}

/// `source` is the shard's.
pub(super) fn columns(
    documents: &[Document],
    found: &[Annotation],
    dictionary: &Dictionary,
    source: &str,
) -> Vec<ArrayRef> {
    let mut rows = Vec::new();
    for (document, annotation) in documents.iter().zip(found) {
        let mut counter = CharCounter::new(&document.text);
        let key = KeyRef {
            id: &document.id,
            version: document.version,
            source: document.source.as_deref().unwrap_or(source),
        };
        rows.extend(annotation.dropped.iter().map(|&DroppedName { span, concept, trust, reason }| {
            let concept = dictionary.concept(concept);
            DroppedRow {
                key,
                span: counter.convert(span),
                name: span.of(&document.text),
                entity_type: &dictionary.entity_types[concept.entity_type()],
                concept_id: concept.id(),
                trust: trust.unwrap_or(1.0),
                reason,
            }
        }));
    }
    let mut columns = key_columns(rows.iter().map(|row| row.key));
    columns.extend::<[ArrayRef; _]>([
        Arc::new(Int32Array::from_iter_values(rows.iter().map(|row| row.span.start as i32))),
        Arc::new(Int32Array::from_iter_values(rows.iter().map(|row| row.span.end as i32))),
        Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.name))),
        Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.entity_type))),
        Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.concept_id))),
        Arc::new(Float32Array::from_iter_values(rows.iter().map(|row| row.trust))),
        Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.reason.text()))),
    ]);
    columns
}

pub(super) fn create(output: &Output, shard: &Manifest) -> Result<TableWriter> {
    TableWriter::create(&output.dropped(&shard.shard()), schema(), &[("commit", &shard.commit)])
}

/// A shard from release 1 has no such table.
pub(super) fn exists(output: &Output, shard: &Manifest) -> bool {
    table::fingerprint(&output.dropped(&shard.shard()), "commit").as_ref() == Some(&shard.commit)
}

pub(super) fn batches(output: &Output, shard: &Manifest) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
    let batches = exists(output, shard).then(|| table::read(&output.dropped(&shard.shard()), &schema()));
    Ok(batches.transpose()?.into_iter().flatten())
}

/// Visits the rows of the documents that the shard holds. Compaction leaves the others in the table.
pub(crate) fn visit(output: &Output, shard: &Manifest, mut visit: impl FnMut(DroppedRow) -> Result<()>) -> Result<()> {
    let documents = output.shard(ShardTable::Documents, &shard.shard());
    let held = (shard.is_pubmed && shard.counts.superseded > 0).then(|| KeySet::read(&documents)).transpose()?;
    for batch in batches(output, shard)? {
        let batch = batch?;
        let [names, types, ids, reasons] =
            ["name", "entity_type", "concept_id", "reason"].map(|title| text(&batch, title));
        let [starts, ends] = ["start_char", "end_char"].map(|title| batch[title].as_primitive::<Int32Type>());
        let trusts = batch["trust"].as_primitive::<Float32Type>();
        for row in 0..batch.num_rows() {
            let key = keys::at(&batch, row);
            if let Some(reason) = Doubt::of_text(reasons.value(row))
                && held.as_ref().is_none_or(|held| held.contains(key))
            {
                visit(DroppedRow {
                    key,
                    span: CharSpan { start: starts.value(row) as u32, end: ends.value(row) as u32 },
                    name: names.value(row),
                    entity_type: types.value(row),
                    concept_id: ids.value(row),
                    trust: trusts.value(row),
                    reason,
                })?;
            }
        }
    }
    Ok(())
}

impl Output {
    pub(super) fn dropped(&self, shard: &str) -> PathBuf {
        self.work("doubted").join(format!("{shard}.parquet"))
    }
}
