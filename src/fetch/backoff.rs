//! Tries a request again while its failure may pass.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use backon::{BlockingRetryable, ExponentialBuilder};

use super::client::shown;
use crate::error::{Error, Result};
use crate::{progress, stop};

/// A download is given up after this many tries in a row that bring no new bytes.
const ATTEMPTS: usize = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub(super) enum Failure {
    /// Another try may work, perhaps after the time that the server asks for.
    Passing(String, Option<Duration>),
    /// The transfer broke off after some bytes.
    Partial,
    Lasting(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Lasting(error)
    }
}

pub(super) fn passing(cause: impl ToString) -> Failure {
    Failure::Passing(cause.to_string(), None)
}

/// Fails if the server says that it is busy or in trouble.
pub(super) fn check_status<Body>(response: &ureq::http::Response<Body>) -> Result<(), Failure> {
    let asked = || response.headers().get("retry-after")?.to_str().ok()?.trim().parse().ok().map(Duration::from_secs);
    match response.status().as_u16() {
        408 | 429 | 500..=599 => Err(Failure::Passing(format!("the server answers {}", response.status()), asked())),
        _ => Ok(()),
    }
}

/// A signal ends the pause early.
fn sleep(pause: Duration) {
    let start = Instant::now();
    while stop::check().is_ok() && start.elapsed() < pause {
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub(super) fn with_backoff<T>(url: &str, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
    let pauses = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_times(ATTEMPTS - 1);
    let asked_for = Rc::new(Cell::new(None));
    let announce = |failure: &Failure, planned: Duration| {
        if let Failure::Passing(cause, asked) = failure {
            let pause = asked.unwrap_or(planned).min(LONGEST_PAUSE);
            progress::note(format_args!("{}: {cause}; trying again in {pause:?}", shown(url)));
            asked_for.set(Some(pause));
        }
    };
    loop {
        let tries = (|| stop::check().map_err(Failure::from).and_then(|()| attempt())).retry(pauses);
        let tries = tries.when(|failure| matches!(failure, Failure::Passing(..))).notify(announce);
        let asked_for = asked_for.clone();
        match tries.sleep(move |planned| sleep(asked_for.take().unwrap_or(planned))).call() {
            Ok(value) => return Ok(value),
            Err(Failure::Lasting(error)) => return Err(error),
            Err(Failure::Passing(cause, _)) => return Err(Error::Unreachable { url: shown(url), cause }),
            Err(Failure::Partial) => sleep(FIRST_PAUSE),
        }
    }
}
