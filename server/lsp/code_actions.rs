//! Lists the code actions at a position, and builds those that run a command.

use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionContext, CodeActionKind, CodeActionParams, CodeActionResponse,
    CodeActionTriggerKind, Command,
};

use super::{
    capabilities::{APPLY_EDIT, FIX_ALL, SHOW_COMMIT, command_name},
    commands::insert_answer,
    quick_fixes::{NearbyFinding, findings_near, fix_all, quick_fix, tick_step},
    session::{PendingQuestion, Session},
    view::View,
};
use crate::{
    actions::{Action, EditorAction, Question},
    app,
    model::{Document, Finding},
    rules::outdated_handoff,
    text::path::RepoPath,
};

pub fn code_actions(
    session: &Session,
    view: &View,
    document: &Document,
    CodeActionParams { range, context, .. }: &CodeActionParams,
) -> Option<CodeActionResponse> {
    let handoff = view.handoff_for(&document.path)?;
    let selection = view.offset(document, range.start)..view.offset(document, range.end);
    let mut actions = Vec::new();
    if is_requested(context, &CodeActionKind::QUICKFIX) {
        let pending = session.pending_questions.get(&view.snapshot.root).map(|it| it.clone());
        actions.extend(pending.iter().flat_map(answer_actions));
        let nearby = findings_near(view, handoff, document, &selection);
        // An editor lists the actions that name a diagnostic before the others.
        let about_step = nearby.iter().find(|it| it.finding.rule == outdated_handoff::RULE.name);
        let diagnostics = about_step.and_then(|it| Some(vec![view.diagnostic(&it.finding)?]));
        let tick = tick_step(view, handoff, document, &selection);
        actions.extend(tick.map(|action| CodeAction { diagnostics, ..action }));
        for NearbyFinding { finding, fixes } in nearby {
            actions.extend(fixes.iter().filter_map(|fix| quick_fix(view, &finding, fix)));
            actions.extend(action_for_finding(view, &finding));
            actions.extend(show_commit_action(view, &finding));
        }
    }
    if is_requested(context, &CodeActionKind::SOURCE) {
        for action in app::editor_actions(handoff, selection.start) {
            let command = editor_command(view, &document.path, action);
            actions.push(command_action(CodeActionKind::SOURCE, command));
        }
    }
    // Fixing everything runs the checks several times, which is too slow for every cursor move.
    let is_cursor_move =
        context.only.is_none() && context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
    if is_requested(context, &FIX_ALL) && !is_cursor_move {
        actions.extend(fix_all(view, document));
    }
    if view.features.code_action_literals {
        return Some(actions.into_iter().map_into().collect());
    }
    Some(actions.into_iter().filter_map(|action| to_command(view, action)).map_into().collect())
}

/// Returns whether the client asked for `kind` or a parent of it, as `a` is a parent of `a.b`.
fn is_requested(context: &CodeActionContext, kind: &CodeActionKind) -> bool {
    let Some(only) = &context.only else { return true };
    let kind = format!("{}.", kind.as_str());
    only.iter().any(|parent| kind.starts_with(&format!("{}.", parent.as_str())))
}

/// Converts an action for a client that accepts only commands. An edit becomes the argument of
/// `handoff.applyEdit`, or is left out if the client cannot be asked to apply it.
fn to_command(view: &View, action: CodeAction) -> Option<Command> {
    let Some(edit) = action.edit else { return action.command };
    let command = Command::new(action.title, APPLY_EDIT.to_owned(), Some(vec![json!(edit)]));
    view.features.needs_edit_command().then_some(command)
}

/// Returns the command that fixes a finding which a text edit cannot fix.
fn action_for_finding(view: &View, finding: &Finding) -> Option<CodeAction> {
    let action: Action = finding.action?.parse().ok()?;
    let path = &finding.location.path;
    let is_handoff = view.handoff_for(path).is_some_and(|entry| !entry.kind.is_pointer_or_index());
    let argument = json!({"root": view.snapshot.root, "path": is_handoff.then_some(path)});
    let command = action_command(action.title().to_owned(), action, argument);
    let diagnostics = Some(vec![view.diagnostic(finding)?]);
    Some(CodeAction { diagnostics, ..command_action(CodeActionKind::QUICKFIX, command) })
}

/// Returns the command that shows the commit which caused a finding.
fn show_commit_action(view: &View, finding: &Finding) -> Option<CodeAction> {
    let commit = finding.commit.as_ref().filter(|_| view.features.options.shows_pages)?;
    let argument = json!({"root": view.snapshot.root, "commit": commit});
    let title = format!("Show commit {}", commit.get(..7)?);
    let command = Command::new(title, SHOW_COMMIT.to_owned(), Some(vec![argument]));
    Some(command_action(CodeActionKind::QUICKFIX, command))
}

/// Returns one action for each option of a question, for clients that cannot show a prompt.
fn answer_actions(pending: &PendingQuestion) -> impl Iterator<Item = CodeAction> {
    let Question { id, options, .. } = &pending.question;
    options.iter().map(move |option| {
        let mut argument = pending.argument.clone();
        insert_answer(&mut argument, &pending.question, &option.id);
        let title = format!("Answer question `{id}` with `{}`: {}", option.id, option.label);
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
    let title = command.title.clone();
    CodeAction { title, kind: Some(kind), command: Some(command), ..CodeAction::default() }
}
