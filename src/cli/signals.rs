//! Turns SIGTERM and Ctrl-C into a request to stop.

use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::error::Error;
use crate::store::atomic;
use crate::{progress, stop};

/// Work that has not seen the request by then is abandoned, which is as safe as any crash.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) fn listen() {
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            stop::request(signal);
            std::thread::sleep(GRACE);
            progress::error(Error::Stopped(signal));
            atomic::abandon_and_exit(128 + signal);
        }
    });
}
