//! The language server: protocol in, protocol out.

mod capabilities;
mod code_actions;
mod command_args;
mod commands;
mod diagnostics;
mod documents;
mod edit_command;
mod edits;
mod language_features;
mod navigation;
mod pools;
mod positions;
mod projects;
mod quick_fixes;
mod rename;
mod server;
mod session;
mod task;
mod transport;
mod view;
mod watcher;

use std::{process::ExitCode, sync::Arc};

use anyhow::Result;
use tower_lsp::LspService;

use self::{server::Server, session::Session};

/// A command waits for the user to answer, and the default of 4 would let a few stall the server.
const MAX_HANDLERS: usize = 64;

/// Each handler and each repository's background check uses at most one blocking thread. The rest
/// are for standard output, reloads, and cancelled jobs that have not stopped yet. No blocking job
/// waits for another to start or for the client, so reaching the limit cannot cause a deadlock.
const MAX_BLOCKING_THREADS: usize = 2 * MAX_HANDLERS;

pub fn serve() -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(MAX_BLOCKING_THREADS)
        .enable_time()
        .build()?;
    let session = Arc::<Session>::default();
    let (input, reader) =
        transport::spawn_stdin_reader(runtime.handle().clone(), session.has_ended.clone());
    runtime.block_on(async {
        let (service, socket) = LspService::build(|client| Server::new(client, session))
            .custom_method(transport::MALFORMED_METHOD, Server::reject_malformed)
            .custom_method("handoff/overview", Server::overview)
            .custom_method("window/workDoneProgress/cancel", Server::cancel_progress)
            .finish();
        tower_lsp::Server::new(input, tokio::io::stdout(), socket)
            .concurrency_level(MAX_HANDLERS)
            .serve(service)
            .await;
    });
    // An analysis that is under way has nobody left to tell.
    runtime.shutdown_background();
    let was_shut_down = reader.try_recv().unwrap_or(false);
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
