//! Corpus files in, documents out: one streaming reader per format.

mod archive;
mod bioc;
mod checked;
mod document;
mod files;
mod format;
mod jats;
mod json;
mod nbib;
mod pubmed;
pub(crate) mod pubtator;
mod reader;
mod shard_input;
mod skipper;
mod table;
mod text;

pub(crate) use document::{Citation, Document, Record, Section};
pub(crate) use files::{CorpusFile, CorpusSettings, PathPattern};
pub(crate) use reader::Reader;
pub(crate) use shard_input::ShardInput;
pub(crate) use table::Columns;
