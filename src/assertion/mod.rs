//! Whether a text denies a mention or leaves it open. A cue such as `no` or `may` has a scope, and the mentions in that
//! scope are negated or uncertain.

mod asserter;
mod clauses;
mod cues;
mod english;
mod scope;
mod settings;
#[cfg(test)]
mod tests;

pub(crate) use asserter::{Asserter, Assertion};
pub(crate) use settings::AssertionSettings;
