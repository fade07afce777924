//! The language server. It converts protocol messages to calls into `ide` and `app`, and back.

mod assessments;
mod capabilities;
mod code_actions;
mod command_args;
mod commands;
mod diagnostics;
mod documents;
mod edits;
mod language_features;
mod navigation;
mod pages;
mod pools;
mod positions;
mod progress;
mod projects;
mod quick_fixes;
mod rename;
mod server;
mod session;
mod task;
mod transport;
mod view;
mod watcher;

use std::process::ExitCode;

use anyhow::Result;
use tower_lsp::LspService;

use self::server::Server;
use crate::agent::installation::refresh_home_copy;

/// The most requests that are handled at once. Commands can wait for the user, so with tower-lsp's
/// default of 4, a few of them would stall the server.
const MAX_HANDLERS: usize = 64;

/// Each handler and each repository's background check uses at most one blocking thread. The other
/// threads serve standard output, reloads, and cancelled jobs that are still running. The limit
/// cannot cause a deadlock: no blocking job waits for the client or for another job to start.
const MAX_BLOCKING_THREADS: usize = 2 * MAX_HANDLERS;

pub fn serve() -> Result<ExitCode> {
    // On Windows this fails while an agent runs the copy. The next start then tries again.
    std::thread::spawn(|| refresh_home_copy().inspect_err(|error| tracing::warn!("{error:#}")));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(MAX_BLOCKING_THREADS)
        .enable_time()
        .build()?;
    let shutdown_flag = runtime.block_on(async {
        let (service, socket) = LspService::build(Server::new)
            .custom_method(transport::MALFORMED_METHOD, Server::reject_malformed)
            .custom_method("handoff/overview", Server::overview)
            .custom_method("handoff/prompts", Server::prompts)
            .custom_method("window/workDoneProgress/cancel", Server::cancel_progress)
            .finish();
        let disconnected = service.inner().session.disconnected.clone();
        let (input, shutdown_flag) = transport::spawn_stdin_reader(disconnected);
        let server = tower_lsp::Server::new(input, tokio::io::stdout(), socket);
        server.concurrency_level(MAX_HANDLERS).serve(service).await;
        shutdown_flag
    });
    // The client has gone, so there is no reason to wait for running checks.
    runtime.shutdown_background();
    Ok(if shutdown_flag.try_recv() == Ok(true) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
