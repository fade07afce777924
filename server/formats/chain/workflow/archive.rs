//! Moves a whole chain to the archive.

use anyhow::anyhow;

use crate::{
    actions::{Plan, Planned, Question, Situation, relinking},
    model::Kind,
    reading::sections::key,
    text::phrase::counted,
    workspace::Entry,
};

pub fn archive(situation: &Situation, handoff: Entry) -> Planned {
    let workspace = situation.workspace;
    let chain: Vec<_> = workspace
        .entries()
        .filter(|other| (*other == handoff || other.same_chain(&handoff)) && !other.is_archived())
        .collect();
    let is_finished = |entry: &Entry| {
        entry.field("status").is_some_and(|status| key(&status.value.value).starts_with("complete"))
    };
    let mut tips = chain.iter().filter(|entry| {
        entry.kind == Kind::Regular && entry.children().all(|child| child.chain.is_none())
    });
    if let Some(open) = tips.find(|tip| !is_finished(tip)) {
        let question = Question::new(
            "unfinished",
            format!("{} is not COMPLETED. Archive its chain all the same?", open.path()),
        )
        .option("archive", "Yes, the work is over")
        .option("keep", "No, leave it");
        if situation.ask(question)? == "keep" {
            return Ok(Plan::about(handoff.path(), "Nothing was archived."));
        }
    }
    let mut moves = relinking::Moves::new();
    for path in chain.iter().flat_map(|entry| &entry.documents).map(|document| &document.path) {
        let to = path.folder().join(&format!("archive/{}", path.file_name())).unwrap_or_default();
        if workspace.repo.work_tree.exists(&to) {
            return Err(anyhow!(
                "{to} is there already; rename one of the two, and nothing is lost"
            )
            .into());
        }
        moves.insert(path.clone(), to);
    }
    let report = match moves.len() {
        0 => "That chain is archived already.".to_owned(),
        count => format!(
            "Archived {}:{}",
            counted(count, "file"),
            moves.values().map(|path| format!("\n  {path}")).collect::<String>()
        ),
    };
    let changes = relinking::changes(workspace, &moves, &relinking::Anchors::new());
    let path = moves.get(handoff.path()).unwrap_or(handoff.path());
    Ok(Plan::about(path, report + &relinking::edited(&changes)).changing(changes))
}
