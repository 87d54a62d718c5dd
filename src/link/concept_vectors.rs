//! What the trained linker has learnt: a vector for every name, and how often the training text names each concept.

use std::path::Path;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::dictionary::{Concept, ConceptId, Dictionary};
use crate::error::Result;
use crate::lexicon::natural_form;
use crate::nn::names::{Code, NameEncoder, VectorIndex};
use crate::store::arrays::{Array, ArrayFile, ArrayWriter, Loading};
use crate::text::fold_words;

/// A concept may have thousands of names. So many different ones get a vector.
const MOST_NAMES: usize = 200;

pub(crate) struct ConceptVectors {
    pub(super) encoder: NameEncoder,
    /// The names of each entity type, in the order of their concepts.
    indexes: Vec<VectorIndex>,
    /// Each concept's first vector among those of all types, followed by the number of vectors.
    starts: Array<u32>,
    /// For each vector, the position of its name among the concept's.
    names: Array<u32>,
    /// How many documents of the training text name each concept.
    counts: Array<u32>,
}

/// A concept's folded names with their positions. Of names that have the same words, the first is kept.
pub(crate) fn distinct_names(concept: Concept) -> Vec<(u32, Vec<u8>)> {
    let mut seen = HashSet::default();
    let is_new = |(_, name): &(u32, Vec<u8>)| {
        let mut words: Vec<_> = name.split(|&byte| byte == b' ').collect();
        words.sort_unstable();
        !name.is_empty() && seen.insert(words.join(&b' '))
    };
    (0..).zip(concept.names().map(|name| fold_words(&natural_form(name)))).filter(is_new).take(MOST_NAMES).collect()
}

impl ConceptVectors {
    pub fn new(encoder: NameEncoder, dictionary: &Dictionary, counts: Vec<u32>) -> Self {
        let (mut indexes, mut starts, mut names) = (Vec::new(), vec![0], Vec::new());
        let encode = |concept: &Concept| -> Vec<_> {
            distinct_names(*concept).into_iter().map(|(name, text)| (name, encoder.encode(&text).code())).collect()
        };
        for entity_type in 0..dictionary.entity_types.len() {
            let (concepts, mut codes): (Vec<_>, _) = (dictionary.concepts_of(entity_type).collect(), Vec::new());
            for encoded in concepts.chunks(1 << 14).flat_map(|some| some.par_iter().map(encode).collect::<Vec<_>>()) {
                names.extend(encoded.iter().map(|(name, _)| *name));
                codes.extend(encoded.iter().map(|(_, code)| *code));
                starts.push(names.len() as u32);
            }
            indexes.push(VectorIndex::new(&codes));
        }
        Self { encoder, indexes, starts: starts.into(), names: names.into(), counts: counts.into() }
    }

    /// What has been learnt about words, applied to other names.
    pub fn for_names(self, dictionary: &Dictionary, counts: Vec<u32>) -> Self {
        Self::new(self.encoder, dictionary, counts)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut writer = ArrayWriter::default();
        self.encoder.put(&mut writer);
        (0..)
            .zip(&self.indexes)
            .for_each(|(entity_type, index)| index.put(&mut writer, &format!("index.{entity_type}")));
        writer.put("starts", &self.starts);
        writer.put("names", &self.names);
        writer.put("counts", &self.counts);
        writer.save(path)
    }

    /// The file must be known to be undamaged, and to belong to the dictionary.
    pub fn open(path: &Path, dictionary: &Dictionary, loading: Loading) -> Result<Self> {
        let file = ArrayFile::open(path, loading)?;
        let index = |entity_type| VectorIndex::open(&file, &format!("index.{entity_type}"));
        Ok(Self {
            encoder: NameEncoder::open(&file)?,
            indexes: (0..dictionary.entity_types.len()).map(index).collect::<Result<_>>()?,
            starts: file.get("starts")?,
            names: file.get("names")?,
            counts: file.get("counts")?,
        })
    }

    pub(super) fn count(&self, concept: ConceptId) -> u32 {
        self.counts[concept as usize]
    }

    /// The position among all vectors of the first of this type.
    fn offset(&self, dictionary: &Dictionary, entity_type: usize) -> usize {
        dictionary.concepts_of(entity_type).next().map_or(0, |first| self.starts[first.position as usize] as usize)
    }

    /// The concepts of the names with at least this cosine, nearest first. A concept may come several times.
    pub(super) fn nearest(
        &self,
        dictionary: &Dictionary,
        query: &Code,
        entity_type: usize,
        least: f32,
    ) -> impl Iterator<Item = ConceptId> {
        let offset = self.offset(dictionary, entity_type);
        let concept =
            move |position| self.starts.partition_point(|&start| start as usize <= offset + position) as u32 - 1;
        self.indexes[entity_type].nearest(query, least).map(concept)
    }

    /// The concept's names with their cosines to the query, nearest first.
    pub(super) fn names_of<'a>(
        &self,
        dictionary: &'a Dictionary,
        query: &Code,
        concept: ConceptId,
    ) -> Vec<(&'a str, f32)> {
        let (vectors, concept) = (&self.starts[concept as usize..], dictionary.concept(concept));
        let (index, offset) = (&self.indexes[concept.entity_type()], self.offset(dictionary, concept.entity_type()));
        let name = |vector: usize| (concept.name(self.names[vector] as usize), index.cosine(query, vector - offset));
        let mut names: Vec<_> = (vectors[0] as usize..vectors[1] as usize).map(name).collect();
        names.sort_by(|a, b| b.1.total_cmp(&a.1));
        names
    }
}
