//! The model folder: all that annotation needs, in files that can be copied anywhere.

mod card;
mod checksums;
mod folder;
mod index;
mod method;
mod trained;
mod trust_file;

pub(crate) use card::{Card, HubModels};
pub(crate) use folder::{Model, ModelFolder};
pub(crate) use method::Method;
pub(crate) use trained::{JointModel, Trained};
