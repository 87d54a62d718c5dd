//! The id and version that every table of a shard starts with.

use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, BooleanArray, Int32Array, RecordBatch, StringArray};
use foldhash::{HashMap, HashSet};

use super::table;
use crate::error::{Error, Result};

/// One record of an input, without its content.
#[derive(Clone)]
pub(crate) struct Key {
    pub id: String,
    pub version: i32,
    pub deleted: bool,
}

/// The ids of each version.
#[derive(Clone, Default)]
pub(crate) struct KeySet(HashMap<i32, HashSet<String>>);

impl KeySet {
    pub fn insert(&mut self, id: &str, version: i32) {
        self.0.entry(version).or_default().insert(id.to_owned());
    }

    pub fn contains(&self, id: &str, version: i32) -> bool {
        self.0.get(&version).is_some_and(|ids| ids.contains(id))
    }

    /// Whether it was there.
    pub fn remove(&mut self, id: &str, version: i32) -> bool {
        self.0.get_mut(&version).is_some_and(|ids| ids.remove(id))
    }
}

impl<'a> FromIterator<&'a Key> for KeySet {
    fn from_iter<I: IntoIterator<Item = &'a Key>>(keys: I) -> Self {
        let mut set = Self::default();
        keys.into_iter().for_each(|key| set.insert(&key.id, key.version));
        set
    }
}

/// `doc_id`, `version` and `source`.
pub(crate) fn key_columns<'a>(keys: impl Iterator<Item = (&'a str, i32)> + Clone, source: &str) -> Vec<ArrayRef> {
    let versions: Int32Array = keys.clone().map(|(_, version)| version).collect();
    let sources = StringArray::new_repeated(source, versions.len());
    vec![Arc::new(keys.map(|(id, _)| Some(id)).collect::<StringArray>()), Arc::new(versions), Arc::new(sources)]
}

/// The columns of `keys/`.
pub(crate) fn columns(keys: &[Key], source: &str) -> Vec<ArrayRef> {
    let mut columns = key_columns(keys.iter().map(|key| (key.id.as_str(), key.version)), source);
    columns.push(Arc::new(keys.iter().map(|key| Some(key.deleted)).collect::<BooleanArray>()));
    columns
}

pub(crate) fn at(batch: &RecordBatch, row: usize) -> (&str, i32) {
    (batch.column(0).as_string::<i32>().value(row), batch.column(1).as_primitive::<Int32Type>().value(row))
}

/// Visits each row of a table with its id, its version, and whether it is a deletion.
pub(crate) fn visit(path: &Path, mut visit: impl FnMut(&str, i32, bool)) -> Result<()> {
    for batch in table::read_columns(path, &["doc_id", "version", "deleted"])? {
        let batch = batch?;
        let ids = batch.column_by_name("doc_id").and_then(|ids| ids.as_string_opt::<i32>());
        let versions = batch.column_by_name("version").and_then(|versions| versions.as_primitive_opt::<Int32Type>());
        let (ids, versions) = ids.zip(versions).ok_or_else(|| Error::file(path, "it has no ids and versions"))?;
        let deleted = batch.column_by_name("deleted").and_then(|deleted| deleted.as_boolean_opt());
        for row in 0..batch.num_rows() {
            visit(ids.value(row), versions.value(row), deleted.is_some_and(|deleted| deleted.value(row)));
        }
    }
    Ok(())
}

pub(crate) fn read(path: &Path) -> Result<Vec<Key>> {
    let mut keys = Vec::new();
    visit(path, |id, version, deleted| keys.push(Key { id: id.to_owned(), version, deleted })).map(|()| keys)
}
