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
    actions::{
        Plan, Planned, Question, Situation,
        briefing::{note_if_draft, stale_lines},
        prose::joined,
        session::Session,
    },
    evidence,
    model::{Certainty, Stance, Target},
    text::{
        json::{Node, Value},
        path::RepoPath,
        phrase::{listed, shortened},
        regex,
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
    let mut mismatches = environment(situation, handoff, root)?;
    if verifies {
        mismatches.extend(verification(handoff, root)?);
    }
    note_if_draft(situation, handoff);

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
    let must_stay = |decision: &&Node| {
        !matches!(decision.get("must_preserve").map(|flag| &flag.value), Some(Value::Flag(false)))
    };
    let parts = [
        part("Does not match the repository", mismatches),
        part(
            "This step",
            step.filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("{name}: {text}")),
        ),
        part(
            "Decisions to preserve",
            decisions.iter().filter(must_stay).map(|one| words(one, &["decision", "reason"])),
        ),
        part("Rules", rules.iter().map(|rule| words(rule, &[]))),
        part("Context", root.list("important_context").iter().map(|one| words(one, &[]))),
        part(
            "Earlier fixes",
            root.list("similar_bugs_or_earlier_fixes")
                .iter()
                .map(|one| words(one, &["issue", "fix_or_learning"])),
        ),
        part(
            "Risks",
            root.list("risks").iter().map(|one| words(one, &["risk", "impact", "prevention"])),
        ),
    ];
    Ok(Plan::about(
        handoff.path(),
        joined([Some(report)].into_iter().chain(parts)).unwrap_or_default(),
    ))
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

/// The branch, and the changes that were uncommitted then.
fn environment(situation: &Situation, handoff: Entry, root: &Node) -> Result<Vec<String>> {
    let (repo, mut mismatches) = (&situation.workspace.repo, Vec::new());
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
    let start = cited.and_then(|(_, commit)| commit);
    let session = Session::since(situation.workspace, start)?;
    if let Some(count) = session.commit_count.filter(|count| *count > 0) {
        let latest =
            session.commits.iter().take(5).map(|commit| {
                format!("{} \"{}\"", commit.short_id(), shortened(&commit.subject, 60))
            });
        situation.note(format!(
            "commits since it was written: {count}, the latest {}",
            listed(latest, "and")
        ));
    }
    let status = repo.status()?;
    for written in root
        .get(METADATA)
        .map_or(&[][..], |metadata| metadata.list("uncommitted_changes"))
        .iter()
        .filter_map(Node::scalar)
    {
        // Some writers copy the line of `git status`.
        let bare = regex!(r"^\s*(?:[MADRU]{1,2}|\?\?)\s+(?:.* -> )?").replace(written, "");
        let Some(path) = RepoPath::default().join(&bare) else { continue };
        let differs = session
            .changed
            .keys()
            .chain(status.keys())
            .any(|changed| *changed == path || changed.is_under(&path));
        // Without its commit, all that can be seen is whether the file is there.
        if !differs
            && (start.is_some() || !repo.work_tree.exists(&path))
            && !repo.work_tree.is_out_of_sight(&path)
            && situation.workspace.owner(&path).is_none()
        {
            mismatches.push(format!(
                "The uncommitted changes to {path} are lost: they are neither in the work \
             tree nor in a commit since. `git stash list` may have them."
            ));
        }
    }
    Ok(mismatches)
}

/// The files that it names, and the names in what it says is done.
fn verification(handoff: Entry, root: &Node) -> Result<Vec<String>> {
    let work_tree = &handoff.workspace.repo.work_tree;
    let mut mismatches =
        stale_lines(&[handoff], &evidence::gather_stale(handoff.workspace, &[handoff]));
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
        if !mismatches.iter().any(|line| line.starts_with(&subject)) {
            mismatches.push(format!("{subject} {problem}."));
        }
    }
    for step in open {
        let files = step
            .node
            .list("files")
            .iter()
            .filter_map(Node::scalar)
            .filter(|file| is_missing(file) && !file.contains('*'));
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
