//! The Arrow schemas of the output tables. `schemas/` holds them as JSON.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};

use DataType::{Boolean, Float32, Int32, Utf8};

fn required(name: &str, data_type: DataType) -> Field {
    Field::new(name, data_type, false)
}

fn nullable(name: &str, data_type: DataType) -> Field {
    Field::new(name, data_type, true)
}

fn list(item: DataType) -> DataType {
    DataType::new_list(item, true)
}

fn keyed(fields: impl IntoIterator<Item = Field>) -> SchemaRef {
    let key = [required("doc_id", Utf8), required("version", Int32), required("source", Utf8)];
    Arc::new(Schema::new(key.into_iter().chain(fields).collect::<Fields>()))
}

pub(crate) fn section_fields() -> Fields {
    vec![required("label", Utf8), required("start_char", Int32), required("end_char", Int32)].into()
}

pub(crate) fn documents() -> SchemaRef {
    keyed([
        required("text", Utf8),
        required("sections", list(DataType::Struct(section_fields()))),
        nullable("year", Int32),
        nullable("journal", Utf8),
        nullable("doi", Utf8),
        nullable("languages", list(Utf8)),
        nullable("publication_types", list(Utf8)),
        nullable("mesh_ids", list(Utf8)),
        nullable("retracted", Boolean),
    ])
}

pub(crate) fn mentions() -> SchemaRef {
    keyed([
        required("start_char", Int32),
        required("end_char", Int32),
        required("mention", Utf8),
        required("entity_type", Utf8),
        required("section", Utf8),
        required("sentence", Int32),
        required("score", Float32),
        nullable("concept_id", Utf8),
        nullable("concept_name", Utf8),
        nullable("link_score", Float32),
        required("evidence", Utf8),
    ])
}

pub(crate) fn keys() -> SchemaRef {
    keyed([required("deleted", Boolean)])
}

pub(crate) fn changes() -> SchemaRef {
    keyed([required("change", Utf8), required("run", Utf8)])
}

pub(crate) fn superseded() -> SchemaRef {
    keyed([])
}

pub(crate) fn concepts() -> SchemaRef {
    Arc::new(Schema::new(vec![
        required("entity_type", Utf8),
        required("concept_id", Utf8),
        required("name", Utf8),
        required("preferred", Boolean),
        required("source", Utf8),
    ]))
}

pub(crate) fn negatives() -> SchemaRef {
    Arc::new(Schema::new(vec![
        required("text", Utf8),
        nullable("distance", Float32),
        nullable("nearest_name", Utf8),
        required("kept", Boolean),
    ]))
}

pub(crate) fn sample() -> SchemaRef {
    Arc::new(Schema::new(vec![required("text", Utf8)]))
}
