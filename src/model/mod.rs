//! The model folder: all that annotation needs, in files that can be copied anywhere.

mod card;
mod checksums;
mod folder;
mod index;
mod method;
mod name_weights;
mod trained;

pub(crate) use card::{Card, HubModels};
pub(crate) use folder::{Model, ModelFolder};
pub(crate) use method::Method;
pub(crate) use name_weights::{NameWeight, NameWeights};
pub(crate) use trained::{JointModel, Trained};
