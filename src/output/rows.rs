//! Reads shards back: each document with its mentions.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int32Type};
use arrow_array::{Array, RecordBatch, StringArray};
use serde::Serialize;

use super::columns::{AnnotatedDocuments, MENTIONS};
use super::keys::{self, KeyRef};
use super::{Output, ShardTable};
use crate::annotate::LinkedSpan;
use crate::corpus::{Citation, Document, Section};
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::store::table;
use crate::store::table::text;
use crate::text::{CharCounter, CharSpan};
use crate::{stop, versions};

pub(crate) struct DocumentRow<'a> {
    pub key: KeyRef<'a>,
    batch: &'a RecordBatch,
    row: usize,
}

/// A mention that was found in a text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mention {
    /// Where it starts, in Unicode code points.
    pub start_char: usize,
    /// Where it ends, exclusive.
    pub end_char: usize,
    /// The text from `start_char` to `end_char`.
    pub mention: String,
    /// One of the pipeline's `entities`.
    pub entity_type: String,
    /// How sure the method is that this is a mention, from 0 to 1.
    pub score: f32,
    /// The id of the linked concept, or `None` if no concept is close enough.
    pub concept_id: Option<String>,
    /// The concept's preferred name.
    pub concept_name: Option<String>,
    /// 1 for an exact name. Otherwise the similarity to the concept's nearest name.
    pub link_score: Option<f32>,
    /// What found the mention: `dictionary`, `model` or `abbreviation`.
    pub evidence: String,
    /// Every concept that it names, so two for `hepatitis B and C`. `concept_id` is among them.
    pub concept_ids: Vec<String>,
    /// `exact` for a name of the concept, `similar` for the same concept under another name, or `broader` if the
    /// dictionary has only something more general. It is `corrected` if a correction gave the concept.
    pub link_kind: Option<String>,
    /// The estimated chance that the concept is right.
    pub link_confidence: Option<f32>,
    /// Whether the text denies it, as in `no sign of asthma`. `None` if `annotate.assertion` is switched off.
    pub negated: Option<bool>,
    /// Whether the text leaves it open, as in `possible asthma`.
    pub uncertain: Option<bool>,
    /// Where its sentence starts, in Unicode code points. It is `None` only in output that release 1 wrote.
    pub sentence_start: Option<usize>,
    /// Where its sentence ends, exclusive.
    pub sentence_end: Option<usize>,
}

impl Mention {
    /// The names of the flags that are set.
    pub(crate) fn flags(&self) -> impl Iterator<Item = &'static str> {
        let flags = [("negated", self.negated), ("uncertain", self.uncertain)];
        flags.into_iter().filter(|&(_, flag)| flag == Some(true)).map(|(name, _)| name)
    }
}

impl<'a> DocumentRow<'a> {
    /// Returns the document's text, which is empty unless [`visit`] was called `with_text`.
    pub fn text(&self) -> &'a str {
        self.batch.column_by_name("text").map_or("", |texts| texts.as_string::<i32>().value(self.row))
    }

    pub fn year(&self) -> Option<i32> {
        let years = self.batch["year"].as_primitive::<Int32Type>();
        years.is_valid(self.row).then(|| years.value(self.row))
    }

    /// The document without its citation. It panics unless [`visit`] was called `with_text`.
    pub fn document(&self) -> Document {
        let (KeyRef { id, version, source }, mut counter) = (self.key, CharCounter::new(self.text()));
        let section = |(label, start, end): (String, usize, usize)| Section {
            label,
            span: counter.locate(CharSpan { start: start as u32, end: end as u32 }),
        };
        let sections = self.sections().into_iter().map(section).collect();
        Document {
            id: id.into(),
            version,
            source: Some(source.into()),
            text: self.text().into(),
            sections,
            ..Document::default()
        }
    }

    /// Returns each section's label, start and end. It panics unless [`visit`] was called `with_text`.
    pub fn sections(&self) -> Vec<(String, usize, usize)> {
        let list = self.batch["sections"].as_list::<i32>().value(self.row);
        let (items, labels) = (list.as_struct(), list.as_struct().column(0).as_string::<i32>());
        let offset = |column: usize, at| items.column(column).as_primitive::<Int32Type>().value(at) as usize;
        (0..items.len()).map(|at| (labels.value(at).to_owned(), offset(1, at), offset(2, at))).collect()
    }
}

/// A row of `documents/`, with all that annotation reads of it.
pub(super) fn document(batch: &RecordBatch, row: usize) -> Document {
    let headings = batch["mesh_ids"].as_list::<i32>();
    let ids = |list: arrow_array::ArrayRef| list.as_string::<i32>().iter().flatten().map(str::to_owned).collect();
    let mesh_ids = headings.is_valid(row).then(|| ids(headings.value(row)));
    Document {
        citation: Some(Citation { mesh_ids, ..Citation::default() }),
        ..DocumentRow { key: keys::at(batch, row), batch, row }.document()
    }
}

