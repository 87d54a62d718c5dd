//! Finds and links the concepts of a dictionary in biomedical text, with no labelled text.
//!
//! The product is the `syngen-pipeline` command and the Parquet tables that it writes. The README
//! shows how to run it, and `docs/architecture.md` is the guide to this source.

mod annotate;
mod cli;
mod config;
mod corpus;
mod dictionary;
mod error;
mod eval;
mod fetch;
mod model;
mod parallel;
mod pipeline;
mod progress;
mod stop;
mod store;
mod text;
mod timing;
mod train;
mod updates;

#[doc(hidden)]
pub use cli::main;

/// Property tests are quick, and the same on every run.
#[cfg(test)]
fn seeded_cases() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases: 200, rng_seed, failure_persistence: None, ..Default::default() }
}
