//! Long work on threads of its own, while the calling thread looks for Ctrl-C and shows progress.
//!
//! The threads end with the work, and rayon's shared pool is never started. A forked child would have that pool
//! without its threads, and would wait for them for ever.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, bounded};
use pyo3::prelude::*;
use signal_hook::consts::SIGINT;

use crate::error::{Error, Result, catch_panic};
use crate::{parallel, progress};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Work that has not stopped by then is left to end by itself.
const GRACE: Duration = Duration::from_secs(1);

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Returns the warnings since the last call. From the first call on, none is printed.
#[pyfunction]
pub(super) fn take_warnings() -> Vec<String> {
    progress::WARNING_HANDLER.get_or_init(|| |text| WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).push(text));
    std::mem::take(&mut WARNINGS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// How a caller wants long work done.
#[derive(Default, FromPyObject)]
pub(super) struct JobOptions {
    threads: Option<usize>,
    /// It is called now and then with the share that is done.
    show: Option<Py<PyAny>>,
}

#[derive(Default)]
pub(super) struct Job {
    done: AtomicUsize,
    total: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl Job {
    /// Runs `work` without the GIL.
    pub fn run<T: Send + 'static>(
        py: Python,
        options: JobOptions,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (job, (sender, outcome), threads) =
            (Arc::new(Self::default()), bounded(1), parallel::count(options.threads));
        let shared = job.clone();
        let run = move || sender.send(catch_panic(|| parallel::pool(threads).install(|| work(&shared)))).is_ok();
        std::thread::Builder::new().spawn(run)?;
        loop {
            match py.detach(|| outcome.recv_timeout(POLL_INTERVAL)) {
                Ok(result) => return Ok(result?),
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Panic("a thread has died".into()).into()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            let share = job.done.load(Relaxed) as f64 / job.total.load(Relaxed).max(1) as f64;
            let show = || options.show.iter().try_for_each(|show| show.call1(py, (share,)).map(drop));
            if let Err(error) = py.check_signals().and_then(|()| show()) {
                job.is_cancelled.store(true, Relaxed);
                py.detach(|| outcome.recv_timeout(GRACE).ok());
                return Err(error);
            }
        }
    }

    /// Works on the tasks in parallel, and returns their results in order. The first failure stops the others.
    pub fn map<T: Sync, U: Send>(
        &self,
        threads: usize,
        tasks: &[T],
        work: impl Fn(&T) -> Result<U> + Sync,
    ) -> Result<Vec<U>> {
        self.total.store(tasks.len(), Relaxed);
        let step = |task: &T| {
            let result = (!self.is_cancelled.load(Relaxed)).then(|| catch_panic(|| work(task)))?;
            self.is_cancelled.fetch_or(result.is_err(), Relaxed);
            self.done.fetch_add(1, Relaxed);
            Some(result)
        };
        let results = parallel::map_on(threads, tasks, step).into_iter().flatten().collect::<Result<Vec<_>>>()?;
        if results.len() == tasks.len() { Ok(results) } else { Err(Error::Stopped(SIGINT)) }
    }
}
