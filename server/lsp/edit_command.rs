//! Offers code actions to a client that takes only commands.
//!
//! A command cannot hold an edit of its own. The edit becomes the argument of `handoff.applyEdit`,
//! and running that command asks the client to apply it.

use serde_json::{Value, json};
use tower_lsp::{
    Client,
    jsonrpc::{Error, Result},
    lsp_types::{CodeAction, Command, WorkspaceEdit},
};

use super::capabilities::ClientFeatures;

pub const NAME: &str = "handoff.applyEdit";

/// Returns `None` for an edit if the client cannot be asked to apply one.
pub fn as_command(action: CodeAction, features: &ClientFeatures) -> Option<Command> {
    match action.edit {
        Some(edit) => features
            .needs_edit_command()
            .then(|| Command::new(action.title, NAME.to_owned(), Some(vec![json!(edit)]))),
        None => action.command,
    }
}

pub async fn execute(client: Client, arguments: Vec<Value>) -> Result<Option<Value>> {
    let argument = arguments.into_iter().next().unwrap_or_default();
    let edit: WorkspaceEdit = serde_json::from_value(argument).map_err(|error| {
        Error::invalid_params(format!("{NAME} takes a workspace edit: {error}"))
    })?;
    // The request runs in its own task, because a reply to a cancelled handler would panic.
    let request = tokio::spawn(async move { client.apply_edit(edit).await });
    let response = request.await.map_err(|_| Error::internal_error())??;
    Ok(Some(json!(response)))
}
