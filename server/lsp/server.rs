//! The request handlers. tower-lsp can switch to another handler at any `await`, so each handler
//! updates or copies the open buffers before its first `await`.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use serde_json::{Value, json};
use tower_lsp::{
    Client, LanguageServer,
    jsonrpc::{Error, ErrorCode, Result},
    lsp_types::*,
};

use super::{
    capabilities::ClientFeatures, code_actions, commands, diagnostics, documents::file_path,
    language_features, navigation, rename, session::Session, task::BlockingTask, view::View,
};
use crate::{
    ide::{self, Cursor},
    model::Document,
    repo::CancelToken,
    text::markup::break_links,
};

/// The protocol's error code for a valid request that could not be carried out.
const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

pub struct Server {
    pub session: Arc<Session>,
}

impl Server {
    pub fn new(client: Client) -> Self {
        let session = Arc::new(Session::new(client));
        tokio::spawn(diagnostics::publish_on_changes(session.clone()));
        Self { session }
    }

    pub async fn reject_malformed(&self, params: Value) -> Result<Value> {
        Err(serde_json::from_value(params).unwrap_or_else(|_| Error::invalid_request()))
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        if let Some(token) = self.session.cancel_tokens.get(&params.token) {
            token.cancel();
        }
    }

    /// Lists the handoffs of every repository like `handoff.list`, but includes unsaved edits.
    pub async fn overview(&self) -> Result<Value> {
        self.session.shows_overview.store(true, Relaxed);
        let list_all = |session: &Session, cancel: &CancelToken| {
            let views = session.scan_workspace().into_iter();
            let views = views.map(|view| View { cancel: cancel.clone(), ..view });
            json!({"repositories": Vec::from_iter(views.filter_map(|view| view.overview()))})
        };
        BlockingTask::spawn(&self.session, "Checking the handoffs", list_all).join().await
    }

    /// Returns the range of each unanswered prompt in a file, or `None` if it is not a handoff.
    pub async fn prompts(&self, document: TextDocumentIdentifier) -> Result<Option<Vec<Range>>> {
        self.with_document(&document, language_features::prompts).await
    }

    /// Runs `work` on the current text of an open file. Returns `None` if it is not a handoff.
    async fn with_document<T: Send + 'static>(
        &self,
        document: &TextDocumentIdentifier,
        work: impl FnOnce(&View, &Document) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(open) = self.session.documents.get(&document.uri) else { return Ok(None) };
        let snapshot = self.session.documents.snapshot(&open.root);
        let work = move |session: &Session, cancel: &CancelToken| {
            let view = View { cancel: cancel.clone(), ..session.view_if_relevant(snapshot)? };
            let result = work(&view, view.workspace().document(&open.path)?);
            view.workspace().repo.release_memory();
            result
        };
        BlockingTask::spawn(&self.session, "Reading the repository", work).join().await
    }

    async fn with_cursor<T: Send + 'static>(
        &self,
        params: TextDocumentPositionParams,
        work: impl FnOnce(&View, Cursor) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.with_document(&params.text_document, move |view, document| {
            let handoff = view.workspace().entry_for(&document.path)?;
            work(view, Cursor { handoff, document, offset: view.offset(document, params.position) })
        })
        .await
    }
}

fn folder_paths(folders: &[WorkspaceFolder]) -> Vec<std::path::PathBuf> {
    folders.iter().filter_map(|folder| file_path(&folder.uri)).collect()
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.session.folders.send_replace(match &params.workspace_folders {
            Some(folders) => folder_paths(folders),
            None => params.root_uri.iter().filter_map(file_path).collect(),
        });
        let settings = params.initialization_options.unwrap_or_default();
        let options = serde_json::from_value(settings.clone()).unwrap_or_default();
        let features =
            self.session.features.get_or_init(|| ClientFeatures::new(params.capabilities, options));
        self.session.set_preferences(&settings).await;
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
        if self.session.documents.change(params, self.session.features().encoding).is_some() {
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
        self.session.folders.send_modify(|folders| {
            folders.retain(|folder| !folder_paths(&params.event.removed).contains(folder));
            folders.extend(folder_paths(&params.event.added));
        });
        self.session.scanned_roots.send_modify(|roots| roots.clear());
        self.session.changed.notify_one();
        self.session.notify_overview_changed().await;
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.session.set_preferences(&params.settings).await;
        self.session.refresh_annotations();
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.with_cursor(params.text_document_position_params, language_features::hover).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.with_cursor(params.text_document_position, language_features::completion).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let position = params.text_document_position_params;
        Ok(self.with_cursor(position, navigation::definition).await?.map(Into::into))
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.with_cursor(params.text_document_position, move |view, cursor| {
            let locations = ide::references(cursor, params.context.include_declaration);
            Some(locations.iter().filter_map(|location| view.location(location)).collect())
        })
        .await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.with_document(&params.text_document, navigation::document_links).await
    }

    async fn document_link_resolve(&self, mut link: DocumentLink) -> Result<DocumentLink> {
        if let Ok(position) = serde_json::from_value(link.data.clone().unwrap_or_default()) {
            let definition = self.with_cursor(position, navigation::definition).await?;
            link.target = definition.map(navigation::link_target);
        }
        Ok(link)
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        self.with_document(&params.text_document, navigation::document_symbols).await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        let search = move |session: &Session, _: &CancelToken| {
            Some(navigation::workspace_symbols(&session.scan_workspace(), &params.query))
        };
        BlockingTask::spawn(&self.session, "Finding the handoffs", search).join().await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.with_cursor(params, rename::prepare).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let edit = self.with_cursor(params.text_document_position, move |view, cursor| {
            let (_, handoff) = ide::rename_target(cursor)?;
            Some(rename::rename(view, handoff, &params.new_name))
        });
        // Editors show this error in a notification.
        let result = edit.await?.transpose().map_err(|error| break_links(&format!("{error:#}")));
        result.map_err(|message| Error { message: message.into(), ..Error::new(REQUEST_FAILED) })
    }

    async fn will_rename_files(&self, params: RenameFilesParams) -> Result<Option<WorkspaceEdit>> {
        let work = move |session: &Session, _: &_| rename::will_rename(session, &params.files);
        BlockingTask::spawn(&self.session, "Finding the links", work).join().await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        if !self.session.preferences.borrow().code_lens {
            return Ok(None);
        }
        self.with_document(&params.text_document, language_features::code_lenses).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        if !self.session.preferences.borrow().inlay_hints {
            return Ok(None);
        }
        self.with_document(&params.text_document, move |view, document| {
            language_features::inlay_hints(view, document, params.range)
        })
        .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let session = self.session.clone();
        self.with_document(&params.text_document.clone(), move |view, document| {
            code_actions::code_actions(&session, view, document, &params)
        })
        .await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        // A command runs in its own task, because tower-lsp panics when the client replies to a
        // request from a handler that has been cancelled.
        let task = tokio::spawn(commands::run(self.session.clone(), params));
        task.await.map_err(|_| Error::internal_error())?.map(Some)
    }
}
