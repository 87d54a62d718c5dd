//! The distilled model: a vector for each word, three narrow convolutions, and a small layer over spans.
//!
//! `network` is the form that burn trains. `compiled` is the same function written for speed on the CPU.

mod compiled;
mod inputs;
mod integer;
mod layer;
mod network;
mod pass;
mod passage;
mod tables;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use compiled::Student;
pub(crate) use layer::Arithmetic;
pub(crate) use network::{StudentBatch, StudentNetwork};
pub(crate) use passage::Passage;
