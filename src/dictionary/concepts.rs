//! The dictionaries as columns: in memory, in a mapped file, and as `concepts.parquet`.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array as _, ArrayRef, BooleanArray, Int32Array, StringArray};
use arrow_schema::DataType::{Boolean, Int32, Utf8};
use arrow_schema::{Field, Schema, SchemaRef};
use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::store::Fingerprint;
use crate::store::arrays::{Array, ArrayFile, ArrayWriter, Strings, StringsBuilder};
use crate::store::table::{self, TableWriter};

/// A concept's position. Concepts are sorted by type and id, so that nothing depends on the order of a file's rows.
pub(crate) type ConceptId = u32;

const CONCEPTS_PER_BATCH: usize = 10_000;

/// The columns of `concepts.parquet`.
pub(crate) fn schema() -> SchemaRef {
    let taxon = Arc::new(Field::new("taxon", Int32, true));
    Arc::new(Schema::new([&schema_of_format_1().fields()[..], &[taxon]].concat()))
}

fn schema_of_format_1() -> SchemaRef {
    table::schema([
        ("entity_type", Utf8),
        ("concept_id", Utf8),
        ("name", Utf8),
        ("preferred", Boolean),
        ("source", Utf8),
    ])
}

/// An id without its prefix. Gold corpora write `D001249` where dictionaries write `MESH:D001249`.
pub(crate) fn bare_id(id: &str) -> &str {
    id.trim().rsplit(':').next().unwrap_or(id)
}

pub(crate) struct Dictionary {
    /// The types' names, sorted. The rest of the program refers to a type by its position in this list.
    pub entity_types: Vec<String>,
    /// The position of each type's first concept, followed by the total number of concepts.
    type_starts: Array<u32>,
    ids: Strings,
    /// The position of each concept's first name, followed by the total number of names.
    name_starts: Array<u32>,
    names: Strings,
    /// For each name, the position in `sources` of the vocabulary that it came from.
    name_sources: Array<u32>,
    sources: Strings,
    /// Each concept's organism in the NCBI Taxonomy, or 0. It is empty if no concept has one.
    taxa: Array<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Concept<'a> {
    dictionary: &'a Dictionary,
    pub position: ConceptId,
}

impl<'a> Concept<'a> {
    pub fn id(self) -> &'a str {
        self.dictionary.ids.text(self.position as usize)
    }

    pub fn entity_type(self) -> usize {
        self.dictionary.type_starts.partition_point(|&start| start <= self.position) - 1
    }

    /// The organism that it belongs to, as a gene does.
    pub fn taxon(self) -> Option<u32> {
        self.dictionary.taxa.get(self.position as usize).copied().filter(|&taxon| taxon != 0)
    }

    pub fn preferred_name(self) -> &'a str {
        self.dictionary.names.text(self.rows().start)
    }

    /// Returns the concept's distinct names, of which there is at least one. The preferred name is first, and the
    /// others are sorted.
    pub fn names(self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        self.rows().map(|row| self.dictionary.names.text(row))
    }

    /// The name at this position of [`Self::names`].
    pub fn name(self, position: usize) -> &'a str {
        self.dictionary.names.text(self.rows().start + position)
    }

    /// Whether the concept has a name that could be the long form of `short`: one more than twice as long.
    pub fn spells_out(self, short: &str) -> bool {
        self.names().any(|name| name.len() > 2 * short.len())
    }

    fn rows(self) -> Range<usize> {
        let starts = &self.dictionary.name_starts[self.position as usize..];
        starts[0] as usize..starts[1] as usize
    }
}

struct Name {
    text: Box<str>,
    preferred: bool,
    source: u32,
}

#[derive(Default)]
pub(super) struct Builder {
    types: BTreeMap<String, BTreeMap<String, Vec<Name>>>,
    sources: Vec<String>,
    source_positions: HashMap<String, u32>,
    /// By type and id.
    taxa: HashMap<String, HashMap<String, u32>>,
}

impl Builder {
    pub fn add(&mut self, entity_type: &str, id: &str, text: &str, preferred: bool, source: &str) {
        let source = self.source_positions.get(source).copied().unwrap_or_else(|| {
            self.source_positions.insert(source.to_owned(), self.sources.len() as u32);
            self.sources.push(source.to_owned());
            self.sources.len() as u32 - 1
        });
        let names = self.types.entry(entity_type.to_owned()).or_default().entry(id.to_owned()).or_default();
        names.push(Name { text: text.into(), preferred, source });
    }

    pub fn set_taxon(&mut self, entity_type: &str, id: &str, taxon: Option<u32>) {
        if let Some(taxon) = taxon {
            self.taxa.entry(entity_type.to_owned()).or_default().insert(id.to_owned(), taxon);
        }
    }

