//! Mention in, concept out. [`Linker`] is all that annotation knows of this step.

mod alignment;
mod by_context;
mod by_meaning;
mod by_name;
mod concept_vectors;
mod linker;
mod organisms;
mod ranking;
mod species;
mod spelling;

pub(crate) use by_context::JointConcepts;
pub(crate) use by_name::NameLinker;
pub(crate) use linker::{Link, LinkContext, LinkKind, LinkQuery, Linker};

pub(crate) use by_meaning::TrainedLinker;
pub(crate) use concept_vectors::{ConceptVectors, distinct_names};
pub(crate) use species::SpeciesChooser;
