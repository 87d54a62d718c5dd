//! Dictionary files in, concepts out: one reader per format, and the indexes over the names.

mod class_words;
mod concepts;
mod format;
mod forms;
mod index;
mod lexicon;
mod linker;
mod list;
mod matcher;
mod mesh;
mod obo;
mod settings;
mod table;
mod taxonomy;
mod umls;
mod variants;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use class_words::ClassWords;
pub(crate) use concepts::{Concept, ConceptId, Dictionary, bare_id};
pub(crate) use format::files;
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

type Emit<'a> = &'a mut dyn FnMut(Entry);

/// Whether one of a concept's tree numbers is under `trees`, and none is under `exclude_trees`.
fn is_within<S: AsRef<str>>(numbers: impl Iterator<Item = S>, source: &DictionarySource) -> bool {
    let numbers: Vec<_> = numbers.map(|number| number.as_ref().to_uppercase()).collect();
    let is_under = |tree: &String| numbers.iter().any(|number| number.starts_with(&tree.to_uppercase()));
    (source.trees.is_empty() || source.trees.iter().any(is_under)) && !source.exclude_trees.iter().any(is_under)
}

/// Fails unless there is a dictionary of some known kind. Says whether it is the UMLS.
pub(crate) fn check_file(path: &Path) -> Result<bool> {
    files(&DictionarySource { path: path.to_owned(), ..DictionarySource::default() }).map(|_| umls::is_umls(path))
}

/// Reads the dictionaries of all entity types.
pub(crate) fn read(entities: &BTreeMap<String, EntitySettings>) -> Result<Dictionary> {
    let mut builder = concepts::Builder::default();
    for (entity_type, entity) in entities {
        for source in &entity.dictionary {
            let (mut count, prefix) = (0, source.id_prefix.as_deref().unwrap_or_default());
            format::read(source, &entity.dictionary, entity_type, &mut |entry| {
                count += 1;
                let id = if entry.id.starts_with(prefix) { entry.id } else { format!("{prefix}{}", entry.id) };
                builder.add(entity_type, &id, &entry.name, entry.preferred, &entry.source);
            })?;
            if count == 0 {
                let cause = format!(
                    "no names are left for `{entity_type}`: the file has none, or its filters or its `entity_type` column match none"
                );
                return Err(Error::file(&source.path, cause));
            }
        }
    }
    Ok(builder.finish())
}
