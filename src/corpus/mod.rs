//! Corpus files in, documents out: one streaming reader per format.

mod archive;
mod bioc;
mod checked;
mod citation;
mod columns;
mod document;
mod endnote;
mod exports;
mod files;
mod format;
mod jats;
mod jats_front;
mod json;
mod json_values;
mod nbib;
mod pmc;
mod pubmed;
mod pubmed_record;
pub(crate) mod pubtator;
mod reader;
mod reference;
mod shard_input;
mod skipper;
mod table;
mod text;

pub(crate) use citation::{Author, Citation};
pub(crate) use columns::Columns;
pub(crate) use document::{Document, Record, Section};
pub(crate) use files::{CorpusFile, CorpusSettings, PathPattern};
pub(crate) use pmc::Articles;
pub(crate) use reader::Reader;
pub(crate) use shard_input::ShardInput;
