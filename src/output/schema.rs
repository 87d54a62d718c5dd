//! The Arrow schemas of the output tables. `schemas/` holds those of the present format as JSON.

use std::sync::Arc;

use arrow_schema::DataType::{Boolean, Int32, Utf8};
use arrow_schema::{Field, Schema, SchemaRef};

use super::columns::{DOCUMENTS, MENTIONS};
use super::{Manifest, ShardTable};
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

impl Manifest {
    /// That of one of this shard's tables.
    pub(super) fn schema(&self, table: ShardTable) -> SchemaRef {
        let kept = self.kept_columns.iter().filter(|_| matches!(table, ShardTable::Documents));
        let kept: Vec<_> = kept.map(|name| Arc::new(Field::new(name, Utf8, true))).collect();
        Arc::new(Schema::new([&table.schema(self.format_version).fields()[..], &kept].concat()))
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
