//! Takes over an execution handoff: compares it with the repository, and finds the next step.

use anyhow::Result;
use itertools::Itertools;
use jiff::SignedDuration;

use super::{exists, summarize};
use crate::{
    actions::{
        ActionContext, PlanError, PlanResult, Question, briefing::Briefing, prose::join_paragraphs,
    },
    code::SymbolRef,
    evidence,
    evidence::steps::StepState,
    formats::execution::{
        plan::{self, Progress, Step},
        template::METADATA,
    },
    repo::CancelToken,
    rules::drift,
    text::{
        json::Node,
        phrase::{join_list, truncate},
    },
    workspace::Entry,
};

/// For a handoff that is older than this, the user is asked whether to verify its claims.
const AGE_THRESHOLD: SignedDuration = SignedDuration::from_hours(48);

pub fn run(ctx: &ActionContext, handoff: Entry) -> PlanResult {
    let root = super::validated_root(handoff)?;
    let mut mismatches = check_git_state(handoff);
    if should_verify(ctx, root)? {
        mismatches.extend(verify_claims(handoff, root)?);
    }

    let mut briefing = Briefing::collect(ctx, handoff, None);
    let evidence = |step: &Step| {
        let own =
            briefing.steps().iter().find(|it| it.item.location.span.start == step.node.span.start);
        own.filter(|it| !step.is_done() && it.state() == StepState::Done)
    };
    let steps = plan::parse_steps(root);
    let skipped = steps.iter().filter_map(|step| Some((step, evidence(step)?)));
    let skipped = skipped.map(|(step, it)| {
        let (id, evidence) = (&step.id, drift::describe_progress(it));
        format!("Step {id} looks done already: {evidence}. `handoff advance --step {id}` records that.\n")
    });
    let mut next_line = skipped.collect::<String>();
    // A step that only resembles a commit is not skipped.
    let next = plan::next_step_after(root, |step| {
        evidence(step).is_some_and(|it| !it.is_done_by_wording_alone())
    });
    let title = next.as_ref().map_or("none".to_owned(), |step| summarize(step.title, 500));
    briefing.omits_done_steps = !next_line.is_empty();
    next_line += &match &next {
        Ok(step) => format!("Proceeding with step {}: {title}", step.id),
        Err(_) if briefing.omits_done_steps => "No other step can be started.".to_owned(),
        Err(reason) => super::describe_end(root, reason),
    };
    let [done, partial, remaining] = Progress::ALL.map(|list| list.state_items(root).len());
    let report = format!(
        "Handoff loaded from {}\n- Objective: {}\n- Branch: {} (handoff expects: \
         {})\n- Done: {done} | Partial: {partial} | Remaining: {remaining}\n\
         - First step: {title}\n- Constraints: {} architecture decisions, {} session rules\n\n{next_line}",
        handoff.path(),
        summarize(root.get_str("objective"), 500),
        ctx.workspace.repo.branch.as_deref().unwrap_or("none"),
        handoff.branch.as_deref().unwrap_or("any"),
        root.get_array("architecture_decisions").len(),
        root.get_array("next_session_rules").len(),
    );
    let opening = join_paragraphs([
        Some(report),
        render_section("Does not match the repository", mismatches),
        render_section("This step", next.iter().flat_map(describe_step)),
    ]);
    briefing.render(ctx, &opening.unwrap_or_default())
}

/// Returns whether to verify the handoff's claims. Asks the user only if the handoff is old.
fn should_verify(ctx: &ActionContext, root: &Node) -> Result<bool, PlanError> {
    let created = root.get(METADATA).and_then(|it| ctx.parse_timestamp(it.get_str("created_at")));
    let age = created.map(|it| ctx.now.timestamp().duration_since(it)).unwrap_or_default();
    let days = age.as_hours() / 24;
    let text = format!(
        "This handoff is {days} days old. The codebase may have changed since then. \
         Shall I verify the state before executing, or proceed as-is?"
    );
    let question = Question::new("old", text)
        .with_option("verify", "Verify the state first")
        .with_option("proceed", "Proceed as-is");
    Ok(age <= AGE_THRESHOLD || ctx.ask(question)? == "verify")
}

fn describe_step(step: &Step) -> Vec<String> {
    let (goal, notes) = (step.node.get_str("goal"), step.node.get_str("notes"));
    let fields = [("Goal", goal), ("Files", &join_list(step.files(), "and")), ("Notes", notes)];
    let written = fields.iter().filter(|(_, text)| !text.is_empty());
    written.map(|(name, text)| format!("{name}: {text}")).collect()
}

fn render_section(title: &str, lines: impl IntoIterator<Item = String>) -> Option<String> {
    let list = lines.into_iter().map(|line| format!("- {}", truncate(&line, 1000))).join("\n");
    (!list.is_empty()).then(|| format!("## {title}\n\n{list}"))
}

/// Reports a handoff from another branch, or from a commit that is not in the current history.
fn check_git_state(handoff: Entry) -> Vec<String> {
    let (repo, mut mismatches) = (&handoff.workspace.repo, Vec::new());
    if let Some(branch) = &handoff.branch
        && repo.is_in_git
        && handoff.branch != repo.branch
    {
        let current = repo.branch.as_deref().unwrap_or("no branch");
        let branches = format!("written on {branch}, and you are on {current}");
        mismatches.push(format!("Branch mismatch: the handoff was {branches}."));
    }
    if let (Some(history), Some(id), None) = (&repo.history, &handoff.commit, &repo.missing_history)
        && matches!(history.resolve_ancestor(id), Ok(None))
    {
        mismatches.push(format!("The handoff's commit, {id}, is not in this branch's history."));
    }
    mismatches
}

/// Reports the files and code names that the handoff lists as finished work but that do not exist,
/// and the missing files of open steps.
fn verify_claims(handoff: Entry, root: &Node) -> Result<Vec<String>> {
    let (workspace, work_tree) = (handoff.workspace, &handoff.workspace.repo.work_tree);
    // The briefing already reports the stale references, with the commits that removed them.
    let evidence = evidence::gather_stale(workspace, &[handoff]);
    let mut reported =
        evidence.stale_mentions(&handoff).map(|(it, _)| it.target.text()).collect_vec();
    let mut mismatches = Vec::new();
    for target in evidence::find_unfounded_claims(handoff, &CancelToken::default())? {
        let problem = match target {
            _ if reported.contains(&target.text()) => continue,
            SymbolRef::Name(_) => "done, but is not in the code",
            SymbolRef::Path(_) => "changed, but does not exist",
        };
        reported.push(target.text());
        mismatches.push(format!("`{}` is listed as {problem}.", target.text()));
    }
    let is_missing_file =
        |path| work_tree.files_at(path).next().is_none() && !exists(workspace, path);
    for step in plan::parse_steps(root).into_iter().filter(|step| !step.is_done()) {
        let files = step.files().filter(|file| !file.contains('*') && !reported.contains(file));
        let files = files.filter(|file| is_missing_file(file)).map(|file| format!("`{file}`"));
        let files = join_list(files, "and");
        if !files.is_empty() {
            mismatches.push(format!("Step {} lists files not created yet: {files}.", step.id));
        }
    }
    Ok(mismatches)
}
