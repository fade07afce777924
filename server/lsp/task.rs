//! Runs blocking work on another thread, with cancellation and a progress indicator.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use tokio::{sync::oneshot, task::JoinHandle, time::timeout};
use tower_lsp::{
    jsonrpc::{Error, Result},
    lsp_types::{
        ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress,
        WorkDoneProgressBegin, WorkDoneProgressCreateParams, notification::Progress,
        request::WorkDoneProgressCreate,
    },
};

use super::session::Session;
use crate::repo::CancelToken;

/// Work that finishes sooner than this shows no progress, because the indicator would flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);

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
        let progress = start_progress(session, title, Some(cancel.clone()));
        let (token, span) = (cancel.clone(), tracing::info_span!("job", title));
        let handle = session.spawn_blocking(move |session| {
            let (_progress, _span) = (progress, span.entered());
            let started = Instant::now();
            let result = (!token.is_cancelled()).then(|| work(session, &token));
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

/// Shows a progress indicator until the returned sender is dropped.
pub fn start_progress(
    session: &Arc<Session>,
    title: &str,
    cancel: Option<CancelToken>,
) -> oneshot::Sender<()> {
    static NEXT_TOKEN: AtomicI32 = AtomicI32::new(0);
    let (sender, mut ended) = oneshot::channel();
    let (session, title) = (session.clone(), title.to_owned());
    tokio::spawn(async move {
        if !session.features().shows_progress || timeout(PROGRESS_DELAY, &mut ended).await.is_ok() {
            return;
        }
        let token = ProgressToken::Number(NEXT_TOKEN.fetch_add(1, Relaxed));
        let create = WorkDoneProgressCreateParams { token: token.clone() };
        if session.client.send_request::<WorkDoneProgressCreate>(create).await.is_err() {
            return;
        }
        let report = |progress| {
            let value = ProgressParamsValue::WorkDone(progress);
            let params = ProgressParams { token: token.clone(), value };
            session.client.send_notification::<Progress>(params)
        };
        let cancellable = Some(cancel.is_some());
        let begin = WorkDoneProgressBegin { title, cancellable, ..Default::default() };
        session.cancel_tokens.insert(token.clone(), cancel.unwrap_or_default());
        report(WorkDoneProgress::Begin(begin)).await;
        ended.await.ok();
        session.cancel_tokens.remove(&token);
        report(WorkDoneProgress::End(Default::default())).await;
    });
    sender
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
