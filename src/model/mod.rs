//! The model folder: all that annotation needs, in files that can be copied anywhere.

mod card;
mod checksums;
mod edits;
mod folder;
mod index;
mod method;
mod renamed;
mod trained;
mod trust_file;

pub(crate) use card::{Card, HubModels};
pub(crate) use edits::Edits;
pub(crate) use folder::{Model, ModelFolder};
pub(crate) use method::Method;
pub(crate) use trained::{JointModel, Trained};
