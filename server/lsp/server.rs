//! The handlers. tower-lsp interleaves them at any `await`, so each changes or copies the buffers
//! before its first one.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use serde_json::{Value, json};
use tower_lsp::{
    Client, LanguageServer,
    jsonrpc::{Error, ErrorCode, Result},
    lsp_types::*,
};

use super::{
    capabilities::ClientFeatures,
    code_actions, commands,
    diagnostics::{Publisher, notify_overview_changed, refresh_annotations},
    documents::file_path,
    edit_command, language_features, navigation, rename,
    session::Session,
    task::BlockingTask,
    view::View,
};
use crate::{app, repo::CancelToken, text::path::RepoPath};

/// The protocol's code for a request that was sound and could not be met.
const REQUEST_FAILED: i64 = -32803;

pub struct Server {
    session: Arc<Session>,
    client: Client,
}

impl Server {
    pub fn new(client: Client, session: Arc<Session>) -> Self {
        tokio::spawn(Publisher::new(client.clone(), session.clone()).run());
        Self { session, client }
    }

    pub async fn reject_malformed(&self, params: Value) -> Result<Value> {
        Err(if params["parsed"] == true { Error::invalid_request() } else { Error::parse_error() })
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.session.cancel_tokens.get(&params.token).inspect(|cancel| cancel.cancel());
    }

    /// What `handoff.list` gives, for each repository that has a handoff, and on the unsaved text.
    pub async fn overview(&self) -> Result<Value> {
        self.session.shows_overview.store(true, Relaxed);
        let work = |session: &Session, _: &CancelToken| {
            let views = session.scan_workspace();
            let lists = views
                .iter()
                .filter(|it| it.project.workspace.entries().next().is_some())
                .map(|view| {
                    let mut list = app::list(&view.project.workspace, false).to_json();
                    list["root"] = json!(Url::from_directory_path(&view.snapshot.root).ok());
                    list
                });
            json!({"repositories": lists.collect::<Value>()})
        };
        self.run_blocking("Checking the handoffs", work).await
    }

