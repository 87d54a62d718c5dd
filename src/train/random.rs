//! Seeded random numbers.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

/// Independent random numbers for each purpose and step, so that a resumed run draws what an unbroken one would.
pub(super) fn rng(seed: u64, purpose: &str, step: usize) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(blake3::hash(format!("{seed} {purpose} {step}").as_bytes()).into())
}
