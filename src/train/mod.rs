//! What to learn from: a sample of text, negatives and their filter, names, and the loop over them.

pub(crate) mod distil;
mod example;
mod filter;
mod fit;
pub(crate) mod gold;
pub(crate) mod joint;
mod names;
pub(crate) mod negatives;
pub(crate) mod sample;
mod settings;
pub(crate) mod syngen;
pub(crate) mod teach;
pub(crate) mod weights;

pub(crate) use example::Example;
pub(crate) use fit::Summary;
pub(crate) use names::few_shot;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
pub(crate) use settings::TrainSettings;

/// Independent random numbers for each purpose and step, so that a resumed run draws what an unbroken one would.
fn rng(seed: u64, purpose: &str, step: usize) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(blake3::hash(format!("{seed} {purpose} {step}").as_bytes()).into())
}
