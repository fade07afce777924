//! Work that blocks: it runs aside, shows its progress if it takes long, and can be cancelled.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use tokio::{
    sync::oneshot,
    task::{JoinHandle, spawn_blocking},
    time::timeout,
};
use tower_lsp::{
    Client,
    jsonrpc::{Error, Result},
    lsp_types::{
        ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress,
        WorkDoneProgressBegin, WorkDoneProgressCreateParams, notification::Progress,
        request::WorkDoneProgressCreate,
    },
};

use super::session::Session;
use crate::repo::CancelToken;

/// Progress on quicker work would only flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);

/// Dropping it cancels it, as happens to a request that the client cancels.
pub struct BlockingTask<T> {
    cancel: CancelToken,
    handle: JoinHandle<Option<T>>,
}

impl<T: Send + 'static> BlockingTask<T> {
    pub fn spawn(
        client: &Client,
        session: &Arc<Session>,
        title: &str,
        work: impl FnOnce(&CancelToken) -> T + Send + 'static,
    ) -> Self {
        let cancel = CancelToken::default();
        let progress = start_progress(client, session, title, Some(cancel.clone()));
        let (token, span) = (cancel.clone(), tracing::info_span!("job", title));
        let handle = spawn_blocking(move || {
            let (_progress, _span, started) = (progress, span.entered(), Instant::now());
            let result = (!token.is_cancelled()).then(|| work(&token));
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

    /// A panic costs this work alone.
    pub async fn join(&mut self) -> Result<T> {
        (&mut self.handle)
            .await
            .map_err(|_| Error::internal_error())?
            .ok_or_else(Error::request_cancelled)
    }
}

impl<T> Drop for BlockingTask<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Shows progress until what it gives is dropped.
pub fn start_progress(
    client: &Client,
    session: &Arc<Session>,
    title: &str,
    cancel: Option<CancelToken>,
) -> oneshot::Sender<()> {
    static NEXT_TOKEN: AtomicI32 = AtomicI32::new(0);
    let (sender, mut ended) = oneshot::channel();
    let (client, session, title) = (client.clone(), session.clone(), title.to_owned());
    tokio::spawn(async move {
        if !session.features().shows_progress || timeout(PROGRESS_DELAY, &mut ended).await.is_ok() {
            return;
        }
        let token = ProgressToken::Number(NEXT_TOKEN.fetch_add(1, Relaxed));
        let create = WorkDoneProgressCreateParams { token: token.clone() };
        if client.send_request::<WorkDoneProgressCreate>(create).await.is_err() {
            return;
        }
        let tell = |progress| {
            let value = ProgressParamsValue::WorkDone(progress);
            client.send_notification::<Progress>(ProgressParams { token: token.clone(), value })
        };
        let begin = WorkDoneProgressBegin {
            title,
            cancellable: Some(cancel.is_some()),
            ..Default::default()
        };
        session.cancel_tokens.insert(token.clone(), cancel.unwrap_or_default());
        tell(WorkDoneProgress::Begin(begin)).await;
        ended.await.ok();
        session.cancel_tokens.remove(&token);
        tell(WorkDoneProgress::End(Default::default())).await;
    });
    sender
}

#[cfg(test)]
mod tests {
    use tower_lsp::LspService;

    use super::*;
    use crate::lsp::server::Server;

    #[tokio::test]
    async fn a_panic_is_one_requests_error() {
        let (session, mut own) = (Arc::<Session>::default(), None);
        let _service =
            LspService::new(|client| Server::new(own.insert(client).clone(), session.clone()));
        let start = |work: fn() -> u8| {
            BlockingTask::spawn(own.as_ref().unwrap(), &session, "Work", move |_| work())
        };
        let on_another_thread = || rayon::join(|| 1, || -> u8 { panic!("a fault") }).0;
        assert_eq!(start(on_another_thread).join().await, Err(Error::internal_error()));
        assert_eq!(start(|| 7).join().await, Ok(7));
    }
}
