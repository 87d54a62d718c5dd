//! Counts over finished output, shard by shard, and examples from it. `review`, `diff` and `report` build on these.

mod counts;
mod difference;
pub(crate) mod examples;
mod totals;

pub(crate) use counts::{Row, key_of};
pub(crate) use difference::{Change, Difference};
pub(crate) use totals::{Name, SCORE_BINS, Tally, TypeTally};