/// Each document's mentions, as they would be read back from a shard.
pub(crate) fn of_documents(
    documents: &[Document],
    found: &[Vec<LinkedSpan>],
    dictionary: &Dictionary,
) -> Vec<Vec<Mention>> {
    let values = MENTIONS.values(versions::FORMAT, &AnnotatedDocuments::new(documents, found, dictionary, ""));
    let batch = RecordBatch::try_new(MENTIONS.schema(versions::FORMAT), values).expect("the columns fit their schema");
    let mut all = mentions(&batch);
    found.iter().map(|found| all.by_ref().take(found.len()).collect()).collect()
}

fn mentions(batch: &RecordBatch) -> impl Iterator<Item = Mention> {
    let [starts, ends] = ["start_char", "end_char"].map(|column| batch[column].as_primitive::<Int32Type>());
    let [scores, link_scores] = ["score", "link_score"].map(|column| batch[column].as_primitive::<Float32Type>());
    let texts = ["mention", "entity_type", "concept_id", "concept_name", "evidence"].map(|column| text(batch, column));
    let lists = batch.column_by_name("concept_ids").map(|lists| lists.as_list::<i32>());
    let kinds = batch.column_by_name("link_kind").map(|kinds| kinds.as_string::<i32>());
    let confidences = batch.column_by_name("link_confidence").map(|all| all.as_primitive::<Float32Type>());
    let flags = ["negated", "uncertain"].map(|column| batch.column_by_name(column).map(AsArray::as_boolean));
    let sentences = ["sentence_start", "sentence_end"]
        .map(|column| batch.column_by_name(column).map(AsArray::as_primitive::<Int32Type>));
    (0..batch.num_rows()).map(move |row| {
        let [negated, uncertain] = flags.map(|all| all.filter(|all| all.is_valid(row)).map(|all| all.value(row)));
        let [sentence_start, sentence_end] =
            sentences.map(|all| all.filter(|all| all.is_valid(row)).map(|all| all.value(row) as usize));
        let cell = |column: &StringArray| column.is_valid(row).then(|| column.value(row).to_owned());
        let [mention, entity_type, concept_id, concept_name, evidence] = texts.map(cell);
        // A shard of format 1 has at most one concept for a mention.
        let concept_ids = match lists.filter(|lists| lists.is_valid(row)) {
            Some(lists) => lists.value(row).as_string::<i32>().iter().flatten().map(str::to_owned).collect(),
            None => Vec::from_iter(concept_id.clone()),
        };
        Mention {
            concept_ids,
            negated,
            uncertain,
            sentence_start,
            sentence_end,
            link_kind: kinds.and_then(cell),
            link_confidence: confidences.filter(|all| all.is_valid(row)).map(|all| all.value(row)),
            start_char: starts.value(row) as usize,
            end_char: ends.value(row) as usize,
            mention: mention.unwrap_or_default(),
            entity_type: entity_type.unwrap_or_default(),
            score: scores.value(row),
            concept_id,
            concept_name,
            link_score: link_scores.is_valid(row).then(|| link_scores.value(row)),
            evidence: evidence.unwrap_or_default(),
        }
    })
}

/// Calls `visit` with each document of a shard and its mentions, until that returns false. It relies on both tables
/// being in the same order. Without `with_text` it is several times faster.
pub(crate) fn visit(
    output: &Output,
    shard: &str,
    with_text: bool,
    mut visit: impl FnMut(&DocumentRow, &[Mention]) -> Result<bool>,
) -> Result<()> {
    let columns = ["doc_id", "version", "source", "year", "text", "sections"];
    let documents =
        table::read_columns(&output.shard(ShardTable::Documents, shard), &columns[..if with_text { 6 } else { 4 }])?;
    let path = output.shard(ShardTable::Mentions, shard);
    let mut batches = table::read(&path, &ShardTable::Mentions.schema(1))?;
    let mut next_batch = || {
        let with_rows = |batch: RecordBatch| (mentions(&batch).collect::<Vec<_>>().into_iter(), batch);
        batches.next().transpose().map(|batch| batch.map(with_rows))
    };
    let (mut waiting, mut found) = (next_batch()?, Vec::new());
    for batch in documents {
        let batch = &batch?;
        stop::check()?;
        for row in 0..batch.num_rows() {
            let key = keys::at(batch, row);
            found.clear();
            while let Some((rest, mentions)) = &mut waiting
                && keys::at(mentions, mentions.num_rows() - rest.len()) == key
            {
                found.extend(rest.next());
                if rest.len() == 0 {
                    waiting = next_batch()?;
                }
            }
            if !visit(&DocumentRow { key, batch, row }, &found)? {
                return Ok(());
            }
        }
    }
    waiting.map_or(Ok(()), |(rest, batch)| {
        let id = keys::at(&batch, batch.num_rows() - rest.len()).id;
        Err(Error::file(&path, format_args!("document {id} has mentions, but is not among the documents")))
    })
}
