//! The code actions at a place, and those of them that run a command.

use serde_json::json;
use tower_lsp::lsp_types::{
    CodeAction, CodeActionContext, CodeActionKind, CodeActionResponse, CodeActionTriggerKind,
    Command, Range,
};

use super::{
    commands::{PendingQuestion, announcing_command, insert_answer},
    edit_command,
    quick_fixes::{FIX_ALL, fix_all, quick_fixes},
    session::Session,
    view::View,
};
use crate::{
    actions::{Action, EditorAction},
    app,
    model::Finding,
    text::path::RepoPath,
};

fn command_action(title: &str, action: Action, argument: serde_json::Value) -> CodeAction {
    CodeAction {
        title: title.to_owned(),
        kind: Some(CodeActionKind::QUICKFIX),
        command: Some(announcing_command(title, action, argument)),
        ..CodeAction::default()
    }
}

/// Each option of an open question, for a client that cannot show one.
fn answer_actions(pending: &PendingQuestion) -> impl Iterator<Item = CodeAction> {
    pending.question.options.iter().map(|option| {
        let mut argument = pending.argument.clone();
        insert_answer(&mut argument, &pending.question, &option.id);
        let title = format!("Answer {} with {}: {}", pending.question.id, option.id, option.label);
        command_action(&title, pending.action, argument)
    })
}

pub fn action_for_finding(view: &View, finding: &Finding) -> Option<CodeAction> {
    let action =
        Action::ALL.iter().copied().find(|action| Some(action.name()) == finding.action)?;
    let path = Some(&finding.location.path).filter(|path| {
        view.handoff_for(path).is_some_and(|entry| !entry.kind.is_pointer_or_index())
    });

    let argument = json!({"root": view.snapshot.root, "path": path});
    Some(CodeAction {
        diagnostics: Some(vec![view.diagnostic(finding)?]),
        ..command_action(action.title(), action, argument)
    })
}

pub fn offer_command(view: &View, path: &RepoPath, mut offer: EditorAction) -> Command {
    offer.flags["root"] = json!(view.snapshot.root);
    if offer.action != Action::Generate {
        offer.flags["path"] = json!(path);
    }
    announcing_command(&offer.title, offer.action, offer.flags)
}

pub fn code_actions(
    session: &Session,
    view: &View,
    path: &RepoPath,
    range: Range,
    context: &CodeActionContext,
) -> Option<CodeActionResponse> {
    let (handoff, versioned) = (view.handoff_for(path)?, session.features().versioned_edits);
    let is_wanted = |kind: &CodeActionKind| {
        let covers = |asked: &CodeActionKind| {
            format!("{}.", kind.as_str()).starts_with(&format!("{}.", asked.as_str()))
        };
        context.only.as_ref().is_none_or(|only| only.iter().any(covers))
    };
    let mut actions = Vec::new();
    if is_wanted(&CodeActionKind::QUICKFIX) {
        let pending =
            session.pending_questions.get(&view.snapshot.root).map(|pending| pending.clone());
        actions.extend(pending.iter().flat_map(answer_actions));
        actions.extend(quick_fixes(view, path, range, versioned).into_iter().flatten());
    }
    if is_wanted(&CodeActionKind::SOURCE) {
        actions.extend(
            app::editor_actions(handoff, view.offset(path, range.start)?).into_iter().map(
                |offer| CodeAction {
                    title: offer.title.clone(),
                    kind: Some(CodeActionKind::SOURCE),
                    command: Some(offer_command(view, path, offer)),
                    ..CodeAction::default()
                },
            ),
        );
    }
    // It takes several checks, which a move of the cursor is not worth.
    let is_by_cursor =
        context.only.is_none() && context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
    if is_wanted(&FIX_ALL) && !is_by_cursor {
        actions.extend(fix_all(view, path, versioned));
    }
    let in_supported_form = |action: CodeAction| match view.features.code_action_literals {
        true => Some(action.into()),
        false => edit_command::as_command(action, &view.features).map(Into::into),
    };
    Some(actions.into_iter().filter_map(in_supported_form).collect())
}
