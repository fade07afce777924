//! The code actions that run a command.

use serde_json::json;
use tower_lsp::lsp_types::{CodeAction, CodeActionKind};

use super::{
    commands::{Pending, announced, answer_in},
    view::View,
};
use crate::{
    actions::{Action, Offer},
    app,
    model::Finding,
    text::path::RepoPath,
};

fn running(
    title: &str,
    kind: CodeActionKind,
    action: Action,
    argument: serde_json::Value,
) -> CodeAction {
    CodeAction {
        title: title.to_owned(),
        kind: Some(kind),
        command: Some(announced(title, action, argument)),
        ..CodeAction::default()
    }
}

/// Each option of an open question, for a client that cannot show one.
pub fn answers(pending: &Pending) -> impl Iterator<Item = CodeAction> {
    pending.question.options.iter().map(|option| {
        let mut argument = pending.argument.clone();
        answer_in(&mut argument, &pending.question, &option.id);
        let title = format!("Answer {} with {}: {}", pending.question.id, option.id, option.label);
        running(&title, CodeActionKind::QUICKFIX, pending.action, argument)
    })
}

pub fn mending(view: &View, finding: &Finding) -> Option<CodeAction> {
    let action = Action::ALL.into_iter().find(|action| Some(action.name()) == finding.action)?;
    let path = Some(&finding.place.path)
        .filter(|path| view.checked(path).is_some_and(|entry| !entry.kind.is_register()));

    let argument = json!({"root": view.snapshot.root, "path": path});
    Some(CodeAction {
        diagnostics: Some(vec![view.diagnostic(finding)?]),
        ..running(action.title(), CodeActionKind::QUICKFIX, action, argument)
    })
}

pub fn on_handoff(view: &View, path: &RepoPath, offset: usize) -> Vec<CodeAction> {
    let offers = view.checked(path).map(|handoff| app::offers(handoff, offset)).unwrap_or_default();
    let action = |mut offer: Offer| {
        offer.flags["root"] = json!(view.snapshot.root);
        if offer.action != Action::Generate {
            offer.flags["path"] = json!(path);
        }
        running(&offer.title, CodeActionKind::SOURCE, offer.action, offer.flags)
    };
    offers.into_iter().map(action).collect()
}
