//! Chooses the actions that a page offers above its text.

use jiff::ZonedDateTime;
use serde_json::{Value, json};

use super::{PageKind, PageSource};
use crate::{
    actions::{
        Action, EditorAction,
        claims::{Claim, Claims},
    },
    ide::annotations::one_click_actions,
    text::path::RepoPath,
};

pub enum Button {
    Open(RepoPath),
    /// An action, with the handoff that it is for.
    Run(EditorAction, Option<RepoPath>),
    /// Runs the command that made the page once more.
    Retry,
}

pub fn buttons(source: PageSource) -> Vec<Button> {
    if source.kind == PageKind::List {
        let run = |title, action, flags| Button::Run(EditorAction::new(title, action, flags), None);
        let mut rows = source.result["handoffs"].as_array().into_iter().flatten();
        let can_archive = |row: &Value| row["finished"] == true && row["archived"] == false;
        let archive = run("Archive the finished work", Action::Archive, json!({"finished": true}));
        let generate = run(Action::Generate.title(), Action::Generate, json!({}));
        return [generate].into_iter().chain(rows.any(can_archive).then_some(archive)).collect();
    }
    let mut buttons = Vec::from_iter(source.has_failed().then_some(Button::Retry));
    let Some(handoff) = source.handoff() else { return buttons };
    buttons.push(Button::Open(handoff.path().clone()));
    if source.kind != PageKind::Briefing {
        return buttons;
    }
    let root = &source.workspace.repo.root;
    let is_own =
        |it: Claim| it.is_fresh(&ZonedDateTime::now()) && it.is_by(None) && !it.is_elsewhere(root);
    let is_taken_over = Claims::read(root).find(handoff).is_some_and(is_own);
    let mut actions = one_click_actions(handoff, |action| match action {
        Action::TakeOver => !is_taken_over,
        action => matches!(action, Action::Advance | Action::Note),
    });
    let compare = EditorAction::new(Action::Diff.title(), Action::Diff, json!({}));
    actions.extend(handoff.valid_parent().map(|_| compare));
    buttons.extend(actions.into_iter().map(|it| Button::Run(it, Some(handoff.path().clone()))));
    buttons
}
