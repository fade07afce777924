//! Takes over an execution handoff: compares it with the repository, and finds the next step.

use anyhow::Result;
use jiff::SignedDuration;

use super::state_counts;
use crate::{
    actions::{ActionContext, PlanResult, Question, briefing, prose::join_paragraphs},
    code::SymbolRef,
    evidence,
    formats::execution::{
        plan::{self, Progress},
        template::{METADATA, STATE},
    },
    model::{Certainty, MentionIntent},
    repo::CancelToken,
    text::{
        json::Node,
        path::RepoPath,
        phrase::{join_list, truncate},
    },
    workspace::Entry,
};

const AGE_THRESHOLD: SignedDuration = SignedDuration::from_hours(48);

pub fn load(ctx: &ActionContext, handoff: Entry, root: &Node) -> PlanResult {
    let mut verifies = true;
    let created =
        root.get(METADATA).and_then(|metadata| ctx.parse_timestamp(metadata.get_str("created_at")));
    let age = created.map(|created| ctx.now.timestamp().duration_since(created));
    if let Some(age) = age.filter(|age| *age > AGE_THRESHOLD) {
        let text = format!(
            "This handoff is {} days old. The codebase may have changed since then. \
             Shall I verify the state before executing, or proceed as-is?",
            age.as_hours() / 24
        );
        verifies = ctx.ask(
            Question::new("old", text)
                .with_option("verify", "Verify the state first")
                .with_option("proceed", "Proceed as-is"),
        )? == "verify";
    }
    let mut mismatches = check_git_state(handoff);
    if verifies {
        mismatches.extend(verify_claims(handoff, root)?);
    }

    let said = |text: &str| {
        if text.starts_with("<!--") { "not written yet".to_owned() } else { truncate(text, 500) }
    };
    let (next, [done, partial, remaining]) = (plan::next_step(root), state_counts(root));
    let (decisions, rules) =
        (root.get_array("architecture_decisions"), root.get_array("next_session_rules"));
    let report = format!(
        "Handoff loaded from {}\n- Objective: {}\n- Branch: {} (handoff expects: \
         {})\n- Done: {done} | Partial: {partial} | Remaining: {remaining}\n\
         - First step: {}\n- Constraints: {} architecture decisions, {} session rules\n\n{}",
        handoff.path(),
        said(root.get_str("objective")),
        ctx.workspace.repo.branch.as_deref().unwrap_or("none"),
        handoff.branch.as_deref().unwrap_or("any"),
        next.as_ref().map_or("none".to_owned(), |step| said(step.title)),
        decisions.len(),
        rules.len(),
        next.as_ref().map_or(plan::no_step_reason(root).to_owned(), |step| format!(
            "Proceeding with step {}: {}",
            step.id,
            said(step.title)
        )),
    );
    let step = next.iter().flat_map(|step| {
        let files =
            join_list(step.node.get_array("files").iter().filter_map(Node::as_scalar), "and");
        [
            ("Goal", step.node.get_str("goal").to_owned()),
            ("Files", files),
            ("Notes", step.node.get_str("notes").to_owned()),
        ]
    });
    let parts = [
        render_section("Does not match the repository", mismatches),
        render_section(
            "This step",
            step.filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("{name}: {text}")),
        ),
        render_section(
            "Earlier fixes",
            root.get_array("similar_bugs_or_earlier_fixes")
                .iter()
                .map(|one| join_values(one, &["issue", "fix_or_learning"])),
        ),
    ];
    let opening = join_paragraphs([Some(report)].into_iter().chain(parts)).unwrap_or_default();
    briefing::brief(ctx, &opening, handoff, None)
}

fn render_section(title: &str, lines: impl IntoIterator<Item = String>) -> Option<String> {
    let lines: String =
        lines.into_iter().map(|line| format!("\n- {}", truncate(&line, 1000))).collect();
    (!lines.is_empty()).then(|| format!("## {title}\n{lines}"))
}

fn join_values(node: &Node, keys: &[&str]) -> String {
    let values = node.as_scalar().into_iter().chain(keys.iter().map(|key| node.get_str(key)));
    values.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" — ")
}

