//! Threads that each work on a batch of their own. That scales better than spreading every
//! matrix product over all cores, which is what burn does when left alone.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::ScopedJoinHandle;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// As many threads as were asked for, or else one for each core.
pub(crate) fn count(threads: Option<usize>) -> usize {
    threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Starts the threads that the whole process shares.
pub(crate) fn start(threads: Option<usize>) -> Result<()> {
    let threads = count(threads);
    let pool = ThreadPoolBuilder::new().num_threads(threads).build_global();
    pool.map_err(|error| Error::Failed(format!("cannot start {threads} threads: {error}")))
}

/// Runs `work` with all the parallel loops inside it confined to one thread.
pub(crate) fn on_one_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    pool(1).install(work)
}

pub(crate) fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().expect("a thread can be started")
}

pub(crate) fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The run's cores, divided into equal pools.
pub(crate) struct CorePools(Vec<ThreadPool>);

impl CorePools {
    pub fn new(most: usize) -> Self {
        let cores = rayon::current_num_threads();
        Self((0..cores.min(most)).map(|_| pool(cores / cores.min(most))).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Runs `work` on all items at once, each in its own pool while there are enough, and returns the results in order.
    pub fn run<T: Sync, U: Send>(&self, items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
        let work = &work;
        std::thread::scope(|scope| {
            let pools = items.iter().zip(self.0.iter().cycle());
            let threads: Vec<_> = pools.map(|(item, pool)| scope.spawn(move || pool.install(|| work(item)))).collect();
            threads.into_iter().map(join).collect()
        })
    }
}

/// Runs `work` on each item, on as many cores as the run may use, and returns the results in order.
pub(crate) fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    map_on(rayon::current_num_threads(), items, work)
}

/// Like [`map`], but on the given number of threads.
pub(crate) fn map_on<T: Sync, U: Send>(threads: usize, items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < items.len());
    let worker =
        || on_one_core(|| std::iter::from_fn(take).map(|index| (index, work(&items[index]))).collect::<Vec<_>>());
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads.min(items.len())).map(|_| scope.spawn(worker)).collect();
        threads.into_iter().flat_map(join).collect()
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
