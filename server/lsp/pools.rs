//! The server's two thread pools, each with one thread for each core.
//!
//! A job runs on one of tokio's blocking threads, and uses a pool only for its parallel sections.
//! The request pool is rayon's global pool, and runs short sections such as listing the files.
//! History searches can keep every thread of a pool busy for seconds, so they run in the background
//! pool, where they cannot delay a quick request such as completion.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// `None` if the threads could not be started.
static BACKGROUND_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().thread_name(|index| format!("background-{index}")).build();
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
    use std::{sync::Barrier, thread};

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