    async fn run_blocking<T: Send + 'static>(
        &self,
        title: &str,
        work: impl FnOnce(&Session, &CancelToken) -> T + Send + 'static,
    ) -> Result<T> {
        let session = self.session.clone();
        BlockingTask::spawn(&self.client, &self.session, title, move |cancel| {
            work(&session, cancel)
        })
        .join()
        .await
    }

    /// Answers from the buffers as they are now.
    async fn with_view<T: Send + 'static>(
        &self,
        document: &TextDocumentIdentifier,
        work: impl FnOnce(&Session, &View, &RepoPath) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(open) = self.session.documents.get(&document.uri) else { return Ok(None) };
        let snapshot = self.session.documents.snapshot(&open.root);
        self.run_blocking("Reading the repository", move |session, cancel| {
            let view = View { cancel: cancel.clone(), ..session.view_if_relevant(snapshot)? };
            work(session, &view, &open.path)
        })
        .await
    }

    async fn with_position<T: Send + 'static>(
        &self,
        location: TextDocumentPositionParams,
        work: impl FnOnce(&View, &RepoPath, Position) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.with_view(&location.text_document, move |_, view, path| {
            work(view, path, location.position)
        })
        .await
    }

    async fn update_preferences(&self, settings: &Value) {
        if let Err(error) = self.session.set_preferences(settings) {
            self.client
                .show_message(MessageType::WARNING, format!("handoff: a setting is wrong: {error}"))
                .await;
        }
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let folders = params.workspace_folders.iter().flatten().map(|folder| &folder.uri);
        let folders =
            folders.chain(params.root_uri.iter().filter(|_| params.workspace_folders.is_none()));
        self.session.folders.send_replace(folders.filter_map(file_path).collect());
        let features = self
            .session
            .features
            .get_or_init(|| ClientFeatures::from_capabilities(&params.capabilities));
        self.update_preferences(&params.initialization_options.unwrap_or_default()).await;
        let version = Some(env!("CARGO_PKG_VERSION").to_owned());
        Ok(InitializeResult {
            capabilities: features.server_capabilities(),
            server_info: Some(ServerInfo { name: "handoff".to_owned(), version }),
        })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.session.documents.open(params.text_document, |file| self.session.find_root(file));
        self.session.notify_disk_changed();
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        let encoding = self.session.features().encoding;
        if self.session.documents.change(&uri, version, params.content_changes, encoding).is_some()
        {
            self.session.changed.notify_one();
        }
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.session.documents.save(&params.text_document.uri);
        self.session.notify_disk_changed();
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session.documents.close(&params.text_document.uri);
        self.session.notify_disk_changed();
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.session.notify_disk_changed();
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let paths = |folders: &[WorkspaceFolder]| {
            folders.iter().filter_map(|it| file_path(&it.uri)).collect::<Vec<_>>()
        };
        self.session.folders.send_modify(|folders| {
            folders.retain(|folder| !paths(&params.event.removed).contains(folder));
            folders.extend(paths(&params.event.added));
        });
        self.session.workspace_roots.send_modify(|roots| roots.clear());
        self.session.changed.notify_one();
        notify_overview_changed(&self.client, &self.session).await;
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.update_preferences(&params.settings).await;
        refresh_annotations(&self.client, &self.session);
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.with_position(params.text_document_position_params, language_features::hover).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        Ok(self
            .with_position(params.text_document_position, language_features::completion)
            .await?
            .map(Into::into))
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        Ok(self
            .with_position(params.text_document_position_params, navigation::definition)
            .await?
            .map(Into::into))
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_declaration = params.context.include_declaration;
        self.with_position(params.text_document_position, move |view, path, at| {
            navigation::references(view, path, at, with_declaration)
        })
        .await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.with_view(&params.text_document, |_, view, path| {
            navigation::document_links(view, path)
        })
        .await
    }

    async fn document_link_resolve(&self, link: DocumentLink) -> Result<DocumentLink> {
        let Ok(location) = serde_json::from_value(link.data.clone().unwrap_or_default()) else {
            return Ok(link);
        };
        Ok(DocumentLink {
            target: self
                .with_position(location, navigation::definition)
                .await?
                .map(navigation::link_target),
            ..link
        })
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        let nests = self.session.features().nests_symbols;
        self.with_view(&params.text_document, move |_, view, path| {
            navigation::document_symbols(view, path, nests)
        })
        .await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        self.run_blocking("Finding the handoffs", move |session, _| {
            Some(navigation::workspace_symbols(&session.scan_workspace(), &params.query))
        })
        .await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.with_position(params, rename::prepare).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let rename = move |view: &View, path: &RepoPath, at| {
            rename::rename(view, path, at, &params.new_name)
        };
        let refusal = |message: String| Error {
            code: ErrorCode::ServerError(REQUEST_FAILED),
            message: message.into(),
            data: None,
        };
        match self.with_position(params.text_document_position, rename).await? {
            Some(_) if !self.session.features().renames_files => {
                Err(refusal("this editor cannot rename a file for a server".to_owned()))
            }
            edits => Ok(edits
                .transpose()
                .map_err(|error| refusal(format!("{error:#}")))?
                .map(|it| it.finish(true))),
        }
    }

    async fn will_rename_files(&self, params: RenameFilesParams) -> Result<Option<WorkspaceEdit>> {
        let edits = self
            .run_blocking("Finding the links", move |session, _| {
                rename::will_rename(session, &params.files)
            })
            .await?;
        Ok((!edits.is_empty()).then(|| edits.finish(self.session.features().versioned_edits)))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let is_wanted = self.session.preferences.borrow().code_lens;
        self.with_view(&params.text_document, move |_, view, path| {
            language_features::code_lenses(view, path).filter(|_| is_wanted)
        })
        .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let is_wanted = self.session.preferences.borrow().inlay_hints;
        self.with_view(&params.text_document, move |_, view, path| {
            language_features::inlay_hints(view, path, params.range).filter(|_| is_wanted)
        })
        .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let actions = move |session: &Session, view: &View, path: &RepoPath| {
            code_actions::code_actions(session, view, path, params.range, &params.context)
        };
        self.with_view(&params.text_document, actions).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        if !self.session.features().command_names().contains(&params.command) {
            return Err(Error::invalid_params(format!("there is no command {}", params.command)));
        }
        if params.command == edit_command::NAME {
            return edit_command::execute(self.client.clone(), params.arguments).await;
        }
        // Lua writes an empty object as an empty list.
        let argument = params
            .arguments
            .into_iter()
            .next()
            .filter(|first| !first.is_null() && *first != json!([]));
        let (client, session) = (self.client.clone(), self.session.clone());
        // Spawned, as a reply from the client to a handler that was cancelled would panic.
        let command = tokio::spawn(commands::execute(
            client,
            session,
            params.command,
            argument.unwrap_or(json!({})),
        ));
        command.await.map(Some).map_err(|_| Error::internal_error())
    }
}
