//! Networks, losses and their optimiser. Only this folder names burn: plain slices cross its border.

mod batch;
mod bert;
mod encoder;
mod joint;
mod kernels;
mod learner;
mod losses;
mod nearest;
mod params;
mod pretrained;
mod student;
mod syngen;
mod tokenizer;

pub(crate) use batch::Packed;
pub(crate) use encoder::{Encoder, EncoderSource};
pub(crate) use joint::{JointBatch, JointNetwork, LinkExample, SpanBatch};
pub(crate) use learner::{Learner, Network};
pub(crate) use nearest::nearest;
pub(crate) use student::{Passage, Student, StudentBatch, StudentNetwork};
pub(crate) use syngen::{Objective, SpanClassifier, SyngenBatch};
use tokenizer::Tokenizer;

#[cfg(test)]
mod parity_tests;
