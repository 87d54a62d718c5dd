//! The distilled model: a vector for each word, three narrow convolutions, and a small layer over spans.
//!
//! `network` is the form that burn trains, and that scores on a GPU. `compiled` is the same function
//! written for speed on the CPU.

mod compiled;
mod dense;
mod device_scorer;
mod inputs;
mod network;
mod passage;
mod tables;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use compiled::Student;
pub(crate) use network::{StudentBatch, StudentNetwork};
pub(crate) use passage::Passage;
