//! The Arrow schemas of the output tables. `schemas/` holds those of the present format as JSON.

use arrow_schema::DataType::{Boolean, Int32, Utf8};
use arrow_schema::SchemaRef;

use super::ShardTable;
use super::columns::{DOCUMENTS, MENTIONS};
use crate::store::table;

impl ShardTable {
    pub fn schema(self, format: u32) -> SchemaRef {
        match self {
            Self::Documents => DOCUMENTS.schema(format),
            Self::Mentions => MENTIONS.schema(format),
            Self::Keys => keys(),
        }
    }
}

pub(crate) fn keys() -> SchemaRef {
    table::schema([("doc_id", Utf8), ("version", Int32), ("source", Utf8), ("deleted", Boolean)])
}

pub(crate) fn changes() -> SchemaRef {
    table::schema([("doc_id", Utf8), ("version", Int32), ("source", Utf8), ("change", Utf8), ("run", Utf8)])
}

pub(crate) fn superseded() -> SchemaRef {
    table::schema([("doc_id", Utf8), ("version", Int32), ("source", Utf8)])
}
