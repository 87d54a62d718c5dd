//! Threads that each work on a batch of their own. That scales better than spreading every
//! matrix product over all cores, which is what burn does when left alone.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Runs `work` with all the parallel loops inside it confined to one thread.
pub(crate) fn on_one_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started").install(work)
}

/// `work` of each item, in order, on as many cores as the run may use.
pub(crate) fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < items.len());
    let worker =
        || on_one_core(|| std::iter::from_fn(take).map(|index| (index, work(&items[index]))).collect::<Vec<_>>());
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..rayon::current_num_threads().min(items.len())).map(|_| scope.spawn(worker)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
