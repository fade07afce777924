//! Converts hovers, completions, code lenses and inlay hints to the protocol's types.

use jiff::ZonedDateTime;
use serde_json::json;
use tower_lsp::lsp_types::{
    CodeLens, Command, CompletionItem, CompletionItemKind, CompletionList, CompletionResponse,
    Hover, HoverContents, InlayHint, MarkupContent, MarkupKind, Range, TextEdit,
};

use super::{capabilities::OPEN, code_actions::editor_command, pools::in_background, view::View};
use crate::{
    app::repeats,
    ide::{self, Completion, CompletionKind, Cursor, Hint, Lens},
    model::{Document, Level},
    text::plain_text,
};

pub fn hover(view: &View, cursor: Cursor) -> Option<Hover> {
    let is_slow = ide::hover_searches_history(cursor, &view.cancel);
    let is_repeat =
        is_slow && view.features.options.diagnostics_in_hover && is_reported_mention(view, cursor);
    let hover = || {
        if is_repeat {
            return ide::hover_replacement(cursor, &view.cancel);
        }
        ide::hover(cursor, || view.assess(cursor.handoff), &view.cancel)
    };
    let (span, value) = if is_slow { in_background(hover) } else { hover() }?;
    let contents = HoverContents::Markup(to_markup(view, value));
    Some(Hover { contents, range: Some(view.range(cursor.document, &span)) })
}

/// Returns whether the cursor is on a name or a path that has a diagnostic of its own.
fn is_reported_mention(view: &View, cursor: Cursor) -> bool {
    let mentions =
        || cursor.handoff.handoff().mentions().iter().filter(|it| cursor.is_on(&it.location));
    mentions().next().is_some()
        && repeats::merge_all(view.findings_in(cursor.handoff, cursor.document)).iter().any(
            |finding| {
                finding.level > Level::Hint && mentions().any(|it| it.location == finding.location)
            },
        )
}

pub fn prompts(view: &View, document: &Document) -> Option<Vec<Range>> {
    let prompts = view.handoff_for(&document.path)?.handoff().prompts().into_iter();
    let in_document = prompts.filter(|prompt| prompt.location.path == document.path);
    Some(in_document.map(|prompt| view.range(document, &prompt.location.span)).collect())
}

fn to_markup(view: &View, value: String) -> MarkupContent {
    if view.features.prefers_plain_hover {
        MarkupContent { kind: MarkupKind::PlainText, value: plain_text::from_markdown(&value) }
    } else {
        MarkupContent { kind: MarkupKind::Markdown, value }
    }
}

/// Returns the best kind that the client supports.
fn completion_kind(view: &View, kind: CompletionKind) -> Option<CompletionItemKind> {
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
    let supported = &view.features.completion_kinds;
    let best = newer.into_iter().chain([original]).find(|kind| supported.contains(kind));
    if supported.is_empty() { Some(original) } else { best }
}

pub fn completion(view: &View, cursor: Cursor) -> Option<CompletionResponse> {
    if view.is_excluded(cursor.handoff) {
        return None;
    }
    let to_item = |(index, Completion { label, kind, detail, span, text })| {
        // A name or path is also offered if the typed text is in the middle of it. The client would
        // hide such a completion, unless its filter text starts with the typed text.
        let typed = &cursor.document.text[span.start..cursor.offset];
        let is_code =
            matches!(kind, CompletionKind::Name | CompletionKind::Path | CompletionKind::Folder);
        CompletionItem {
            kind: completion_kind(view, kind),
            detail: (!detail.is_empty()).then_some(detail),
            sort_text: Some(format!("{index:04}")),
            filter_text: (is_code && !label.starts_with(typed)).then(|| format!("{typed} {label}")),
            text_edit: Some(TextEdit::new(view.range(cursor.document, &span), text).into()),
            label,
            ..CompletionItem::default()
        }
    };
    let completions = ide::complete(cursor, ZonedDateTime::now().date());
    let items = completions.into_iter().enumerate().map(to_item).collect();
    Some(CompletionList { is_incomplete: true, items }.into())
}

pub fn code_lenses(view: &View, document: &Document) -> Option<Vec<CodeLens>> {
    let handoff = view.handoff_for(&document.path).filter(|it| *it.path() == document.path)?;
    let range = view.location(&handoff.title_location())?.range;
    let commands = ide::code_lenses(handoff, view.assess(handoff).as_deref()).into_iter().map(
        |lens| match lens {
            Lens::Run(action) => editor_command(view, &document.path, action),
            Lens::Open { title, path } => {
                let argument = json!({"root": view.snapshot.root, "path": path});
                Command::new(title, OPEN.to_owned(), Some(vec![argument]))
            }
        },
    );
    Some(commands.map(|command| CodeLens { range, command: Some(command), data: None }).collect())
}

pub fn inlay_hints(view: &View, document: &Document, range: Range) -> Option<Vec<InlayHint>> {
    let handoff = view.handoff_for(&document.path)?;
    let assessment = if handoff.steps().is_empty() { None } else { view.assess(handoff) };
    let hints = ide::inlay_hints(handoff, assessment.as_deref(), ZonedDateTime::now().date());
    let in_document = hints.into_iter().filter(|hint| hint.location.path == document.path);
    let hints = in_document.map(|Hint { location, label, tooltip }| InlayHint {
        position: view.range(document, &location.span).end,
        label: label.into(),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        tooltip: tooltip.map(|text| to_markup(view, text).into()),
        data: None,
    });
    Some(hints.filter(|hint| (range.start..=range.end).contains(&hint.position)).collect())
}
