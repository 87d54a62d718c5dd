//! Annotates a batch of documents, and gives its rows for each table.

use std::collections::BTreeSet;

use arrow_array::ArrayRef;

use super::columns::{AnnotatedDocuments, DOCUMENTS, MENTIONS};
use super::dropped;
use crate::annotate::Annotator;
use crate::corpus::Document;
use crate::store::Fingerprint;

/// The columns for a batch of documents.
pub(crate) struct AnnotatedBatch {
    pub(super) documents: Vec<ArrayRef>,
    pub(super) mentions: Vec<ArrayRef>,
    pub(super) dropped: Vec<ArrayRef>,
    /// How many mentions and dropped names each document has.
    pub(super) counts: Vec<[usize; 2]>,
    /// The ids of the corrections that matched.
    pub(super) corrections: Vec<Fingerprint>,
}

impl AnnotatedBatch {
    /// Annotates the documents. `source` is the shard's, and `kept` the number of the user's own columns.
    pub fn new(annotator: &Annotator, documents: &[Document], source: &str, format: u32, kept: usize) -> Self {
        let (found, dictionary) = (annotator.annotate_in_full(documents), &annotator.model.lexicon.dictionary);
        let counts = found.iter().map(|found| [found.mentions.len(), found.dropped.len()]).collect();
        let rows: BTreeSet<_> = found.iter().flat_map(|found| &found.corrections).collect();
        let corrections = rows.into_iter().map(|&row| annotator.rules.ids[row].clone()).collect();
        let dropped = dropped::columns(documents, &found, dictionary, source);
        let mentions: Vec<_> = found.into_iter().map(|found| found.mentions).collect();
        let batch = AnnotatedDocuments::new(documents, &mentions, dictionary, source);
        let [mut documents, mentions] = [&DOCUMENTS, &MENTIONS].map(|columns| columns.values(format, &batch));
        documents.extend(batch.kept_columns(kept));
        Self { documents, mentions, dropped, counts, corrections }
    }
}
