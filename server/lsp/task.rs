//! Runs blocking work on another thread, with cancellation and a progress indicator.

use std::{sync::Arc, time::Instant};

use tokio::task::JoinHandle;
use tower_lsp::jsonrpc::{Error, Result};

use super::{progress::ProgressIndicator, session::Session};
use crate::repo::CancelToken;

/// A running job. Dropping it cancels the job, which happens when the client cancels a request.
pub struct BlockingTask<T> {
    cancel: CancelToken,
    handle: JoinHandle<Option<T>>,
}

impl<T: Send + 'static> BlockingTask<T> {
    pub fn spawn(
        session: &Arc<Session>,
        title: &str,
        work: impl FnOnce(&Session, &CancelToken) -> T + Send + 'static,
    ) -> Self {
        let cancel = CancelToken::default();
        let progress = ProgressIndicator::start(session, title, Some(cancel.clone()));
        let (token, span) = (cancel.clone(), tracing::info_span!("job", title));
        let handle = session.spawn_blocking(move |session| {
            let _span = span.entered();
            let started = Instant::now();
            let result = (!token.is_cancelled()).then(|| progress.run(|| work(session, &token)));
            let cancelled = token.is_cancelled();
            tracing::info!(elapsed = ?started.elapsed(), cancelled, "finished");
            // The result of a cancelled job may be incomplete.
            if cancelled { None } else { result }
        });
        Self { cancel, handle }
    }

    pub fn is_finished(&self) -> bool {
        self.handle.is_finished()
    }

    /// Waits for the result. If the job panics, this returns an error and the server keeps running.
    pub async fn join(&mut self) -> Result<T> {
        let result = (&mut self.handle).await.map_err(|_| Error::internal_error())?;
        result.ok_or_else(Error::request_cancelled)
    }
}

impl<T> Drop for BlockingTask<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Runs work that cannot be cancelled on another thread, and shows its progress.
pub fn spawn_with_progress<T: Send + 'static>(
    session: &Arc<Session>,
    title: &str,
    work: impl FnOnce(&Session) -> T + Send + 'static,
) -> JoinHandle<T> {
    let progress = ProgressIndicator::start(session, title, None);
    session.spawn_blocking(move |session| progress.run(|| work(session)))
}

#[cfg(test)]
mod tests {
    use tower_lsp::LspService;

    use super::*;
    use crate::lsp::server::Server;

    #[tokio::test]
    async fn a_panic_fails_only_its_own_request() {
        let (service, _socket) = LspService::new(Server::new);
        let session = &service.inner().session;
        let start = |work: fn() -> u8| BlockingTask::spawn(session, "Work", move |_, _| work());
        let on_another_thread = || rayon::join(|| 1, || -> u8 { panic!("test panic") }).0;
        assert_eq!(start(on_another_thread).join().await, Err(Error::internal_error()));
        assert_eq!(start(|| 7).join().await, Ok(7));
    }
}
