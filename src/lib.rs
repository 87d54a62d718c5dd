//! Finds and links the concepts of a dictionary in biomedical text, with no labelled text.
//!
//! The product is the `syngen-pipeline` command and the Parquet tables that it writes. The README
//! shows how to run it, and `docs/architecture.md` is the guide to this source.
//!
//! As a library, it opens a model that the command has trained, and annotates texts with it:
//!
//! ```no_run
#![doc = include_str!("../examples/tag.rs")]
//! ```
//!
//! To get the same mentions as a pipeline's run, with its thresholds and lists, open the pipeline file instead.
//! Many texts are best given at once, so that all cores work on them:
//!
//! ```no_run
//! # fn main() -> Result<(), syngen_pipeline::Error> {
//! let tagger = syngen_pipeline::Tagger::from_pipeline("pipelines/pubmed_annotate.yaml")?;
//! let found = tagger.annotate_batch(&["Aspirin for gout.", "Asthma in children."])?;
//! assert_eq!(found.len(), 2);
//! # Ok(())
//! # }
//! ```

mod annotate;
mod assertion;
mod cli;
mod config;
mod corpus;
mod dictionary;
mod error;
mod eval;
mod export;
mod fetch;
mod formats;
#[cfg(test)]
mod fuzz_tests;
mod lexicon;
mod link;
mod model;
mod nn;
mod output;
mod parallel;
mod pipeline;
mod progress;
#[cfg(feature = "python")]
mod python;
mod report;
mod review;
mod stop;
mod store;
mod tagger;
mod tally;
mod text;
mod timing;
mod train;
mod versions;

#[doc(hidden)]
pub use cli::main;
pub use output::Mention;
pub use tagger::{Error, Tagger};

/// Property tests are quick, and the same on every run.
#[cfg(test)]
fn seeded_cases() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases: 200, rng_seed, failure_persistence: None, ..Default::default() }
}
