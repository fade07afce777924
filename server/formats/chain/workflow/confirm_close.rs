//! Asks a person before `close` commits a draft, or leaves out what an editor has not saved.

use itertools::Itertools;

use crate::{
    actions::{ActionContext, Plan, PlanError, Question, draft, options::CloseOptions},
    text::phrase::join_truncated,
    workspace::Entry,
};

const UNSAVED_QUESTION: &str = "unsaved";

/// Returns the plan to follow instead, if the user decides not to close the session.
pub fn confirm(
    ctx: &ActionContext,
    handoff: Entry,
    options: &CloseOptions,
) -> Result<Option<Plan>, PlanError> {
    if !ctx.frontend.is_interactive || options.commit_result.is_some() {
        return Ok(None);
    }
    if handoff.is_draft() {
        let text = format!(
            "The handoff is not written yet. Close the session anyway?\n{}",
            draft::describe(&handoff)
        );
        let question = Question::new("draft", text)
            .with_option("write", "No, go back to the draft")
            .with_option("close", "Yes, hand over the draft as it is");
        if ctx.ask(question)? == "write" {
            return Ok(Some(draft::return_to(&handoff)));
        }
    }
    let repo = &ctx.workspace.repo;
    let unsaved = ctx.frontend.unsaved.iter().unique();
    let unsaved = unsaved.filter(|path| !repo.work_tree.is_hidden_from_git(path)).collect_vec();
    // Once the editor has saved the files, only the answer shows that there was a question.
    let is_relevant = !unsaved.is_empty() || ctx.answers.contains_key(UNSAVED_QUESTION);
    if !is_relevant || options.no_commit || !repo.is_in_git {
        return Ok(None);
    }
    let names = join_truncated(unsaved.iter(), 5);
    let question = Question::new(
        UNSAVED_QUESTION,
        format!("There are unsaved changes in {names}. Save them first?"),
    )
    .with_option("save", "Yes, save them, and then close the session")
    .with_option("leave", "No, commit only what is saved");
    if ctx.ask(question)? == "save" {
        unsaved.into_iter().try_for_each(|path| ctx.require_saved(path))?;
    } else if !unsaved.is_empty() {
        ctx.note(format!("the unsaved changes in {names} are not in the commit"));
    }
    Ok(None)
}
