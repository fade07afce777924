//! Shows in the editor what a slow job is doing.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::{sync::watch, time::timeout};
use tower_lsp::lsp_types::{
    MessageType, ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress,
    WorkDoneProgressBegin, WorkDoneProgressCreateParams, WorkDoneProgressReport,
    notification::Progress, request::WorkDoneProgressCreate,
};

use super::session::Session;
use crate::{
    progress::{self, Activity, ActivityKind},
    repo::CancelToken,
    text::markup::break_links,
};

/// Work that finishes sooner than this shows no progress, because the indicator would flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);

type Activities = watch::Receiver<Option<Activity>>;

/// The indicator is shown until this is dropped.
pub struct ProgressIndicator(watch::Sender<Option<Activity>>);

impl ProgressIndicator {
    pub fn start(session: &Arc<Session>, title: &str, cancel: Option<CancelToken>) -> Self {
        let (sender, mut activities) = watch::channel(None);
        let (session, title) = (session.clone(), title.to_owned());
        tokio::spawn(async move {
            if timeout(PROGRESS_DELAY, activities.wait_for(|_| false)).await.is_ok() {
                return;
            }
            if session.features().shows_progress {
                show_indicator(&session, title, cancel, activities).await;
            } else {
                show_wait(&session, activities).await;
            }
        });
        Self(sender)
    }

    /// Runs `work` on this thread, shows its activities, and then ends the indicator.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        progress::listen(move |activity| drop(self.0.send_replace(activity.cloned())), work)
    }
}

async fn show_indicator(
    session: &Session,
    title: String,
    cancel: Option<CancelToken>,
    mut activities: Activities,
) {
    static NEXT_TOKEN: AtomicI32 = AtomicI32::new(0);
    let token = ProgressToken::Number(NEXT_TOKEN.fetch_add(1, Relaxed));
    let create = WorkDoneProgressCreateParams { token: token.clone() };
    if session.client.send_request::<WorkDoneProgressCreate>(create).await.is_err() {
        return;
    }
    let report = |progress| {
        let value = ProgressParamsValue::WorkDone(progress);
        session.client.send_notification::<Progress>(ProgressParams { token: token.clone(), value })
    };
    let describe = |activities: &mut Activities| {
        let activity = activities.borrow_and_update();
        activity.as_ref().filter(|it| it.text != title).map(|it| break_links(&it.text))
    };
    let (cancellable, message) = (Some(cancel.is_some()), describe(&mut activities));
    let begin =
        WorkDoneProgressBegin { title: title.clone(), cancellable, message, percentage: None };
    session.cancel_tokens.insert(token.clone(), cancel.unwrap_or_default());
    report(WorkDoneProgress::Begin(begin)).await;
    while activities.changed().await.is_ok() {
        // Without a message, the editor would go on showing the previous one.
        let message = Some(describe(&mut activities).unwrap_or_else(|| "Working".to_owned()));
        report(WorkDoneProgress::Report(WorkDoneProgressReport { message, ..Default::default() }))
            .await;
    }
    session.cancel_tokens.remove(&token);
    report(WorkDoneProgress::End(Default::default())).await;
}

/// An editor without progress indicators gets a message, but only for a wait, which may never end.
async fn show_wait(session: &Session, mut activities: Activities) {
    let is_wait =
        |it: &Option<Activity>| it.as_ref().is_some_and(|it| it.kind == ActivityKind::Waiting);
    let wait = activities.wait_for(is_wait).await.ok().and_then(|activity| activity.clone());
    if let Some(wait) = wait {
        session.show_message(MessageType::INFO, &format!("handoff: {}…", wait.text)).await;
    }
}
