//! Dictionary files in, concepts out: one reader for each format.

pub(crate) mod concepts;
mod entry;
mod format;
mod list;
mod mesh;
mod obo;
mod read;
mod settings;
mod table;
mod taxonomy;
mod umls;

pub(crate) use concepts::{Concept, ConceptId, Dictionary, bare_id};
pub(crate) use format::files;
pub(crate) use list::{read_list, unquoted};
pub(crate) use read::{check_file, read};
pub(crate) use settings::{DictionarySource, EntitySettings};
