//! The columns of `documents/` and `mentions/`: each one's name, type, first format and values.
//!
//! To add a column, add an [`added`] entry at the end of its table. The schemas, the writer and the migration of
//! older shards all follow from these lists.

use std::sync::{Arc, LazyLock};

use arrow_array::{ArrayRef, BooleanArray, Float32Array, Int32Array};
use arrow_schema::DataType::{Boolean, Date32, Float32, Int32, Utf8};
use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};

use super::arrays::{
    author_fields, authors, dates, list_of, lists, numbers, optional_texts, section_fields, sections, texts,
};
use crate::annotate::LinkedSpan;
use crate::assertion::Assertion;
use crate::corpus::{Citation, Document};
use crate::dictionary::{Concept, Dictionary};
use crate::link::Link;
use crate::text::{CharCounter, CharSpan};

pub(crate) static DOCUMENTS: LazyLock<Columns> = LazyLock::new(|| {
    Columns(vec![
        required("doc_id", Utf8, |batch| texts(batch.documents.iter().map(|document| &document.id))),
        required("version", Int32, |batch| numbers(batch.documents.iter().map(|document| document.version))),
        required("source", Utf8, |batch| texts(batch.documents.iter().map(|document| batch.source_of(document)))),
        required("text", Utf8, |batch| texts(batch.documents.iter().map(|document| &document.text))),
        required("sections", list_of(DataType::Struct(section_fields())), |batch| sections(batch.documents)),
        nullable("year", Int32, |batch| Arc::new(Int32Array::from_iter(batch.citations().map(|c| c?.year)))),
        nullable("journal", Utf8, |batch| optional_texts(batch.citations().map(|c| c?.journal.as_ref()))),
        nullable("doi", Utf8, |batch| optional_texts(batch.citations().map(|c| c?.doi.as_ref()))),
        nullable("languages", list_of(Utf8), |batch| lists(batch.citations().map(|c| c?.languages.as_ref()))),
        nullable("publication_types", list_of(Utf8), |batch| {
            lists(batch.citations().map(|c| c?.publication_types.as_ref()))
        }),
        nullable("mesh_ids", list_of(Utf8), |batch| lists(batch.citations().map(|c| c?.mesh_ids.as_ref()))),
        nullable("retracted", Boolean, |batch| {
            Arc::new(BooleanArray::from_iter(batch.citations().map(|c| c?.retracted)))
        }),
        added(2, "published", Date32, |batch| dates(batch.citations().map(|c| c?.published))),
        added(2, "pmcid", Utf8, |batch| optional_texts(batch.citations().map(|c| c?.pmcid.as_ref()))),
        added(2, "authors", list_of(DataType::Struct(author_fields())), |batch| {
            authors(batch.citations().map(|c| c?.authors.as_deref()).collect())
        }),
        added(2, "keywords", list_of(Utf8), |batch| lists(batch.citations().map(|c| c?.keywords.as_ref()))),
        added(2, "major_mesh_ids", list_of(Utf8), |batch| lists(batch.citations().map(|c| c?.major_mesh_ids.as_ref()))),
    ])
});

pub(crate) static MENTIONS: LazyLock<Columns> = LazyLock::new(|| {
    Columns(vec![
        required("doc_id", Utf8, |batch| texts(batch.rows().map(|row| &row.document.id))),
        required("version", Int32, |batch| numbers(batch.rows().map(|row| row.document.version))),
        required("source", Utf8, |batch| texts(batch.rows().map(|row| batch.source_of(row.document)))),
        required("start_char", Int32, |batch| numbers(batch.rows().map(|row| row.chars.start as i32))),
        required("end_char", Int32, |batch| numbers(batch.rows().map(|row| row.chars.end as i32))),
        required("mention", Utf8, |batch| texts(batch.rows().map(|row| row.mention.span.of(&row.document.text)))),
        required("entity_type", Utf8, |batch| {
            texts(batch.rows().map(|row| &batch.dictionary.entity_types[row.mention.entity_type]))
        }),
        required("section", Utf8, |batch| texts(batch.rows().map(|row| row.document.section_of(row.mention.span)))),
        required("sentence", Int32, |batch| numbers(batch.rows().map(|row| row.mention.sentence as i32))),
        required("score", Float32, |batch| {
            Arc::new(Float32Array::from_iter_values(batch.rows().map(|row| row.mention.score)))
        }),
        nullable("concept_id", Utf8, |batch| optional_texts(batch.concepts().map(|concept| concept.map(Concept::id)))),
        nullable("concept_name", Utf8, |batch| {
            optional_texts(batch.concepts().map(|concept| concept.map(Concept::preferred_name)))
        }),
        nullable("link_score", Float32, |batch| {
            Arc::new(Float32Array::from_iter(batch.rows().map(|row| row.mention.link.map(Link::score))))
        }),
        required("evidence", Utf8, |batch| texts(batch.rows().map(|row| row.mention.evidence.name()))),
        added(2, "concept_ids", list_of(Utf8), |batch| {
            let id = |concept| batch.dictionary.concept(concept).id();
            lists(batch.rows().map(|row| Some(row.mention.concepts().map(id))))
        }),
        added(2, "link_kind", Utf8, |batch| {
            optional_texts(batch.rows().map(|row| row.mention.link.map(Link::kind_name)))
        }),
        added(2, "link_confidence", Float32, |batch| {
            Arc::new(Float32Array::from_iter(batch.rows().map(|row| row.mention.link.map(|link| link.confidence))))
        }),
        added(2, "negated", Boolean, |batch| flags(batch, |cues| cues.negation.is_some())),
        added(2, "uncertain", Boolean, |batch| flags(batch, |cues| cues.uncertainty.is_some())),
        added(2, "sentence_start", Int32, |batch| numbers(batch.rows().map(|row| row.sentence.start as i32))),
        added(2, "sentence_end", Int32, |batch| numbers(batch.rows().map(|row| row.sentence.end as i32))),
    ])
});

