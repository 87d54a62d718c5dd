//! Stopping on SIGTERM or Ctrl-C.

use std::sync::atomic::{AtomicI32, Ordering};

use crate::error::{Error, Result};

static SIGNAL: AtomicI32 = AtomicI32::new(0);

pub(crate) fn request(signal: i32) {
    SIGNAL.store(signal, Ordering::Relaxed);
}

/// Long loops call this, so that they end with their files cleared away and the run's report written.
pub(crate) fn check() -> Result<()> {
    match SIGNAL.load(Ordering::Relaxed) {
        0 => Ok(()),
        signal => Err(Error::Stopped(signal)),
    }
}
