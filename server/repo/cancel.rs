//! Ends a long search early.

use std::{
    cell::RefCell,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Result, ensure};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Its clones are one flag.
#[derive(Clone, Default)]
pub struct CancelToken(Arc<AtomicBool>);

thread_local! {
    /// Searches share their caches, so the flag goes with the threads of one, and not with the data.
    static CURRENT_TOKEN: RefCell<Option<CancelToken>> = const { RefCell::new(None) };
}

impl CancelToken {
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// `None` if it was cancelled, since what `work` gives then is not to be trusted.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Option<T> {
        // Each new thread would leave the allocator with memory that no other uses.
        static IDLE: Mutex<Vec<ThreadPool>> = Mutex::new(Vec::new());
        let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = idle().pop();
        let threads = kept.or_else(|| ThreadPoolBuilder::new().build().ok())?;
        threads.broadcast(|_| CURRENT_TOKEN.set(Some(self.clone())));
        let result = threads.install(work);
        idle().push(threads);
        Some(result).filter(|_| !self.is_cancelled())
    }
}

/// An error is never remembered, so a search that ends here leaves nothing half-known.
pub(super) fn check() -> Result<()> {
    ensure!(
        !CURRENT_TOKEN.with_borrow(|own| own.as_ref().is_some_and(CancelToken::is_cancelled)),
        "it was cancelled"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{app, testing::Sandbox};

    #[test]
    fn a_cancelled_search_stops_and_spoils_no_later_one() {
        let repo = Sandbox::new();
        repo.write("a.py", "def warm_up(): pass\n");
        repo.write("HANDOFF.md", "`warm_up` works.\n");
        repo.commit("Start");
        repo.remove("a.py");
        repo.commit("Drop it");
        let (project, cancel) = (repo.project(), CancelToken::default());
        let entries: Vec<_> = project.workspace.entries().collect();
        let search = || app::gather_evidence(&project.workspace, &entries);
        cancel.cancel();
        assert!(cancel.run(|| assert!(search().has_history_error())).is_none());
        assert_eq!(
            CancelToken::default().run(search).unwrap().stale_mentions(&entries[0]).count(),
            1
        );
    }
}
