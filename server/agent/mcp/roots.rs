//! Asks the client which folders it is working in.
//!
//! Before version 2026-07-28 of the protocol, the server sends a request of its own. From that
//! version on, it answers the call with `input_required`, and the client repeats the call with the
//! roots attached.
#![allow(deprecated, reason = "only MCP's `roots` feature reports the client's current folder")]

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use percent_encoding::percent_decode_str;
use rmcp::{
    RoleServer,
    model::{
        CallToolRequestParams, InputRequest, InputRequiredResult, ListRootsRequest, ListRootsResult,
    },
    service::RequestContext,
};
use serde::Deserialize;
use tokio::{sync::Mutex, time::timeout};

use crate::agent::native_path;

const TIMEOUT: Duration = Duration::from_secs(2);

/// Replaces `TIMEOUT` after an unanswered request, so that a silent client delays only one call.
const SHORT_TIMEOUT: Duration = Duration::from_millis(200);

/// The key of our question in an `input_required` result, and of its answer in the repeated call.
const INPUT_KEY: &str = "roots";

pub enum Roots {
    Known(Vec<PathBuf>),
    /// The roots are not known yet. Sending this result makes the client repeat the call with them.
    InputRequired(InputRequiredResult),
}

#[derive(Default)]
pub struct ClientRoots {
    last_answer: Mutex<Vec<PathBuf>>,
    is_unresponsive: AtomicBool,
}

impl ClientRoots {
    /// Requests the roots for every call, because not every client announces a change.
    pub async fn for_call(
        &self,
        call: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Roots {
        if context.client_capabilities().is_none_or(|client| client.roots.is_none()) {
            return Roots::Known(Vec::new());
        }
        if context.protocol_version().is_none_or(|version| version.has_initialize()) {
            return Roots::Known(self.request(context).await);
        }
        if call.request_state.is_none() && call.input_responses.is_none() {
            let question = InputRequest::ListRoots(ListRootsRequest::default());
            let questions = [(INPUT_KEY.to_owned(), question)].into();
            // The client sends `state` back even if it gives no roots, so we do not ask twice.
            let state = INPUT_KEY.to_owned();
            return Roots::InputRequired(InputRequiredResult::new(Some(questions), Some(state)));
        }
        let answer = call.input_responses.as_ref().and_then(|answers| answers.get(INPUT_KEY));
        let answer = answer.and_then(|answer| ListRootsResult::deserialize(answer).ok());
        Roots::Known(answer.as_ref().map(root_folders).unwrap_or_default())
    }

    /// Sends `roots/list`. If the client gives no answer in time, its last answer is used.
    async fn request(&self, context: &RequestContext<RoleServer>) -> Vec<PathBuf> {
        let limit = if self.is_unresponsive.load(Relaxed) { SHORT_TIMEOUT } else { TIMEOUT };
        let answer = timeout(limit, context.peer.list_roots()).await;
        self.is_unresponsive.store(answer.is_err(), Relaxed);
        let mut roots = self.last_answer.lock().await;
        if let Ok(Ok(answer)) = answer {
            *roots = root_folders(&answer);
        }
        roots.clone()
    }
}

fn root_folders(answer: &ListRootsResult) -> Vec<PathBuf> {
    answer.roots.iter().filter_map(|root| local_path(&root.uri)).collect()
}

/// Returns the path in a `file:` URI, unless the URI names another host.
fn local_path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file://")?;
    let path = rest.strip_prefix("localhost").unwrap_or(rest);
    let path = percent_decode_str(path).decode_utf8().ok()?;
    path.starts_with('/').then(|| native_path(&path).to_owned())
}