/// The branch and the commit.
fn check_git_state(handoff: Entry) -> Vec<String> {
    let (repo, mut mismatches) = (&handoff.workspace.repo, Vec::new());
    if let Some(theirs) = handoff
        .branch
        .as_ref()
        .filter(|theirs| repo.is_in_git && Some(*theirs) != repo.branch.as_ref())
    {
        mismatches.push(format!(
            "Branch mismatch: it was written on {theirs}, and you are on {}.",
            repo.branch.as_deref().unwrap_or("no branch")
        ));
    }
    let cited = repo
        .history
        .as_ref()
        .zip(handoff.commit.as_ref())
        .map(|(history, id)| (id, history.resolve_ancestor(id)));
    if let Some((id, Ok(None))) = cited.filter(|_| repo.missing_history.is_none()) {
        mismatches.push(format!("Its last commit, {id}, is not in this branch's history."));
    }
    mismatches
}

/// The files that it names, and the names in what it says is done.
fn verify_claims(handoff: Entry, root: &Node) -> Result<Vec<String>> {
    let work_tree = &handoff.workspace.repo.work_tree;
    // The briefing has those that went, with their commits.
    let evidence = evidence::gather_stale(handoff.workspace, &[handoff]);
    let stale: Vec<_> =
        evidence.stale_mentions(&handoff).map(|(mention, _)| mention.target.text()).collect();
    let mut mismatches: Vec<String> = Vec::new();
    let steps = plan::parse_steps(root);
    let (finished, open): (Vec<_>, Vec<_>) =
        steps.iter().partition(|step| step.progress(root) == Progress::Done);
    let claims = root
        .get(STATE)
        .and_then(|state| state.get("done"))
        .into_iter()
        .chain(root.get("modified_files"));
    let claims: Vec<_> =
        claims.chain(finished.iter().filter_map(|step| step.node.get("files"))).collect();
    let is_missing = |path: &str| {
        work_tree.files_at(path).next().is_none()
            && !RepoPath::default().join(path).is_some_and(|path| work_tree.exists(&path))
    };

    let claimed = handoff.mentions.iter().filter(|m| {
        m.intent == MentionIntent::Existing
            && !m.near_removal
            && claims.iter().any(|node| node.span.contains(&m.location.span.start))
    });
    let claimed: Vec<_> = claimed
        .filter(|m| {
            m.certainty == Certainty::Explicit
                || matches!(m.target, SymbolRef::Path(_))
                || m.target.text().contains('_')
        })
        .collect();
    let names: Vec<_> = claimed
        .iter()
        .filter(|m| matches!(m.target, SymbolRef::Name(_)))
        .map(|m| m.target.text())
        .collect();
    let lacking = work_tree.missing_from_code(&names, &CancelToken::default())?;
    for target in claimed.iter().map(|mention| &mention.target) {
        let problem = match target {
            SymbolRef::Name(name)
                if lacking.contains(&name.as_str())
                    && work_tree.modules_named(name).next().is_none() =>
            {
                "is said to be done, and is not in the code"
            }
            SymbolRef::Path(path) if is_missing(path) => {
                "is said to be changed, and does not exist"
            }
            _ => continue,
        };
        let subject = format!("`{}`", target.text());
        if !stale.contains(&target.text())
            && !mismatches.iter().any(|line| line.starts_with(&subject))
        {
            mismatches.push(format!("{subject} {problem}."));
        }
    }
    for step in open {
        let files = step
            .node
            .get_array("files")
            .iter()
            .filter_map(Node::as_scalar)
            .filter(|file| is_missing(file) && !file.contains('*') && !stale.contains(file));
        let files: Vec<_> = files
            .map(|file| format!("`{file}`"))
            .filter(|file| !mismatches.iter().any(|line| line.starts_with(file)))
            .collect();
        if !files.is_empty() {
            mismatches.push(format!(
                "Step {} names {}, not there yet.",
                step.id,
                join_list(files, "and")
            ));
        }
    }
    Ok(mismatches)
}
