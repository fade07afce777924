//! What helps while a handoff is written: hovers, completion, lenses and hints.

use jiff::{ZonedDateTime, civil::Date};
use serde_json::json;
use tower_lsp::lsp_types::{
    CodeLens, Command, CompletionItem, CompletionItemKind, CompletionList, Hover, HoverContents,
    InlayHint, MarkupContent, MarkupKind, Position, Range, TextEdit,
};

use super::{code_actions, commands, pools::in_background, view::View};
use crate::{
    ide::{self, Completion, CompletionKind, Lens},
    model::Location,
    text::{path::RepoPath, plain_text},
};

fn today() -> Date {
    ZonedDateTime::now().date()
}

pub fn hover(view: &View, path: &RepoPath, position: Position) -> Option<Hover> {
    let (workspace, offset) = (&view.project.workspace, view.offset(path, position)?);
    let hover = || ide::hover(workspace, path, offset, &view.cancel);
    let is_slow = ide::hover_searches_history(workspace, path, offset, &view.cancel);
    let (span, value) = if is_slow { in_background(hover) } else { hover() }?;
    let contents = HoverContents::Markup(if view.features.prefers_plain_hover {
        MarkupContent { kind: MarkupKind::PlainText, value: plain_text::from_markdown(&value) }
    } else {
        MarkupContent { kind: MarkupKind::Markdown, value }
    });
    Some(Hover { contents, range: view.range(&Location { path: path.clone(), span }) })
}

/// Returns the best kind that the client knows. `known` is empty if it knows the original 18.
fn completion_kind(
    kind: &CompletionKind,
    known: &[CompletionItemKind],
) -> Option<CompletionItemKind> {
    use CompletionItemKind as Kind;
    let (newer, original) = match kind {
        CompletionKind::Section => (Some(Kind::STRUCT), Kind::MODULE),
        CompletionKind::Key => (None, Kind::PROPERTY),
        CompletionKind::Keyword => (Some(Kind::ENUM_MEMBER), Kind::KEYWORD),
        CompletionKind::Value => (None, Kind::VALUE),
        CompletionKind::Handoff | CompletionKind::Path => (None, Kind::FILE),
        CompletionKind::Folder => (Some(Kind::FOLDER), Kind::FILE),
        CompletionKind::Name => (None, Kind::VARIABLE),
    };
    if known.is_empty() {
        return Some(original);
    }
    newer.into_iter().chain([original]).find(|kind| known.contains(kind))
}

pub fn completion(view: &View, path: &RepoPath, position: Position) -> Option<CompletionList> {
    let (document, offset) = (view.project.workspace.document(path)?, view.offset(path, position)?);
    let item = |(index, completion): (usize, Completion)| {
        // A client filters by what is typed, which need not start the label. We have filtered.
        let typed = &document.text[completion.span.start..offset];
        let is_filtered = matches!(
            completion.kind,
            CompletionKind::Name | CompletionKind::Path | CompletionKind::Folder
        );
        CompletionItem {
            kind: completion_kind(&completion.kind, &view.features.completion_kinds),
            detail: Some(completion.detail).filter(|detail| !detail.is_empty()),
            sort_text: Some(format!("{index:04}")),
            filter_text: (is_filtered && !completion.label.starts_with(typed))
                .then(|| format!("{typed} {}", completion.label)),
            text_edit: Some(
                TextEdit::new(
                    view.features.encoding.range(document, &completion.span),
                    completion.text,
                )
                .into(),
            ),
            label: completion.label,
            ..CompletionItem::default()
        }
    };
    let items = ide::complete(view.handoff_for(path)?, path, offset, today())
        .into_iter()
        .enumerate()
        .map(item);
    Some(CompletionList { is_incomplete: true, items: items.collect() })
}

pub fn code_lenses(view: &View, path: &RepoPath) -> Option<Vec<CodeLens>> {
    let handoff = view.handoff_for(path).filter(|handoff| handoff.path() == path)?;
    let range = view.range(&handoff.title_location())?;
    let command = |lens| match lens {
        Lens::Run(offer) => code_actions::offer_command(view, path, offer),
        Lens::Open { title, path } => Command::new(
            title,
            commands::OPEN.to_owned(),
            Some(vec![json!({"root": view.snapshot.root, "path": path})]),
        ),
    };
    Some(
        ide::code_lenses(handoff)
            .into_iter()
            .map(|lens| CodeLens { range, command: Some(command(lens)), data: None })
            .collect(),
    )
}

pub fn inlay_hints(view: &View, path: &RepoPath, range: Range) -> Option<Vec<InlayHint>> {
    let own = ide::inlay_hints(view.handoff_for(path)?, today())
        .into_iter()
        .filter(|(location, _)| location.path == *path);
    let hints = own.filter_map(|(location, label)| {
        let position =
            Some(view.range(&location)?.end).filter(|it| (range.start..=range.end).contains(it))?;
        Some(InlayHint {
            position,
            label: label.into(),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: None,
            data: None,
        })
    });
    Some(hints.collect())
}
