//! Reads a pipeline's dictionary files into one dictionary.

use std::collections::BTreeMap;
use std::path::Path;

use super::entry::Sink;
use super::{Dictionary, DictionarySource, EntitySettings, Relations, concepts, files, format, umls};
use crate::error::Error;
use crate::error::Result;
use crate::versions;

/// Checks that `path` is a dictionary in a known format, and returns whether it is the UMLS.
pub(crate) fn check_file(path: &Path) -> Result<bool> {
    files(&DictionarySource { path: path.to_owned(), ..DictionarySource::default() }, versions::FORMAT)
        .map(|_| umls::is_umls(path))
}

/// Reads the dictionaries of all entity types.
pub(crate) fn read(entities: &BTreeMap<String, EntitySettings>) -> Result<(Dictionary, Relations)> {
    let (mut names, mut all) = (concepts::Builder::default(), Relations::default());
    for (entity_type, entity) in entities {
        for source in &entity.dictionary {
            let (prefix, relations) = (source.id_prefix.as_deref().unwrap_or_default(), all.of_type(entity_type));
            let mut sink = Sink { entity_type, prefix, names: &mut names, name_count: 0, relations };
            format::read(source, &entity.dictionary, &mut sink)?;
            if sink.name_count == 0 {
                let cause = format!(
                    "no names are left for `{entity_type}`: the file has none, or its filters or its `entity_type` column match none"
                );
                return Err(Error::file(&source.path, cause));
            }
        }
    }
    Ok((names.finish(), all))
}
