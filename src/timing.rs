//! Where the time of annotation goes, summed over threads.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Step {
    Inflate,
    Parse,
    Tokens,
    Network,
    Matching,
    Linking,
    Assertion,
    Columns,
    Parquet,
}

const STEPS: [Step; 9] = {
    use Step::*;
    [Inflate, Parse, Tokens, Network, Matching, Linking, Assertion, Columns, Parquet]
};

static NANOSECONDS: [AtomicU64; STEPS.len()] = [const { AtomicU64::new(0) }; STEPS.len()];

thread_local! {
    /// The nanoseconds that this thread has counted so far, in all steps. It shows how long nested steps took.
    static COUNTED: Cell<u64> = const { Cell::new(0) };
}

impl Step {
    /// Runs `work`, and adds its time to this step. Time spent in a nested step counts only for that nested step.
    pub fn time<T>(self, work: impl FnOnce() -> T) -> T {
        let (start, before) = (Instant::now(), COUNTED.get());
        let result = work();
        let whole = start.elapsed().as_nanos() as u64;
        let inner = COUNTED.replace(before + whole) - before;
        NANOSECONDS[self as usize].fetch_add(whole.saturating_sub(inner), Ordering::Relaxed);
        result
    }
}

/// Each step's seconds since the last call.
pub(crate) fn take() -> BTreeMap<Step, f64> {
    STEPS.map(|step| (step, NANOSECONDS[step as usize].swap(0, Ordering::Relaxed) as f64 / 1e9)).into()
}