    pub fn finish(self) -> Dictionary {
        let (mut ids, mut texts) = (StringsBuilder::default(), StringsBuilder::default());
        let (mut type_starts, mut name_starts, mut name_sources) = (vec![0], vec![0], Vec::new());
        let entity_types = self.types.keys().cloned().collect();
        let mut taxa = Vec::new();
        for (entity_type, concepts) in self.types {
            for (id, mut names) in concepts {
                if !self.taxa.is_empty() {
                    taxa.push(self.taxa.get(&entity_type).and_then(|taxa| taxa.get(&id)).copied().unwrap_or(0));
                }
                let preferred = names.remove(names.iter().position(|name| name.preferred).unwrap_or(0));
                names.retain(|name| name.text != preferred.text);
                let source = |name: &Name| &self.sources[name.source as usize];
                names.sort_by(|a, b| (&a.text, source(a)).cmp(&(&b.text, source(b))));
                names.dedup_by(|a, b| a.text == b.text);
                for name in [preferred].into_iter().chain(names) {
                    texts.push(&*name.text);
                    name_sources.push(name.source);
                }
                ids.push(id);
                name_starts.push(texts.len() as u32);
            }
            type_starts.push(ids.len() as u32);
        }
        Dictionary {
            entity_types,
            type_starts: type_starts.into(),
            ids: ids.finish(),
            name_starts: name_starts.into(),
            names: texts.finish(),
            name_sources: name_sources.into(),
            sources: self.sources.iter().collect(),
            taxa: taxa.into(),
        }
    }
}

