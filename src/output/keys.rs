//! The id, version and source that every table of a shard starts with.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, BooleanArray, Int32Array, RecordBatch, StringArray};
use foldhash::{HashMap, HashSet};

use super::schema;
use crate::error::{Error, Result};
use crate::store::table;

#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) struct KeyRef<'a> {
    pub id: &'a str,
    pub version: i32,
    pub source: &'a str,
}

/// One record of an input, without its content.
#[derive(Clone)]
pub(crate) struct RecordKey {
    pub id: String,
    pub version: i32,
    pub source: Arc<str>,
    pub deleted: bool,
}

impl RecordKey {
    pub fn get(&self) -> KeyRef<'_> {
        KeyRef { id: &self.id, version: self.version, source: &self.source }
    }
}

/// A set of keys, nested by source and then by version.
#[derive(Clone, Default)]
pub(crate) struct KeySet(HashMap<String, HashMap<i32, HashSet<String>>>);

impl KeySet {
    /// Adds a key, and returns whether it was new.
    pub fn insert(&mut self, KeyRef { id, version, source }: KeyRef) -> bool {
        if !self.0.contains_key(source) {
            self.0.insert(source.to_owned(), HashMap::default());
        }
        self.0.get_mut(source).is_some_and(|versions| versions.entry(version).or_default().insert(id.to_owned()))
    }

    pub fn contains(&self, KeyRef { id, version, source }: KeyRef) -> bool {
        self.0.get(source).and_then(|versions| versions.get(&version)).is_some_and(|ids| ids.contains(id))
    }

    /// Removes a key, and returns whether it was there.
    pub fn remove(&mut self, KeyRef { id, version, source }: KeyRef) -> bool {
        self.0.get_mut(source).and_then(|versions| versions.get_mut(&version)).is_some_and(|ids| ids.remove(id))
    }

    /// The keys of a table's rows.
    pub fn read(path: &Path) -> Result<Self> {
        let mut set = Self::default();
        visit(path, |key, _| _ = set.insert(key)).map(|()| set)
    }
}

impl<'a> FromIterator<&'a RecordKey> for KeySet {
    fn from_iter<I: IntoIterator<Item = &'a RecordKey>>(keys: I) -> Self {
        let mut set = Self::default();
        keys.into_iter().for_each(|key| _ = set.insert(key.get()));
        set
    }
}

/// Builds the columns `doc_id`, `version` and `source`.
pub(crate) fn key_columns<'a>(keys: impl Iterator<Item = KeyRef<'a>>) -> Vec<ArrayRef> {
    let keys: Vec<_> = keys.collect();
    vec![
        Arc::new(StringArray::from_iter_values(keys.iter().map(|key| key.id))),
        Arc::new(Int32Array::from_iter_values(keys.iter().map(|key| key.version))),
        Arc::new(StringArray::from_iter_values(keys.iter().map(|key| key.source))),
    ]
}

/// The columns of `keys/`.
pub(crate) fn columns(keys: &[RecordKey]) -> Vec<ArrayRef> {
    let mut columns = key_columns(keys.iter().map(RecordKey::get));
    columns.push(Arc::new(keys.iter().map(|key| Some(key.deleted)).collect::<BooleanArray>()));
    columns
}

pub(crate) fn at(batch: &RecordBatch, row: usize) -> KeyRef<'_> {
    let text = |column: usize| batch.column(column).as_string::<i32>().value(row);
    KeyRef { id: text(0), version: batch.column(1).as_primitive::<Int32Type>().value(row), source: text(2) }
}

/// Streams a table's key columns, followed by `deleted` if it has that.
pub(super) fn batches(path: &Path) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
    let checked = |batch: RecordBatch| match batch.schema().fields().starts_with(schema::superseded().fields()) {
        true => Ok(batch),
        false => Err(Error::file(path, "its columns are not the ones that syngen-pipeline writes")),
    };
    Ok(table::read_columns(path, &["doc_id", "version", "source", "deleted"])?
        .map(move |batch| batch.and_then(checked)))
}

/// Visits each row of a table with its key, and whether it is a deletion.
pub(crate) fn visit(path: &Path, mut visit: impl FnMut(KeyRef, bool)) -> Result<()> {
    try_visit(path, |key, is_deletion| {
        visit(key, is_deletion);
        Ok(())
    })
}

pub(super) fn try_visit(path: &Path, mut visit: impl FnMut(KeyRef, bool) -> Result<()>) -> Result<()> {
    for batch in batches(path)? {
        let batch = batch?;
        let ([ids, sources], versions) =
            ([0, 2].map(|at| batch.column(at).as_string::<i32>()), batch.column(1).as_primitive::<Int32Type>());
        let deleted = batch.column_by_name("deleted").and_then(|deleted| deleted.as_boolean_opt());
        for row in 0..batch.num_rows() {
            let key = KeyRef { id: ids.value(row), version: versions.value(row), source: sources.value(row) };
            visit(key, deleted.is_some_and(|deleted| deleted.value(row)))?;
        }
    }
    Ok(())
}

pub(crate) fn read(path: &Path) -> Result<Vec<RecordKey>> {
    let mut keys = Vec::<RecordKey>::new();
    visit(path, |KeyRef { id, version, source }, deleted| {
        let source = keys
            .last()
            .filter(|last| *last.source == *source)
            .map_or_else(|| source.into(), |last| last.source.clone());
        keys.push(RecordKey { id: id.to_owned(), version, source, deleted });
    })?;
    Ok(keys)
}
