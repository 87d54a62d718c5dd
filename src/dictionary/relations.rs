//! `hierarchy.parquet` and `xrefs.parquet`: each concept's parents, and its ids in other vocabularies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_schema::DataType::Utf8;
use arrow_schema::SchemaRef;

use super::Dictionary;
use super::graph::{Graph, GraphBuilder};
use crate::error::Result;
use crate::store::table::{self, TableWriter, text};
use crate::store::{Fingerprint, atomic};

const ROWS_PER_BATCH: usize = 50_000;
/// The key in each table's footer that says which dictionaries it was read from.
const DICTIONARY: &str = "dictionary";

/// One of the two tables. An output folder has both, and so has its model, unless they are of format 1.
#[derive(Clone, Copy)]
pub(crate) enum Relation {
    Parent,
    Xref,
}

impl Relation {
    pub const ALL: [Self; 2] = [Self::Parent, Self::Xref];

    pub fn table(self) -> &'static str {
        ["hierarchy", "xrefs"][self as usize]
    }

    pub fn path(self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.parquet", self.table()))
    }

    fn columns(self) -> [&'static str; 3] {
        ["entity_type", "concept_id", ["parent_id", "xref"][self as usize]]
    }

    pub fn schema(self) -> SchemaRef {
        table::schema(self.columns().map(|name| (name, Utf8)))
    }

    /// That of the dictionaries which the folder's table was read from.
    pub fn fingerprint(self, folder: &Path) -> Option<Fingerprint> {
        table::fingerprint(&self.path(folder), DICTIONARY)
    }

    /// Calls `visit` with each row of the folder's table, if it has one.
    fn visit(self, folder: &Path, mut visit: impl FnMut([&str; 3])) -> Result<()> {
        if self.fingerprint(folder).is_some() {
            for batch in table::read(&self.path(folder), &self.schema())? {
                let batch = batch?;
                let columns = self.columns().map(|name| text(&batch, name));
                (0..batch.num_rows()).for_each(|row| visit(columns.map(|column| column.value(row))));
            }
        }
        Ok(())
    }
}

/// The relations of each entity type, as they are being read.
#[derive(Default)]
pub(crate) struct Relations(BTreeMap<String, OfType>);

#[derive(Default)]
pub(super) struct OfType {
    parents: GraphBuilder,
    xrefs: Vec<[Box<str>; 2]>,
}

impl OfType {
    pub fn add(&mut self, relation: Relation, id: &str, other: &str) {
        match relation {
            Relation::Parent => self.parents.add(id, other),
            Relation::Xref => self.xrefs.extend((id != other).then(|| [id.into(), other.into()])),
        }
    }
}

impl Relations {
    pub(super) fn of_type(&mut self, entity_type: &str) -> &mut OfType {
        self.0.entry(entity_type.to_owned()).or_default()
    }

    /// Adds the relations in a model's folder, for the types that have not been read.
    pub fn add_other_types(&mut self, folder: &Path) -> Result<()> {
        let own: Vec<_> = self.0.keys().cloned().collect();
        Relation::ALL.into_iter().try_for_each(|relation| {
            relation.visit(folder, |[entity_type, id, other]| {
                if !own.iter().any(|name| name == entity_type) {
                    self.of_type(entity_type).add(relation, id, other);
                }
            })
        })
    }

    /// Writes what concerns the dictionary's concepts.
    pub fn save(self, folder: &Path, dictionary: &Dictionary, fingerprint: &Fingerprint) -> Result<()> {
        let is_concept =
            |name: &str, id: &str| dictionary.entity_type(name).is_some_and(|of| dictionary.find(of, id).is_some());
        self.save_some(folder, is_concept, fingerprint)
    }

    /// Writes the relations of a model's folder, which already concern only its concepts.
    pub fn save_from_model(model: &Path, folder: &Path, fingerprint: &Fingerprint) -> Result<()> {
        let mut relations = Self::default();
        relations.add_other_types(model)?;
        relations.save_some(folder, |_, _| true, fingerprint)
    }

    /// `is_concept` is given an entity type's name and an id.
    fn save_some(
        self,
        folder: &Path,
        is_concept: impl Fn(&str, &str) -> bool,
        fingerprint: &Fingerprint,
    ) -> Result<()> {
        let create = |of: Relation| TableWriter::create(&of.path(folder), of.schema(), &[(DICTIONARY, fingerprint)]);
        let (mut hierarchy, mut xrefs) = (create(Relation::Parent)?, create(Relation::Xref)?);
        for (name, mut read) in self.0 {
            let is_concept = |id: &str| is_concept(&name, id);
            write(&mut hierarchy, &name, read.parents.finish().edges_among(is_concept))?;
            read.xrefs.sort_unstable();
            read.xrefs.dedup();
            write(
                &mut xrefs,
                &name,
                read.xrefs.iter().filter(|[id, _]| is_concept(id)).map(|[id, xref]| [&**id, xref]),
            )?;
        }
        hierarchy.commit().and_then(|()| xrefs.commit())
    }

    /// Copies the tables that one folder has into another.
    pub fn copy(from: &Path, to: &Path) -> Result<()> {
        let mut present = Relation::ALL.into_iter().filter(|relation| relation.fingerprint(from).is_some());
        present.try_for_each(|relation| atomic::copy(&relation.path(from), &relation.path(to)))
    }

    /// The hierarchy in a folder, for each type that has one.
    pub fn hierarchies(folder: &Path) -> Result<BTreeMap<String, Graph>> {
        let mut all = Self::default();
        Relation::Parent.visit(folder, |[entity_type, id, parent]| all.of_type(entity_type).parents.add(id, parent))?;
        Ok(all.0.into_iter().map(|(name, read)| (name, read.parents.finish())).collect())
    }
}

fn write<'a>(writer: &mut TableWriter, entity_type: &str, rows: impl Iterator<Item = [&'a str; 2]>) -> Result<()> {
    let mut rows = rows.peekable();
    while rows.peek().is_some() {
        let rows: Vec<_> = rows.by_ref().take(ROWS_PER_BATCH).map(|[id, other]| [entity_type, id, other]).collect();
        let column = |at: usize| Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row[at]))) as ArrayRef;
        writer.write((0..3).map(column).collect())?;
    }
    Ok(())
}
