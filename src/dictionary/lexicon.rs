//! A dictionary with its indexes. They are built once, saved in one file, and memory-mapped from then on.

use std::path::Path;

use rayon::prelude::*;

use super::{Dictionary, Link, Linker, Matcher};
use crate::error::Result;
use crate::store::arrays::{ArrayFile, ArrayWriter};

/// The version of the indexes' layout and of the rules for folding and forms. Raise it with any
/// change to them: a file of another version then has its indexes built again in memory.
const RULES: u32 = 2;

pub(crate) struct Lexicon {
    pub dictionary: Dictionary,
    pub matcher: Matcher,
    /// One for each type.
    pub linkers: Vec<Linker>,
}

impl Lexicon {
    pub fn new(dictionary: Dictionary) -> Self {
        let types = (0..dictionary.entity_types.len()).into_par_iter();
        let (matcher, linkers) = rayon::join(
            || Matcher::new(&dictionary),
            || types.map(|entity_type| Linker::new(&dictionary, entity_type)).collect(),
        );
        Self { dictionary, matcher, linkers }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut writer = ArrayWriter::default();
        writer.put("rules", &vec![RULES].into());
        self.dictionary.put(&mut writer);
        self.matcher.put(&mut writer);
        self.linkers.iter().enumerate().for_each(|(entity_type, linker)| linker.put(&mut writer, entity_type));
        writer.save(path)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = ArrayFile::open(path)?;
        let dictionary = Dictionary::open(&file)?;
        if file.get::<u32>("rules")? != [RULES] {
            return Ok(Self::new(dictionary));
        }
        let linkers = (0..dictionary.entity_types.len()).map(|entity_type| Linker::open(&file, entity_type));
        Ok(Self { linkers: linkers.collect::<Result<_>>()?, matcher: Matcher::open(&file)?, dictionary })
    }

    pub fn entity_types(&self) -> &[String] {
        &self.dictionary.entity_types
    }

    /// Up to `count` concepts by their dictionary scores, best first. A name in any of its forms scores 1.
    pub fn nearest(&self, text: &str, entity_type: usize, count: usize) -> Vec<Link> {
        let exact = self.matcher.lookup(text, entity_type).map(|concept| Link { concept, score: 1.0 });
        let mut links = Vec::from_iter(exact);
        if links.len() < count {
            let others = self.linkers[entity_type].nearest(text, count).into_iter();
            links.extend(others.filter(|link| exact.is_none_or(|exact| exact.concept != link.concept)));
            links.truncate(count);
        }
        links
    }
}
