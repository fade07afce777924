//! Plans `archive`, for one piece of work or for all that is finished.

use itertools::Itertools;

use crate::{
    actions::{ActionContext, Plan, PlanResult, Question, Request, archive, archive::Archive},
    formats,
    formats::FORMATS,
    model::HandoffKind,
    workspace::Entry,
};

pub fn one(ctx: &ActionContext, handoff: Entry) -> PlanResult {
    if matches!(ctx.request, Request::Archive(options) if options.finished) {
        return all_finished(ctx);
    }
    if let Some(last) = archive::find_unfinished(handoff)
        .filter(|_| !formats::of(&handoff).workflow.archives_only_finished())
    {
        let text = format!("{} is not finished. Archive its work anyway?", last.path());
        let question = Question::new("unfinished", text)
            .with_option("archive", "Yes, the work is finished")
            .with_option("keep", "No, archive nothing");
        if ctx.ask(question)? == "keep" {
            return Ok(Plan::declined(handoff.path(), "Nothing was archived."));
        }
    }
    let mut archive = Archive::new(ctx);
    formats::of(&handoff).workflow.archive(&[handoff], &mut archive)?;
    let nothing = if handoff.is_archived() {
        "The work is already archived."
    } else {
        "Nothing was archived."
    };
    Ok(archive.into_plan(Some(handoff.path()), nothing))
}

pub fn all_finished(ctx: &ActionContext) -> PlanResult {
    let (workspace, mut archive) = (ctx.workspace, Archive::new(ctx));
    for format in FORMATS {
        let own = workspace.entries().filter(|it| it.format == format.name && !it.is_archived());
        let own = own.filter(|it| {
            it.kind == HandoffKind::Regular && !workspace.settings.exclude.matches(it.path())
        });
        let finished = own.filter(|it| format.workflow.has_finished_work(*it)).collect_vec();
        if !finished.is_empty() {
            format.workflow.archive(&finished, &mut archive)?;
        }
    }
    Ok(archive.into_plan(None, "There is no finished work to archive."))
}