impl Dictionary {
    pub fn concept(&self, position: ConceptId) -> Concept<'_> {
        Concept { dictionary: self, position }
    }

    pub fn concepts(&self) -> impl ExactSizeIterator<Item = Concept<'_>> + Clone {
        (0..self.ids.len() as u32).map(|position| self.concept(position))
    }

    pub fn concepts_of(&self, entity_type: usize) -> impl ExactSizeIterator<Item = Concept<'_>> + Clone {
        (self.type_starts[entity_type]..self.type_starts[entity_type + 1]).map(|position| self.concept(position))
    }

    pub fn find(&self, entity_type: usize, id: &str) -> Option<ConceptId> {
        let (mut low, mut high) = (self.type_starts[entity_type], self.type_starts[entity_type + 1]);
        while low < high {
            let middle = low.midpoint(high);
            match self.concept(middle).id().cmp(id) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// The position of the type with this name.
    pub fn entity_type(&self, name: &str) -> Option<usize> {
        self.entity_types.iter().position(|known| known == name)
    }

    pub fn name_count(&self) -> usize {
        self.names.len()
    }

    /// Returns a copy with some names removed and others added. Concepts' positions may differ in the copy.
    ///
    /// `keep` is called once for each name, in order. Each row of `more` is a type, an id and a name, and is recorded
    /// as coming from `source`.
    pub fn edited(&self, mut keep: impl FnMut() -> bool, more: &[(usize, String, String)], source: &str) -> Self {
        let mut builder = Builder::default();
        for (concept, row) in self.concepts().flat_map(with_rows).filter(|_| keep()) {
            let entity_type = &self.entity_types[concept.entity_type()];
            builder.add(entity_type, concept.id(), self.names.text(row), false, self.source(row));
            builder.set_taxon(entity_type, concept.id(), concept.taxon());
        }
        for (entity_type, id, name) in more {
            builder.add(&self.entity_types[*entity_type], id, name, false, source);
        }
        builder.finish()
    }

    /// Returns a copy that also has the types which only `other` has.
    pub fn with_types_of(&self, other: &Self) -> Self {
        let (mut builder, type_of) =
            (Builder::default(), |concept: Concept| concept.dictionary.entity_types[concept.entity_type()].clone());
        let added = other.concepts().filter(|&concept| self.entity_type(&type_of(concept)).is_none());
        for (concept, row) in self.concepts().chain(added).flat_map(with_rows) {
            let (dictionary, entity_type) = (concept.dictionary, type_of(concept));
            builder.add(&entity_type, concept.id(), dictionary.names.text(row), false, dictionary.source(row));
            builder.set_taxon(&entity_type, concept.id(), concept.taxon());
        }
        builder.finish()
    }

    fn source(&self, row: usize) -> &str {
        self.sources.text(self.name_sources[row] as usize)
    }

    /// A folder of format 1 keeps its columns, and so has no taxa.
    pub fn save(&self, path: &Path, fingerprint: &Fingerprint, format: u32) -> Result<()> {
        let schema = if format == 1 { schema_of_format_1() } else { schema() };
        let mut writer =
            TableWriter::create(path, schema.clone(), &[("dictionary", fingerprint), ("names", &self.checksum())])?;
        let mut concepts = self.concepts();
        while concepts.len() > 0 {
            let rows: Vec<_> = concepts.by_ref().take(CONCEPTS_PER_BATCH).flat_map(with_rows).collect();
            let columns: [ArrayRef; _] = [
                Arc::new(StringArray::from_iter_values(rows.iter().map(|(c, _)| &self.entity_types[c.entity_type()]))),
                Arc::new(StringArray::from_iter_values(rows.iter().map(|(concept, _)| concept.id()))),
                Arc::new(StringArray::from_iter_values(rows.iter().map(|&(_, row)| self.names.text(row)))),
                Arc::new(rows.iter().map(|&(c, row)| Some(row == c.rows().start)).collect::<BooleanArray>()),
                Arc::new(StringArray::from_iter_values(rows.iter().map(|&(_, row)| self.source(row)))),
                Arc::new(
                    rows.iter().map(|(concept, _)| concept.taxon().map(|taxon| taxon as i32)).collect::<Int32Array>(),
                ),
            ];
            writer.write(columns[..schema.fields().len()].into())?;
        }
        writer.commit()
    }

    pub fn load(path: &Path) -> Result<Self> {
        let mut builder = Builder::default();
        for batch in table::read(path, &schema_of_format_1())? {
            let batch = batch?;
            let [types, ids, names, sources] = [0, 1, 2, 4].map(|column| batch.column(column).as_string::<i32>());
            let preferred = batch.column(3).as_boolean();
            let taxa = batch.column_by_name("taxon").and_then(|taxa| taxa.as_primitive_opt::<Int32Type>());
            for row in 0..batch.num_rows() {
                let taxon = taxa.filter(|taxa| taxa.is_valid(row)).map(|taxa| taxa.value(row) as u32);
                builder.set_taxon(types.value(row), ids.value(row), taxon);
                builder.add(
                    types.value(row),
                    ids.value(row),
                    names.value(row),
                    preferred.value(row),
                    sources.value(row),
                );
            }
        }
        let dictionary = builder.finish();
        // Tables of format 1 have no checksum of their own.
        if table::fingerprint(path, "names").is_some_and(|recorded| recorded != dictionary.checksum()) {
            return Err(Error::file(path, "the file is damaged: delete it, and `run` reads the dictionaries again"));
        }
        Ok(dictionary)
    }

    /// Of the types, ids and names.
    pub fn checksum(&self) -> Fingerprint {
        let arrays = [&self.type_starts, &self.name_starts].map(|starts| Fingerprint::of_bytes(starts.inner()));
        Fingerprint::of(&(&self.entity_types, arrays, self.ids.checksum(), self.names.checksum()))
    }

    /// The sources are apart from the rest, because their numbering depends on the order of reading.
    pub fn put_sources(&self, writer: &mut ArrayWriter) {
        writer.put("name_sources", &self.name_sources);
        self.sources.put(writer, "sources");
    }

    pub fn put(&self, writer: &mut ArrayWriter) {
        self.entity_types.iter().collect::<Strings>().put(writer, "entity_types");
        writer.put("type_starts", &self.type_starts);
        self.ids.put(writer, "ids");
        writer.put("name_starts", &self.name_starts);
        self.names.put(writer, "names");
        writer.put("taxa", &self.taxa);
    }

    pub fn open(file: &ArrayFile) -> Result<Self> {
        let types = Strings::open(file, "entity_types")?;
        Ok(Self {
            entity_types: (0..types.len()).map(|index| types.text(index).to_owned()).collect(),
            type_starts: file.get("type_starts")?,
            ids: Strings::open(file, "ids")?,
            name_starts: file.get("name_starts")?,
            names: Strings::open(file, "names")?,
            name_sources: file.get("name_sources")?,
            sources: Strings::open(file, "sources")?,
            // Release 1 had none.
            taxa: file.get("taxa").unwrap_or_default(),
        })
    }

    /// The same for a file that may be damaged. `None` unless its arrays fit together.
    pub fn open_if_well_formed(file: &ArrayFile) -> Option<Self> {
        let types = Strings::open(file, "entity_types").ok().filter(Strings::is_well_formed)?;
        let this = Self::open(file).ok()?;
        let divides = |starts: &[u32], parts: usize, total: usize| {
            starts.len() == parts + 1
                && starts.is_sorted_by(|a, b| a < b)
                && (starts[0], starts[parts] as usize) == (0, total)
        };
        let is_well_formed = this.ids.is_well_formed()
            && this.names.is_well_formed()
            && divides(&this.type_starts, types.len(), this.ids.len())
            && divides(&this.name_starts, this.ids.len(), this.names.len());
        is_well_formed.then_some(this)
    }

    /// A dictionary of (type, id, name) rows.
    #[cfg(test)]
    pub fn of(rows: &[(&str, &str, &str)]) -> Self {
        let mut builder = Builder::default();
        for &(entity_type, id, name) in rows {
            builder.add(entity_type, id, name, false, "test");
        }
        builder.finish()
    }
}

fn with_rows(concept: Concept) -> impl Iterator<Item = (Concept, usize)> {
    concept.rows().map(move |row| (concept, row))
}
