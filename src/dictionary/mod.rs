//! Dictionary files in, concepts out: one reader per format, and the indexes over the names.

mod class_words;
mod concepts;
mod forms;
mod index;
mod lexicon;
mod linker;
mod list;
mod matcher;
mod settings;
mod tsv;
mod umls;
mod variants;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use class_words::ClassWords;
pub(crate) use concepts::{Concept, ConceptId, Dictionary, bare_id};
pub(crate) use lexicon::Lexicon;
pub(crate) use linker::{Link, Linker};
pub(crate) use list::{NameList, read_list};
pub(crate) use matcher::{Match, Matcher};
pub(crate) use settings::{DictionarySource, EntitySettings};
pub(crate) use variants::{in_running_text, natural_form};

use crate::error::{Error, Result};

/// One name of one concept, as a file gives it.
struct Entry {
    id: String,
    name: String,
    preferred: bool,
    /// The vocabulary that the name comes from.
    source: String,
}

trait Reader {
    /// The files whose content decides what is read.
    fn files(&self) -> Vec<PathBuf>;

    fn read(&self, emit: &mut dyn FnMut(Entry)) -> Result<()>;
}

fn open(source: &DictionarySource) -> Result<Box<dyn Reader + '_>> {
    if !source.path.exists() {
        Err(Error::file(&source.path, "there is no such dictionary file or folder"))
    } else if umls::is_umls(&source.path) {
        Ok(Box::new(umls::UmlsReader::open(source)?))
    } else if source.has_umls_settings() {
        let path = source.path.display();
        Err(Error::Usage(format!("{path} is not a UMLS folder, so only `path` can be set for it")))
    } else {
        Ok(Box::new(tsv::TsvReader { path: &source.path }))
    }
}

pub(crate) fn files(source: &DictionarySource) -> Result<Vec<PathBuf>> {
    Ok(open(source)?.files())
}

/// Reads the dictionaries of all entity types.
pub(crate) fn read(entities: &BTreeMap<String, EntitySettings>) -> Result<Dictionary> {
    let mut builder = concepts::Builder::default();
    for (entity_type, entity) in entities {
        for source in &entity.dictionary {
            let mut count = 0;
            open(source)?.read(&mut |entry| {
                count += 1;
                builder.add(entity_type, &entry.id, &entry.name, entry.preferred, &entry.source);
            })?;
            if count == 0 {
                let cause =
                    format!("no names are left for `{entity_type}`: the file has none, or its filters match none");
                return Err(Error::file(&source.path, cause));
            }
        }
    }
    Ok(builder.finish())
}
