//! Moves all the files of a chain into an `archive/` folder.

use crate::{
    actions::{ActionContext, Plan, PlanResult, Question, fail, relink},
    model::HandoffKind,
    parse::roles::title_key,
    text::phrase::pluralize,
    workspace::Entry,
};

pub fn archive(ctx: &ActionContext, handoff: Entry) -> PlanResult {
    let workspace = ctx.workspace;
    let chain = workspace.entries().filter(|it| *it == handoff || it.is_same_chain(&handoff));
    let chain: Vec<_> = chain.filter(|entry| !entry.is_archived()).collect();
    if let Some(tip) = chain.iter().find(|entry| is_unfinished_tip(entry)) {
        let text = format!("{} is not COMPLETED. Archive its chain anyway?", tip.path());
        let question = Question::new("unfinished", text)
            .with_option("archive", "Yes, the work is finished")
            .with_option("keep", "No, archive nothing");
        if ctx.ask(question)? == "keep" {
            return Ok(Plan::new(handoff.path(), "Nothing was archived."));
        }
    }
    let mut moves = relink::Moves::new();
    for path in chain.iter().flat_map(|entry| &entry.documents).map(|document| &document.path) {
        let to = path.parent().child("archive").child(path.file_name());
        if workspace.repo.work_tree.exists(&to) {
            fail!("cannot archive {path}, because {to} already exists; rename one of them");
        }
        moves.insert(path.clone(), to);
    }
    let list: String = moves.values().map(|path| format!("\n  {path}")).collect();
    let report = match moves.len() {
        0 => "The chain is already archived.".to_owned(),
        count => format!("Archived {}:{list}", pluralize(count, "file")),
    };
    let changes = relink::plan_moves(workspace, &moves, &relink::Anchors::new());
    let path = moves.get(handoff.path()).unwrap_or(handoff.path());
    Ok(Plan::new(path, report + &relink::describe_edits(&changes)).with_changes(changes))
}

/// Returns whether the entry is the last handoff of its chain, and is not marked as completed.
fn is_unfinished_tip(entry: &Entry) -> bool {
    let status = entry.field("status").map(|status| title_key(&status.value.value));
    entry.kind == HandoffKind::Regular
        && entry.children().all(|child| child.chain.is_none())
        && !status.is_some_and(|status| status.starts_with("complete"))
}
