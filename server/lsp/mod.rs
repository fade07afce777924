//! The language server: protocol in, protocol out.

mod actions;
mod diagnostics;
mod documents;
mod positions;
mod projects;
mod server;
mod transport;
mod view;

use std::process::ExitCode;

use anyhow::Result;
use tower_lsp::LspService;

use self::server::Server;

pub fn serve() -> Result<ExitCode> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_time().build()?;
    let (input, reader) = transport::guarded_stdin(runtime.handle().clone());
    runtime.block_on(async {
        let (service, socket) = LspService::build(Server::new)
            .custom_method(transport::MALFORMED, Server::malformed)
            .finish();
        tower_lsp::Server::new(input, tokio::io::stdout(), socket).serve(service).await;
    });
    // An analysis that is under way has nobody left to tell.
    runtime.shutdown_background();
    let was_shut_down = reader.try_recv().unwrap_or(false);
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
