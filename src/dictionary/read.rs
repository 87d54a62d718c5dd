//! Reads a pipeline's dictionary files into one dictionary.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Dictionary, DictionarySource, EntitySettings, concepts, files, format, umls};
use crate::error::Error;
use crate::error::Result;

/// Checks that `path` is a dictionary in a known format, and returns whether it is the UMLS.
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
                builder.set_taxon(entity_type, &id, entry.taxon);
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
