//! Annotates the rows of an Arrow table, which become documents as those of a corpus file do.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::types::Float64Type;
use arrow_array::{Array, RecordBatch, downcast_dictionary_array, downcast_integer_array};
use arrow_schema::DataType;
use pyo3::prelude::*;

use super::arrow::ArrowTable;
use super::job::Job;
use crate::annotate::Annotator;
use crate::corpus::{Columns, Document};
use crate::error::{Error, Result};
use crate::formats::Input;
use crate::formats::tabular::column;
use crate::output::columns::{AnnotatedDocuments, MENTIONS};
use crate::versions::FORMAT;

/// A small table is cut finer than a batch, so that each thread gets about so many tasks.
const TASKS_PER_THREAD: usize = 8;
/// What a row counts for in a task beside its text.
const ROW_BYTES: usize = 64;

/// Finds the columns of text, and that of the ids if there is one, among a table's titles.
#[pyfunction]
pub(super) fn columns_to_read(titles: Vec<String>, text: Vec<String>, id: Option<String>) -> PyResult<TableColumns> {
    let find = |title: &String| {
        let missing = || Error::Usage(format!("no column is called `{title}`. The table has: {}", titles.join(", ")));
        titles.iter().position(|known| known == title).ok_or_else(missing)
    };
    if text.is_empty() {
        return Err(Error::Usage("`text` must name a column".into()).into());
    }
    let id = id.as_ref().map(find).transpose()?.or_else(|| column(&titles, &Columns::IDS));
    Ok((text.iter().map(find).collect::<Result<_>>()?, id))
}

/// The positions of the columns of text, and of the ids.
pub(super) type TableColumns = (Vec<usize>, Option<usize>);

struct Task<'a> {
    batch: &'a RecordBatch,
    rows: Range<usize>,
    /// The table's rows before this batch.
    offset: usize,
}

pub(super) fn annotate(
    annotator: &Annotator,
    table: &ArrowTable,
    columns: &TableColumns,
    job: &Job,
) -> Result<ArrowTable> {
    let threads = annotator.model.trained.devices().worker_threads();
    let work = |task: &Task| {
        let documents = task.rows.clone().map(|row| document(task, row, columns)).collect::<Result<Vec<_>>>()?;
        Ok(mentions(annotator, &documents))
    };
    let batches = job.map(threads, &tasks(table, &columns.0, annotator.batch_bytes(), threads), work)?;
    Ok(table_of(batches))
}

pub(super) fn table_of(mut batches: Vec<RecordBatch>) -> ArrowTable {
    batches.retain(|batch| batch.num_rows() > 0);
    ArrowTable { schema: MENTIONS.schema(FORMAT), batches }
}

/// The rows that `mentions` would have for these documents.
pub(super) fn mentions(annotator: &Annotator, documents: &[Document]) -> RecordBatch {
    let found = annotator.annotate(documents);
    let annotated = AnnotatedDocuments::new(documents, &found, &annotator.model.lexicon.dictionary, "");
    RecordBatch::try_new(MENTIONS.schema(FORMAT), MENTIONS.values(FORMAT, &annotated))
        .expect("the columns fit their schema")
}

fn tasks<'a>(table: &'a ArrowTable, texts: &[usize], most_bytes: usize, threads: usize) -> Vec<Task<'a>> {
    let bytes = |batch: &RecordBatch, row| {
        let length = |&at: &usize| {
            cell(batch.column(at), row).and_then(|(cells, row)| string(cells, row)).map_or(0, <[u8]>::len)
        };
        ROW_BYTES + texts.iter().map(length).sum::<usize>()
    };
    let total: usize = table.batches.iter().flat_map(|batch| (0..batch.num_rows()).map(|row| bytes(batch, row))).sum();
    let (task_bytes, mut tasks, mut offset) = (most_bytes.min(total / (threads * TASKS_PER_THREAD)), Vec::new(), 0);
    for batch in &table.batches {
        let (mut start, mut filled) = (0, 0);
        for end in 1..=batch.num_rows() {
            filled += bytes(batch, end - 1);
            if filled >= task_bytes || end == batch.num_rows() {
                tasks.push(Task { batch, rows: start..end, offset });
                (start, filled) = (end, 0);
            }
        }
        offset += batch.num_rows();
    }
    tasks
}

/// Unlike a file's cells, the texts are not trimmed, so that offsets index the caller's strings.
fn document(&Task { batch, offset, .. }: &Task, row: usize, (texts, id): &TableColumns) -> Result<Document> {
    let (number, title) = (offset + row + 1, |at: usize| batch.schema_ref().field(at).name());
    let place = |at, cause: &dyn std::fmt::Display| format!("row {number}, column `{}`: {cause}", title(at));
    let wrong_type = |at: usize, wanted| {
        Error::Usage(place(at, &format_args!("it must be {wanted}, and not {}", batch.column(at).data_type())))
    };
    let id_cell = |at| match cell(batch.column(at), row) {
        Some((cells, row)) => id_text(cells, row).ok_or_else(|| wrong_type(at, "a text or a number")),
        None => Ok(String::new()),
    };
    let id = Document::id_of_row(id.map(id_cell).transpose()?.as_deref().map(str::trim), number as u64);
    let mut document = Document::new(id, 1, "");
    for &at in texts {
        let Some((cells, row)) = cell(batch.column(at), row) else { continue };
        let text = string(cells, row).ok_or_else(|| wrong_type(at, "a text"))?;
        if document.text.len() + text.len() > Input::RECORD_LIMIT {
            return Err(Error::Failed(place(at, &Input::too_long())));
        }
        // Arrow's strings should be UTF-8, but Spark's need not be.
        let text = str::from_utf8(text).map_err(|error| Error::Failed(place(at, &error)))?;
        document.append(&title(at).to_lowercase(), text);
    }
    Ok(document)
}

/// Where a row's value is, past the dictionary of a categorical column. `None` for a null.
fn cell(column: &dyn Array, row: usize) -> Option<(&dyn Array, usize)> {
    downcast_dictionary_array!(
        column => cell(column.values(), column.key(row)?),
        DataType::Null => None,
        _ => column.is_valid(row).then_some((column, row))
    )
}

fn string(column: &dyn Array, row: usize) -> Option<&[u8]> {
    let text = match column.data_type() {
        DataType::Utf8 => column.as_string::<i32>().value(row),
        DataType::LargeUtf8 => column.as_string::<i64>().value(row),
        DataType::Utf8View => column.as_string_view().value(row),
        _ => return None,
    };
    Some(text.as_bytes())
}

fn id_text(column: &dyn Array, row: usize) -> Option<String> {
    downcast_integer_array!(
        column => Some(column.value(row).to_string()),
        // pandas has whole numbers as floats if the column has an empty cell. They are written without a fraction.
        DataType::Float64 => Some(column.as_primitive::<Float64Type>().value(row).to_string()),
        DataType::Decimal128(..) => Some(column.as_primitive::<Decimal128Type>().value_as_string(row)),
        _ => string(column, row).map(|text| String::from_utf8_lossy(text).into_owned())
    )
}
