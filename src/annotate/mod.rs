//! Documents in, mentions out: candidates, their scores, decoding and linking.

mod abbreviations;
mod annotator;
mod cache;
mod decode;
pub(crate) mod distilled;
mod explain;
mod joint;
mod linking;
mod lists;
mod mention;
mod model_folder;
mod name_weights;
mod phrases;
pub(crate) mod rows;
mod scorer;
mod settings;
mod spans;
mod windows;

pub(crate) use abbreviations::Glossary;
pub(crate) use annotator::Annotator;
pub(crate) use decode::extract;
pub(crate) use explain::{Explanation, explain};
pub(crate) use joint::{JointCard, JointModel};
pub(crate) use lists::Lists;
pub(crate) use mention::{Candidate, Evidence, Mention};
pub(crate) use model_folder::{Card, Method, Model, Trained};
pub(crate) use name_weights::{NameWeight, NameWeights};
pub(crate) use settings::{AnnotateSettings, Extraction};
pub(crate) use spans::Lattice;
pub(crate) use windows::windows;
