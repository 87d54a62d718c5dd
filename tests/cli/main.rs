//! Runs the real binary in scratch folders. One test binary, so that it links once.

mod corpus;
mod eval;
mod hub;
mod joint;
mod linking;
mod real_data;
mod reruns;
mod support;
mod training;
mod tune;
mod umls;