/// A table's columns in all formats.
pub(crate) struct Columns(Vec<Column>);

struct Column {
    field: Field,
    /// The first format that has it.
    since: u32,
    values: Values,
}

type Values = fn(&AnnotatedDocuments) -> ArrayRef;

fn required(name: &str, data_type: DataType, values: Values) -> Column {
    Column { field: Field::new(name, data_type, false), since: 1, values }
}

fn nullable(name: &str, data_type: DataType, values: Values) -> Column {
    added(1, name, data_type, values)
}

/// A column from format `since` on. It is null in an older shard that was upgraded without its input.
fn added(since: u32, name: &str, data_type: DataType, values: Values) -> Column {
    Column { field: Field::new(name, data_type, true), since, values }
}

impl Columns {
    fn of(&self, format: u32) -> impl Iterator<Item = &Column> {
        self.0.iter().filter(move |column| column.since <= format)
    }

    pub fn schema(&self, format: u32) -> SchemaRef {
        Arc::new(Schema::new(self.of(format).map(|column| column.field.clone()).collect::<Fields>()))
    }

    pub fn values(&self, format: u32, batch: &AnnotatedDocuments) -> Vec<ArrayRef> {
        self.of(format).map(|column| (column.values)(batch)).collect()
    }
}

/// All that the columns are made from.
pub(crate) struct AnnotatedDocuments<'a> {
    documents: &'a [Document],
    rows: Vec<MentionRow<'a>>,
    dictionary: &'a Dictionary,
    /// That of the shard. A document from a group of files has its own.
    source: &'a str,
}

struct MentionRow<'a> {
    document: &'a Document,
    mention: &'a LinkedSpan,
    chars: CharSpan,
    sentence: CharSpan,
}

impl<'a> AnnotatedDocuments<'a> {
    pub fn new(
        documents: &'a [Document],
        mentions: &'a [Vec<LinkedSpan>],
        dictionary: &'a Dictionary,
        source: &'a str,
    ) -> Self {
        let mut rows = Vec::new();
        for (document, mentions) in documents.iter().zip(mentions) {
            let [mut counter, mut sentences] = [(); 2].map(|()| CharCounter::new(&document.text));
            for together in mentions.chunk_by(|a, b| a.sentence_span == b.sentence_span) {
                let sentence = sentences.convert(together[0].sentence_span);
                let row = |mention: &'a LinkedSpan| MentionRow {
                    document,
                    mention,
                    chars: counter.convert(mention.span),
                    sentence,
                };
                rows.extend(together.iter().map(row));
            }
        }
        Self { documents, rows, dictionary, source }
    }

    /// The user's own columns, which follow those of [`DOCUMENTS`].
    pub fn kept_columns(&self, count: usize) -> impl Iterator<Item = ArrayRef> {
        (0..count)
            .map(|column| optional_texts(self.documents.iter().map(|document| document.kept.get(column)?.as_ref())))
    }

    fn rows(&self) -> impl Iterator<Item = &MentionRow<'a>> {
        self.rows.iter()
    }

    fn concepts(&self) -> impl Iterator<Item = Option<Concept<'a>>> {
        self.rows().map(|row| Some(self.dictionary.concept(row.mention.link?.concept)))
    }

    fn citations(&self) -> impl Iterator<Item = Option<&'a Citation>> {
        self.documents.iter().map(|document| document.citation.as_ref())
    }

    fn source_of(&self, document: &'a Document) -> &'a str {
        document.source.as_deref().unwrap_or(self.source)
    }
}

fn flags(batch: &AnnotatedDocuments, is_set: fn(Assertion) -> bool) -> ArrayRef {
    Arc::new(BooleanArray::from_iter(batch.rows().map(|row| row.mention.assertion.map(is_set))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_added_column_is_only_in_the_formats_from_its_own_on() {
        let ids: Values = |batch| texts(batch.documents.iter().map(|document| &document.id));
        let columns = Columns(vec![required("old", Utf8, ids), added(2, "new", Utf8, ids)]);
        let (documents, dictionary) = ([Document::new("1".into(), 1, "gout")], Dictionary::of(&[]));
        let batch = AnnotatedDocuments::new(&documents, &[], &dictionary, "");
        let sizes = |format| (columns.schema(format).fields().len(), columns.values(format, &batch).len());
        assert_eq!([1, 2, 3].map(sizes), [(1, 1), (2, 2), (2, 2)]);
    }

    #[test]
    fn later_columns_come_last_and_belong_to_a_format_that_exists() {
        for Columns(columns) in [&*DOCUMENTS, &*MENTIONS] {
            assert!(columns.is_sorted_by_key(|column| column.since));
            assert!(columns.iter().all(|column| column.since <= crate::versions::FORMAT));
        }
    }
}
