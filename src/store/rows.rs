//! Reads a shard back: each document with its mentions.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;

use super::table::{self, text};
use super::{Output, ShardTable, keys};
use crate::error::{Error, Result};

pub(crate) struct DocumentRow<'a> {
    pub id: &'a str,
    pub version: i32,
    pub text: &'a str,
}

pub(crate) struct MentionRow {
    pub start: i32,
    pub end: i32,
    pub text: String,
}

fn mention(batch: &RecordBatch, row: usize) -> MentionRow {
    let number = |column: &str| batch[column].as_primitive::<Int32Type>().value(row);
    MentionRow {
        start: number("start_char"),
        end: number("end_char"),
        text: text(batch, "mention").value(row).to_owned(),
    }
}

/// Streams both tables, which are in the same order.
pub(crate) fn visit(
    output: &Output,
    shard: &str,
    mut visit: impl FnMut(&DocumentRow, &[MentionRow]) -> Result<()>,
) -> Result<()> {
    let open = |table: ShardTable| table::read(&output.shard(table, shard), &table.schema());
    let mut batches = open(ShardTable::Mentions)?;
    let (mut batch, mut next, mut mentions) = (batches.next().transpose()?, 0, Vec::new());
    for documents in open(ShardTable::Documents)? {
        let documents = documents?;
        for row in 0..documents.num_rows() {
            let (id, version) = keys::at(&documents, row);
            mentions.clear();
            while let Some(rows) = batch.as_ref().filter(|rows| keys::at(rows, next) == (id, version)) {
                mentions.push(mention(rows, next));
                next += 1;
                if next == rows.num_rows() {
                    (batch, next) = (batches.next().transpose()?, 0);
                }
            }
            visit(&DocumentRow { id, version, text: text(&documents, "text").value(row) }, &mentions)?;
        }
    }
    batch.map_or(Ok(()), |batch| {
        let cause = format!("document {} has mentions, but is not among the documents", keys::at(&batch, next).0);
        Err(Error::file(&output.shard(ShardTable::Mentions, shard), cause))
    })
}
