//! Moves a whole chain to the archive.

use crate::{
    actions::{ActionContext, Plan, PlanResult, Question, fail, relink},
    model::HandoffKind,
    parse::roles::title_key,
    text::phrase::pluralize,
    workspace::Entry,
};

pub fn archive(ctx: &ActionContext, handoff: Entry) -> PlanResult {
    let workspace = ctx.workspace;
    let chain: Vec<_> = workspace
        .entries()
        .filter(|other| {
            (*other == handoff || other.is_same_chain(&handoff)) && !other.is_archived()
        })
        .collect();
    let is_finished = |entry: &Entry| {
        entry
            .field("status")
            .is_some_and(|status| title_key(&status.value.value).starts_with("complete"))
    };
    let mut tips = chain.iter().filter(|entry| {
        entry.kind == HandoffKind::Regular && entry.children().all(|child| child.chain.is_none())
    });
    if let Some(open) = tips.find(|tip| !is_finished(tip)) {
        let question = Question::new(
            "unfinished",
            format!("{} is not COMPLETED. Archive its chain all the same?", open.path()),
        )
        .with_option("archive", "Yes, the work is over")
        .with_option("keep", "No, leave it");
        if ctx.ask(question)? == "keep" {
            return Ok(Plan::new(handoff.path(), "Nothing was archived."));
        }
    }
    let mut moves = relink::Moves::new();
    for path in chain.iter().flat_map(|entry| &entry.documents).map(|document| &document.path) {
        let to = path.parent().join(&format!("archive/{}", path.file_name())).unwrap_or_default();
        if workspace.repo.work_tree.exists(&to) {
            fail!("{to} is there already; rename one of the two, and nothing is lost");
        }
        moves.insert(path.clone(), to);
    }
    let report = match moves.len() {
        0 => "That chain is archived already.".to_owned(),
        count => format!(
            "Archived {}:{}",
            pluralize(count, "file"),
            moves.values().map(|path| format!("\n  {path}")).collect::<String>()
        ),
    };
    let changes = relink::plan_moves(workspace, &moves, &relink::Anchors::new());
    let path = moves.get(handoff.path()).unwrap_or(handoff.path());
    Ok(Plan::new(path, report + &relink::describe_edits(&changes)).with_changes(changes))
}
