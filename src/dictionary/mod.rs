//! Dictionary files in, concepts out: one reader for each format.

pub(crate) mod concepts;
mod curie;
mod entry;
mod format;
mod graph;
mod list;
mod mesh;
mod obo;
mod read;
mod relations;
mod settings;
mod table;
mod table_relations;
mod taxonomy;
mod umls;

pub(crate) use concepts::{Concept, ConceptId, Dictionary, bare_id};
pub(crate) use format::{check_download, files};
pub(crate) use graph::{Graph, Node};
pub(crate) use list::{read_list, unquoted};
pub(crate) use read::{check_file, read};
pub(crate) use relations::{Relation, Relations};
pub(crate) use settings::{DictionarySource, EntitySettings};
