//! Documents in, mentions out: recognising spans, choosing among them, and having them linked.

mod annotator;
mod batches;
mod cache;
mod coordination;
pub(crate) mod corrections;
mod decode;
pub(crate) mod distilled;
mod doubted;
mod explain;
mod joint;
mod lists;
mod mention;
mod names;
mod phrases;
mod recogniser;
mod rescoring;
mod settings;
mod short_forms;
mod spans;
mod species;
mod syngen;
mod terms;
mod windows;

pub(crate) use annotator::Annotator;
pub(crate) use decode::extract;
pub(crate) use explain::Explanation;
pub(crate) use lists::Lists;
pub(crate) use mention::{Annotation, Candidate, DroppedName, Evidence, LinkedSpan};
pub(crate) use settings::{AnnotateSettings, Extraction};
pub(crate) use spans::SpanLattice;
pub(crate) use terms::TermLink;
pub(crate) use windows::windows;
