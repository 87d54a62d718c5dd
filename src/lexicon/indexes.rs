//! A dictionary with its indexes. They are built once, and saved in one file that needs no decoding.

use std::path::Path;

use rayon::prelude::*;

use super::{Matcher, Neighbour, TrigramIndex};
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::store::arrays::{ArrayFile, ArrayWriter};
use crate::versions;

/// The name of the array that holds the indexes' versions.
const VERSIONS: &str = "rules";

pub(crate) struct Lexicon {
    pub dictionary: Dictionary,
    pub matcher: Matcher,
    /// The index of similar names for each entity type.
    pub trigrams: Vec<TrigramIndex>,
}

impl Lexicon {
    pub fn new(dictionary: Dictionary) -> Self {
        let types = (0..dictionary.entity_types.len()).into_par_iter();
        let (matcher, trigrams) = rayon::join(
            || Matcher::new(&dictionary),
            || types.map(|entity_type| TrigramIndex::new(&dictionary, entity_type)).collect(),
        );
        Self { dictionary, matcher, trigrams }
    }

    fn arrays(&self) -> ArrayWriter {
        let mut writer = ArrayWriter::default();
        self.dictionary.put(&mut writer);
        self.matcher.put(&mut writer);
        self.trigrams.iter().enumerate().for_each(|(entity_type, index)| index.put(&mut writer, entity_type));
        writer
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut writer = self.arrays();
        self.dictionary.put_sources(&mut writer);
        writer.put(VERSIONS, &vec![versions::NAME_INDEX, versions::TRIGRAM_INDEX].into());
        writer.save(path)
    }

    /// Whether the file's indexes have the layout and the rules of this program.
    pub fn is_current(file: &ArrayFile) -> bool {
        // Format 1 has one number for both indexes.
        file.get::<u32>(VERSIONS).is_ok_and(|stored| {
            (stored.first(), stored.last()) == (Some(&versions::NAME_INDEX), Some(&versions::TRIGRAM_INDEX))
        })
    }

    /// Whether the file comes from another release, as opposed to being damaged. No release has used the version 0.
    pub fn is_of_another_version(file: &ArrayFile) -> bool {
        !Self::is_current(file) && file.get::<u32>(VERSIONS).is_ok_and(|stored| !stored.contains(&0))
    }

    /// The file must be current, and known to be undamaged: its arrays are used as they are.
    pub fn open(file: &ArrayFile) -> Result<Self> {
        let dictionary = Dictionary::open(file)?;
        let trigrams = (0..dictionary.entity_types.len()).map(|entity_type| TrigramIndex::open(file, entity_type));
        Ok(Self { trigrams: trigrams.collect::<Result<_>>()?, matcher: Matcher::open(file)?, dictionary })
    }

    /// Whether the file holds exactly these indexes.
    pub fn is_stored_in(&self, file: &ArrayFile) -> bool {
        file.holds(&self.arrays())
    }

    pub fn entity_types(&self) -> &[String] {
        &self.dictionary.entity_types
    }

    /// Returns up to `count` concepts whose names are most similar to the text, best first. A text that matches any
    /// form of a name has the similarity 1.
    pub fn nearest(&self, text: &str, entity_type: usize, count: usize) -> Vec<Neighbour> {
        let exact = self.matcher.lookup(text, entity_type).map(|concept| Neighbour { concept, similarity: 1.0 });
        let mut neighbours = Vec::from_iter(exact);
        if neighbours.len() < count {
            let others = self.trigrams[entity_type].nearest(text, count).into_iter();
            neighbours.extend(others.filter(|neighbour| exact.is_none_or(|exact| exact.concept != neighbour.concept)));
            neighbours.truncate(count);
        }
        neighbours
    }
}
