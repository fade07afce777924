//! Ends a long search early.

use std::{
    cell::OnceCell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Result, ensure};

/// Its clones are one flag.
#[derive(Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

thread_local! {
    /// Searches share their caches, so the flag goes with the threads of one, and not with the data.
    static OWN: OnceCell<Cancel> = const { OnceCell::new() };
}

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// `None` if it was cancelled, since what `work` gives then is not to be trusted.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Option<T> {
        let cancel = self.clone();
        let threads = rayon::ThreadPoolBuilder::new()
            .start_handler(move |_| drop(OWN.with(|own| own.set(cancel.clone()))));
        Some(threads.build().ok()?.install(work)).filter(|_| !self.is_set())
    }
}

/// An error is never remembered, so a search that ends here leaves nothing half-known.
pub(super) fn check() -> Result<()> {
    ensure!(!OWN.with(|own| own.get().is_some_and(Cancel::is_set)), "it was cancelled");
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
        let (project, cancel) = (repo.project(), Cancel::default());
        let entries: Vec<_> = project.workspace.entries().collect();
        let search = || app::gather(&project.workspace, &entries);
        cancel.set();
        assert!(cancel.run(|| assert!(search().is_unreadable())).is_none());
        assert_eq!(Cancel::default().run(search).unwrap().stale(&entries[0]).count(), 1);
    }
}
