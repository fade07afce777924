//! What the client and the server can do.

use tower_lsp::lsp_types::*;

use super::{commands, positions::Encoding, quick_fixes::FIX_ALL};

/// What was agreed with the client.
#[derive(Default)]
pub struct Terms {
    pub encoding: Encoding,
    pub versioned_edits: bool,
    pub renames_files: bool,
    /// Whether it can put a question to the user.
    pub asks: bool,
    pub shows_progress: bool,
    pub refreshes_lenses: bool,
    pub refreshes_hints: bool,
    pub nests_symbols: bool,
}

impl Terms {
    pub fn of(client: &ClientCapabilities) -> Self {
        let workspace = client.workspace.clone().unwrap_or_default();
        let (window, edits) = (
            client.window.clone().unwrap_or_default(),
            workspace.workspace_edit.unwrap_or_default(),
        );
        let symbols = client.text_document.as_ref().and_then(|it| it.document_symbol.as_ref());
        Self {
            encoding: Encoding::agreed_with(client),
            versioned_edits: edits.document_changes == Some(true),
            renames_files: edits
                .resource_operations
                .is_some_and(|all| all.contains(&ResourceOperationKind::Rename)),
            asks: window.show_message.is_some(),
            shows_progress: window.work_done_progress == Some(true),
            refreshes_lenses: workspace
                .code_lens
                .is_some_and(|it| it.refresh_support == Some(true)),
            refreshes_hints: workspace
                .inlay_hint
                .is_some_and(|it| it.refresh_support == Some(true)),
            nests_symbols: symbols
                .is_some_and(|it| it.hierarchical_document_symbol_support == Some(true)),
        }
    }

    pub fn capabilities(&self) -> ServerCapabilities {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        let actions = CodeActionOptions {
            code_action_kinds: Some(vec![
                CodeActionKind::QUICKFIX,
                CodeActionKind::SOURCE,
                FIX_ALL,
            ]),
            ..Default::default()
        };
        let filter = |glob: &str, kind| FileOperationFilter {
            scheme: Some("file".to_owned()),
            pattern: FileOperationPattern {
                glob: glob.to_owned(),
                matches: Some(kind),
                options: None,
            },
        };
        let filters = vec![
            filter("**/*.{md,MD,markdown}", FileOperationPatternKind::File),
            filter("**", FileOperationPatternKind::Folder),
        ];
        ServerCapabilities {
            position_encoding: Some(self.encoding.kind()),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            completion_provider: Some(CompletionOptions {
                trigger_characters: Some(["`", "#", "/", "\""].map(str::to_owned).into()),
                ..Default::default()
            }),
            definition_provider: Some(OneOf::Left(true)),
            references_provider: Some(OneOf::Left(true)),
            document_link_provider: Some(DocumentLinkOptions {
                resolve_provider: Some(true),
                work_done_progress_options: Default::default(),
            }),
            document_symbol_provider: Some(OneOf::Right(DocumentSymbolOptions {
                label: Some("Handoff".to_owned()),
                work_done_progress_options: Default::default(),
            })),
            workspace_symbol_provider: Some(OneOf::Left(true)),
            rename_provider: Some(OneOf::Right(RenameOptions {
                prepare_provider: Some(true),
                work_done_progress_options: Default::default(),
            })),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
            inlay_hint_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(actions.into()),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: commands::all_names(),
                ..Default::default()
            }),
            workspace: Some(WorkspaceServerCapabilities {
                workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                    supported: Some(true),
                    change_notifications: Some(OneOf::Left(true)),
                }),
                file_operations: Some(WorkspaceFileOperationsServerCapabilities {
                    will_rename: Some(FileOperationRegistrationOptions { filters }),
                    ..Default::default()
                }),
            }),
            ..Default::default()
        }
    }
}
