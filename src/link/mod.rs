//! Mention in, concept out. [`Linker`] is all that annotation knows of this step.

mod by_context;
mod by_name;
mod linker;

pub(crate) use by_context::JointConcepts;
pub(crate) use by_name::NameLinker;
pub(crate) use linker::{Link, LinkContext, LinkKind, LinkQuery, Linker};
