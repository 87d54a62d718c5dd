//! Networks, losses and their optimiser. Only this folder uses burn: the rest of the program passes plain slices.

mod adamw;
mod batch;
mod bert;
mod device;
mod encoder;
mod joint;
mod kernels;
mod layout;
mod learner;
mod losses;
pub(crate) mod names;
mod nearest;
mod params;
mod pretrained;
mod source;
mod student;
mod syngen;
mod tensors;
mod tokenizer;
// The harness of benches/gpu.py needs the insides of the networks, so it is compiled in here.
#[path = "../../benches/trial/mod.rs"]
pub(crate) mod trial;
mod weights;

pub(crate) use batch::Packed;
pub(crate) use device::{Choice, DeviceSettings, Devices, Precision};
pub(crate) use encoder::Encoder;
pub(crate) use joint::{JointBatch, JointNetwork, LinkExample, SpanBatch};
pub(crate) use learner::{Learner, Network};
pub(crate) use source::{EncoderSource, HubModel};
pub(crate) use student::{Arithmetic, Passage, Student, StudentBatch, StudentNetwork};
pub(crate) use syngen::{Objective, SpanClassifier, SyngenBatch};

#[cfg(test)]
mod parity_tests;
