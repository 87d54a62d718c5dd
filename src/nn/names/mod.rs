//! The linker's network: a name's vector is the sum of vectors for its words and their character n-grams.
//!
//! A step of training touches only a few rows of one table, so it is done in plain loops on the CPU, without burn.

mod encoder;
mod index;
mod learner;
mod projection;
mod vector;

pub(crate) use encoder::NameEncoder;
pub(crate) use index::VectorIndex;
pub(crate) use learner::{NameLearner, NamePair};
pub(crate) use projection::project;
pub(crate) use vector::{Code, Vector};
