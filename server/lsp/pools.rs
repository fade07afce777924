//! The server's two thread pools.
//!
//! A job runs on one of tokio's blocking threads, and uses a pool only for its parallel sections.
//! The request pool is rayon's global pool, and runs short sections such as listing the files.
//! History searches can keep every thread of a pool busy for seconds, so they run in the background
//! pool, where they cannot delay a quick request such as completion. That pool leaves one core
//! free, so that it does not slow down typing either.

use std::{num::NonZero, sync::LazyLock, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Each thread has caches of its own, so more threads would cost more memory than they save time.
const MAX_BACKGROUND_THREADS: usize = 4;

/// `None` if the threads could not be started.
static BACKGROUND_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let builder = ThreadPoolBuilder::new()
        .num_threads(cores.saturating_sub(1).clamp(1, MAX_BACKGROUND_THREADS));
    let pool = builder.thread_name(|index| format!("background-{index}")).build();
    pool.inspect_err(|error| tracing::warn!("cannot start the background pool: {error}")).ok()
});

/// Runs `work` and all of its parallel sections in the background pool, and waits for the result.
pub fn in_background<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let span = tracing::Span::current();
    match &*BACKGROUND_POOL {
        Some(pool) => pool.install(|| span.in_scope(work)),
        None => work(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use rayon::prelude::*;

    use super::*;

    #[test]
    fn a_request_runs_while_every_background_thread_is_busy() {
        let barrier = Barrier::new(in_background(rayon::current_num_threads) + 1);
        let block = |_: rayon::BroadcastContext| [barrier.wait(), barrier.wait()];
        thread::scope(|scope| {
            scope.spawn(|| in_background(|| rayon::broadcast(block)));
            barrier.wait();
            assert_eq!((1..=100).into_par_iter().sum::<u32>(), 5050);
            barrier.wait();
        });
    }
}
