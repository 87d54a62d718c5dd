//! Failures on demand, so that tests can break the real binary at every step of a commit.
//!
//! With `SYNGEN_FAULT=error:N`, the Nth fsync, rename or removal fails. With `exit:N`, the process ends there.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

static FAULT: LazyLock<Option<(bool, usize)>> = LazyLock::new(|| {
    let setting = std::env::var("SYNGEN_FAULT").ok()?;
    let (kind, step) = setting.split_once(':')?;
    Some((kind == "exit", step.parse().ok()?))
});
static STEPS: AtomicUsize = AtomicUsize::new(1);

pub(super) fn step() -> io::Result<()> {
    match FAULT.filter(|&(_, step)| step == STEPS.fetch_add(1, Ordering::Relaxed)) {
        None => Ok(()),
        Some((true, _)) => std::process::exit(137),
        Some((false, _)) => Err(io::Error::other("a failure injected by SYNGEN_FAULT")),
    }
}
