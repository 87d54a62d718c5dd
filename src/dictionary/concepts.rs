//! The dictionaries in memory, and as `concepts.parquet`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{BooleanArray, StringArray};
use foldhash::HashSet;

use crate::error::Result;
use crate::store::table::{self, TableWriter};
use crate::store::{Fingerprint, schema};

/// A position in [`Dictionary::concepts`].
pub(crate) type ConceptId = u32;

/// An id without its prefix. Gold corpora write `D001249` where dictionaries write `MESH:D001249`.
pub(crate) fn bare_id(id: &str) -> &str {
    id.trim().rsplit(':').next().unwrap_or(id)
}

pub(crate) struct Dictionary {
    /// Sorted. Elsewhere a type is its position here.
    pub entity_types: Vec<String>,
    /// Sorted by type and id, so that nothing depends on the order of a file's rows.
    pub concepts: Vec<Concept>,
}

pub(crate) struct Concept {
    pub entity_type: usize,
    pub id: String,
    /// Distinct, and never empty. The preferred name is first, and the others are sorted.
    pub names: Vec<Name>,
}

impl Concept {
    /// Whether it has a name long enough to be what `short` stands for.
    pub fn spells_out(&self, short: &str) -> bool {
        self.names.iter().any(|name| name.text.len() > 2 * short.len())
    }
}

pub(crate) struct Name {
    pub text: String,
    preferred: bool,
    source: Arc<str>,
}

#[derive(Default)]
pub(super) struct Builder {
    types: BTreeMap<String, BTreeMap<String, Vec<Name>>>,
    sources: HashSet<Arc<str>>,
}

impl Builder {
    pub fn add(&mut self, entity_type: &str, id: &str, text: String, preferred: bool, source: &str) {
        let source = self.sources.get(source).cloned().unwrap_or_else(|| source.into());
        self.sources.insert(source.clone());
        let names = self.types.entry(entity_type.to_owned()).or_default().entry(id.to_owned()).or_default();
        names.push(Name { text, preferred, source });
    }

    pub fn finish(self) -> Dictionary {
        let mut dictionary = Dictionary { entity_types: Vec::new(), concepts: Vec::new() };
        for (entity_type, (type_name, concepts)) in self.types.into_iter().enumerate() {
            dictionary.entity_types.push(type_name);
            for (id, mut names) in concepts {
                let mut preferred = names.remove(names.iter().position(|name| name.preferred).unwrap_or(0));
                preferred.preferred = true;
                names.retain(|name| name.text != preferred.text);
                names.sort_by(|a, b| (&a.text, &a.source).cmp(&(&b.text, &b.source)));
                names.dedup_by(|a, b| a.text == b.text);
                names.iter_mut().for_each(|name| name.preferred = false);
                names.insert(0, preferred);
                names.shrink_to_fit();
                dictionary.concepts.push(Concept { entity_type, id, names });
            }
        }
        dictionary
    }
}

impl Dictionary {
    pub fn concept(&self, id: ConceptId) -> &Concept {
        &self.concepts[id as usize]
    }

    pub fn find(&self, entity_type: usize, id: &str) -> Option<ConceptId> {
        let position = self
            .concepts
            .binary_search_by(|concept| (concept.entity_type, concept.id.as_str()).cmp(&(entity_type, id)));
        position.ok().map(|position| position as ConceptId)
    }

    /// Adds rows of a type, an id and a name. Concepts' positions change.
    pub fn with_names(self, rows: &[(usize, String, String)], source: &str) -> Self {
        let mut builder = Builder::default();
        for Concept { entity_type, id, names } in self.concepts {
            builder.types.entry(self.entity_types[entity_type].clone()).or_default().insert(id, names);
        }
        for (entity_type, id, name) in rows {
            builder.add(&self.entity_types[*entity_type], id, name.clone(), false, source);
        }
        builder.finish()
    }

    pub fn name_count(&self) -> usize {
        self.concepts.iter().map(|concept| concept.names.len()).sum()
    }

    pub fn save(&self, path: &Path, fingerprint: &Fingerprint) -> Result<()> {
        let mut writer = TableWriter::create(path, schema::concepts(), &[("dictionary", fingerprint)])?;
        for concepts in self.concepts.chunks(10_000) {
            let rows: Vec<_> = concepts.iter().flat_map(|c| c.names.iter().map(move |name| (c, name))).collect();
            writer.write(vec![
                Arc::new(StringArray::from_iter_values(rows.iter().map(|(c, _)| &self.entity_types[c.entity_type]))),
                Arc::new(StringArray::from_iter_values(rows.iter().map(|(concept, _)| &concept.id))),
                Arc::new(StringArray::from_iter_values(rows.iter().map(|(_, name)| &name.text))),
                Arc::new(rows.iter().map(|(_, name)| Some(name.preferred)).collect::<BooleanArray>()),
                Arc::new(StringArray::from_iter_values(rows.iter().map(|(_, name)| &*name.source))),
            ])?;
        }
        writer.commit()
    }

    pub fn load(path: &Path) -> Result<Self> {
        let mut builder = Builder::default();
        for batch in table::read(path, &schema::concepts())? {
            let batch = batch?;
            let [types, ids, names, sources] = [0, 1, 2, 4].map(|column| batch.column(column).as_string::<i32>());
            let preferred = batch.column(3).as_boolean();
            for row in 0..batch.num_rows() {
                let name = names.value(row).to_owned();
                builder.add(types.value(row), ids.value(row), name, preferred.value(row), sources.value(row));
            }
        }
        Ok(builder.finish())
    }

    /// A dictionary of (type, id, name) rows.
    #[cfg(test)]
    pub fn of(rows: &[(&str, &str, &str)]) -> Self {
        let mut builder = Builder::default();
        for &(entity_type, id, name) in rows {
            builder.add(entity_type, id, name.to_owned(), false, "test");
        }
        builder.finish()
    }
}
