//! Builds the code actions: quick fixes, answers to an open question, and a format's actions.

use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionContext, CodeActionKind, CodeActionResponse, CodeActionTriggerKind,
    Command, Range,
};

use super::{
    capabilities::{APPLY_EDIT, FIX_ALL, command_name},
    commands::insert_answer,
    edits::EditBuilder,
    pools::in_background,
    session::{PendingQuestion, Session},
    view::View,
};
use crate::{
    actions::{Action, EditorAction},
    app,
    edit::Splice,
    model::{Document, Finding, Fix, Safety},
    text::{Span, path::RepoPath},
    workspace::Entry,
};

pub fn code_actions(
    session: &Session,
    view: &View,
    document: &Document,
    range: Range,
    context: &CodeActionContext,
) -> Option<CodeActionResponse> {
    let handoff = view.handoff_for(&document.path)?;
    let selection = view.offset(document, range.start)..view.offset(document, range.end);
    let is_requested = |kind: CodeActionKind| {
        let kind = format!("{}.", kind.as_str());
        let includes = |parent: &CodeActionKind| kind.starts_with(&format!("{}.", parent.as_str()));
        context.only.as_ref().is_none_or(|only| only.iter().any(includes))
    };
    let mut actions = Vec::new();
    if is_requested(CodeActionKind::QUICKFIX) {
        let pending = session.pending_questions.get(&view.snapshot.root).map(|it| it.clone());
        actions.extend(pending.iter().flat_map(answer_actions));
        for finding in findings_near(view, handoff, document, &selection) {
            actions.extend(finding.fixes.iter().filter_map(|fix| quick_fix(view, &finding, fix)));
            actions.extend(action_for_finding(view, &finding));
        }
    }
    if is_requested(CodeActionKind::SOURCE) {
        for action in app::editor_actions(handoff, selection.start) {
            let command = editor_command(view, &document.path, action);
            actions.push(command_action(CodeActionKind::SOURCE, command));
        }
    }
    // Fixing everything runs the checks several times, which is too slow for every cursor move.
    let is_cursor_move =
        context.only.is_none() && context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
    if is_requested(FIX_ALL) && !is_cursor_move {
        actions.extend(fix_all(view, document));
    }
    if view.features.code_action_literals {
        return Some(actions.into_iter().map_into().collect());
    }
    // This client accepts only commands, so an edit becomes the argument of `handoff.applyEdit`.
    let to_command = |action: CodeAction| {
        let Some(edit) = action.edit else { return action.command };
        let command = Command::new(action.title, APPLY_EDIT.to_owned(), Some(vec![json!(edit)]));
        view.features.needs_edit_command().then_some(command)
    };
    Some(actions.into_iter().filter_map(to_command).map_into().collect())
}

/// Returns the findings that touch `span`, or if there are none, those on the same lines.
fn findings_near(view: &View, handoff: Entry, document: &Document, span: &Span) -> Vec<Finding> {
    let evidence =
        in_background(|| app::gather_evidence(view.workspace(), &[handoff], &view.cancel));
    let mut findings = app::run_rules(handoff, handoff.is_live(true), &evidence);
    findings.retain(|finding| finding.location.path == document.path);
    let touches = |a: &Span, b: &Span| a.start <= b.end && b.start <= a.end;
    let is_on_finding = findings.iter().any(|finding| touches(&finding.location.span, span));
    let lines = document.lines.span_at(span.start).start..document.lines.span_at(span.end).end;
    findings.retain(|it| touches(&it.location.span, if is_on_finding { span } else { &lines }));
    findings
}

fn quick_fix(view: &View, finding: &Finding, fix: &Fix) -> Option<CodeAction> {
    let mut edits = EditBuilder::default();
    for (path, splices) in &fix.edits {
        edits.add(view, view.workspace().document(path)?, splices)?;
    }
    Some(CodeAction {
        diagnostics: Some(vec![view.diagnostic(finding)?]),
        edit: Some(edits.finish(&view.features)),
        is_preferred: view.features.preferred_actions.then_some(fix.safety == Safety::Safe),
        ..new_action(CodeActionKind::QUICKFIX, &fix.title)
    })
}

/// Returns an action that makes the same edits to `document` as `handoff check --fix`.
fn fix_all(view: &View, document: &Document) -> Option<CodeAction> {
    let (buffers, path) = (view.snapshot.buffers(), &document.path);
    let fixed = in_background(|| app::fix_buffer(&view.project, &buffers, path, &view.cancel))?;
    let mut edits = EditBuilder::default();
    edits.add(view, document, &Splice::from_line_diff(&document.text, &fixed))?;
    let edit = Some(edits.finish(&view.features));
    Some(CodeAction { edit, ..new_action(FIX_ALL, "Apply every safe fix") })
}

/// Returns the command that fixes a finding which a text edit cannot fix.
fn action_for_finding(view: &View, finding: &Finding) -> Option<CodeAction> {
    let (action, path) = (finding.action?.parse::<Action>().ok()?, &finding.location.path);
    let is_handoff = view.handoff_for(path).is_some_and(|entry| !entry.kind.is_pointer_or_index());
    let argument = json!({"root": view.snapshot.root, "path": is_handoff.then_some(path)});
    let command = action_command(action.title().to_owned(), action, argument);
    let diagnostics = Some(vec![view.diagnostic(finding)?]);
    Some(CodeAction { diagnostics, ..command_action(CodeActionKind::QUICKFIX, command) })
}

/// Returns one action for each option of a question, for clients that cannot show a prompt.
fn answer_actions(pending: &PendingQuestion) -> impl Iterator<Item = CodeAction> {
    pending.question.options.iter().map(|option| {
        let mut argument = pending.argument.clone();
        insert_answer(&mut argument, &pending.question, &option.id);
        let title = format!("Answer {} with {}: {}", pending.question.id, option.id, option.label);
        command_action(CodeActionKind::QUICKFIX, action_command(title, pending.action, argument))
    })
}

/// Returns the command that runs a format's action on the handoff at `path`.
pub fn editor_command(view: &View, path: &RepoPath, editor_action: EditorAction) -> Command {
    let EditorAction { title, action, mut flags } = editor_action;
    flags["root"] = json!(view.snapshot.root);
    if action != Action::Generate {
        flags["path"] = json!(path);
    }
    action_command(title, action, flags)
}

/// Returns a command that shows its result in a message, because clients discard the return value.
fn action_command(title: String, action: Action, mut argument: Value) -> Command {
    argument["announce"] = json!(true);
    Command::new(title, command_name(action), Some(vec![argument]))
}

fn command_action(kind: CodeActionKind, command: Command) -> CodeAction {
    let action = new_action(kind, &command.title);
    CodeAction { command: Some(command), ..action }
}

fn new_action(kind: CodeActionKind, title: &str) -> CodeAction {
    CodeAction { title: title.to_owned(), kind: Some(kind), ..CodeAction::default() }
}
