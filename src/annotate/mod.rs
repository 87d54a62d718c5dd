//! Documents in, mentions out: candidates, their scores, decoding and linking.

mod abbreviations;
mod annotator;
mod cache;
mod decode;
mod lists;
mod mention;
mod model_folder;
pub(crate) mod rows;
mod scorer;
mod settings;
mod spans;

pub(crate) use annotator::Annotator;
pub(crate) use decode::extract;
pub(crate) use lists::Lists;
pub(crate) use mention::{Candidate, Evidence, Mention};
pub(crate) use model_folder::{Card, Method, Model};
pub(crate) use settings::{AnnotateSettings, Extraction};
pub(crate) use spans::Lattice;
