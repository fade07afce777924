//! Takes over an execution handoff: compares it with the repository, and finds the next step.

use anyhow::Result;
use jiff::SignedDuration;

use super::{
    super::{
        plan::{self, Progress},
        template::{METADATA, STATE},
    },
    counts,
};
use crate::{
    actions::{Planned, Question, Situation, briefing, prose::joined},
    evidence,
    model::{Certainty, Stance, Target},
    text::{
        json::Node,
        path::RepoPath,
        phrase::{listed, shortened},
    },
    workspace::Entry,
};

const OLD_AFTER: SignedDuration = SignedDuration::from_hours(48);

pub fn load(situation: &Situation, handoff: Entry, root: &Node) -> Planned {
    let mut verifies = true;
    let created =
        root.get(METADATA).and_then(|metadata| situation.moment(metadata.text("created_at")));
    let age = created.map(|created| situation.now.timestamp().duration_since(created));
    if let Some(age) = age.filter(|age| *age > OLD_AFTER) {
        let text = format!(
            "This handoff is {} days old. The codebase may have changed since then. \
             Shall I verify the state before executing, or proceed as-is?",
            age.as_hours() / 24
        );
        verifies = situation.ask(
            Question::new("old", text)
                .option("verify", "Verify the state first")
                .option("proceed", "Proceed as-is"),
        )? == "verify";
    }
    let mut mismatches = environment(handoff);
    if verifies {
        mismatches.extend(verification(handoff, root)?);
    }

    let said = |text: &str| {
        if text.starts_with("<!--") { "not written yet".to_owned() } else { shortened(text, 500) }
    };
    let (next, [done, partial, remaining]) = (plan::next(root), counts(root));
    let (decisions, rules) = (root.list("architecture_decisions"), root.list("next_session_rules"));
    let report = format!(
        "Handoff loaded from {}\n- Objective: {}\n- Branch: {} (handoff expects: \
         {})\n- Done: {done} | Partial: {partial} | Remaining: {remaining}\n\
         - First step: {}\n- Constraints: {} architecture decisions, {} session rules\n\n{}",
        handoff.path(),
        said(root.text("objective")),
        situation.workspace.repo.branch.as_deref().unwrap_or("none"),
        handoff.branch.as_deref().unwrap_or("any"),
        next.as_ref().map_or("none".to_owned(), |step| said(step.title)),
        decisions.len(),
        rules.len(),
        next.as_ref().map_or(plan::standstill(root).to_owned(), |step| format!(
            "Proceeding with step {}: {}",
            step.id,
            said(step.title)
        )),
    );
    let step = next.iter().flat_map(|step| {
        let files = listed(step.node.list("files").iter().filter_map(Node::scalar), "and");
        [
            ("Goal", step.node.text("goal").to_owned()),
            ("Files", files),
            ("Notes", step.node.text("notes").to_owned()),
        ]
    });
    let parts = [
        part("Does not match the repository", mismatches),
        part(
            "This step",
            step.filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("{name}: {text}")),
        ),
        part(
            "Earlier fixes",
            root.list("similar_bugs_or_earlier_fixes")
                .iter()
                .map(|one| words(one, &["issue", "fix_or_learning"])),
        ),
    ];
    let opening = joined([Some(report)].into_iter().chain(parts)).unwrap_or_default();
    briefing::brief(situation, &opening, handoff, None)
}

fn part(title: &str, lines: impl IntoIterator<Item = String>) -> Option<String> {
    let lines: String =
        lines.into_iter().map(|line| format!("\n- {}", shortened(&line, 1000))).collect();
    (!lines.is_empty()).then(|| format!("## {title}\n{lines}"))
}

fn words(node: &Node, keys: &[&str]) -> String {
    let values = node.scalar().into_iter().chain(keys.iter().map(|key| node.text(key)));
    values.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" — ")
}

/// The branch and the commit.
fn environment(handoff: Entry) -> Vec<String> {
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
        .map(|(history, id)| (id, history.ancestor(id)));
    if let Some((id, None)) = cited.filter(|_| repo.gap.is_none()) {
        mismatches.push(format!("Its last commit, {id}, is not in this branch's history."));
    }
    mismatches
}

/// The files that it names, and the names in what it says is done.
fn verification(handoff: Entry, root: &Node) -> Result<Vec<String>> {
    let work_tree = &handoff.workspace.repo.work_tree;
    // The briefing has those that went, with their commits.
    let evidence = evidence::gather_stale(handoff.workspace, &[handoff]);
    let stale: Vec<_> =
        evidence.stale(&handoff).map(|(mention, _)| mention.target.text()).collect();
    let mut mismatches: Vec<String> = Vec::new();
    let steps = plan::steps(root);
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
        m.stance == Stance::Asserts
            && !m.near_removal
            && claims.iter().any(|node| node.span.contains(&m.place.span.start))
    });
    let claimed: Vec<_> = claimed
        .filter(|m| {
            m.certainty == Certainty::Deliberate
                || matches!(m.target, Target::Path(_))
                || m.target.text().contains('_')
        })
        .collect();
    let names: Vec<_> = claimed
        .iter()
        .filter(|m| matches!(m.target, Target::Name(_)))
        .map(|m| m.target.text())
        .collect();
    let lacking = work_tree.lacking(&names)?;
    for target in claimed.iter().map(|mention| &mention.target) {
        let problem = match target {
            Target::Name(name)
                if lacking.contains(&name.as_str())
                    && work_tree.modules_called(name).next().is_none() =>
            {
                "is said to be done, and is not in the code"
            }
            Target::Path(path) if is_missing(path) => "is said to be changed, and does not exist",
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
            .list("files")
            .iter()
            .filter_map(Node::scalar)
            .filter(|file| is_missing(file) && !file.contains('*') && !stale.contains(file));
        let files: Vec<_> = files
            .map(|file| format!("`{file}`"))
            .filter(|file| !mismatches.iter().any(|line| line.starts_with(file)))
            .collect();
        if !files.is_empty() {
            mismatches.push(format!(
                "Step {} names {}, not there yet.",
                step.id,
                listed(files, "and")
            ));
        }
    }
    Ok(mismatches)
}
