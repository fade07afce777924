//! Lists the statements of a handoff that are not true now.

use itertools::{Itertools, chain};

use crate::{
    evidence::{self, ActivitySince, Evidence, Presence, steps::Signal},
    git::CommitId,
    model::{Mention, Role, SectionContent},
    repo::{CancelToken, Removal},
    rules::{drift, staleness},
    text::markup::code_span,
    workspace::Entry,
};

/// In a handoff this long, the state is a running record, much of which is about earlier work.
const RUNNING_NOTES_LINES: usize = 300;

#[derive(Default)]
pub struct Statements {
    /// A sentence for each statement.
    pub lines: Vec<String>,
    /// The removed names and paths that `lines` reports.
    pub removed_names: Vec<String>,
    /// How many of `lines` are background remarks that were out of date before the handoff was last
    /// written. They do not affect the work that it hands over.
    pub minor_count: usize,
}

impl Statements {
    /// `activity` is that of `steps_source`, which is one of `handoffs`.
    pub fn collect(
        handoffs: &[Entry],
        evidence: &Evidence,
        steps_source: Entry,
        activity: Option<&ActivitySince>,
        cancel: &CancelToken,
    ) -> Self {
        let mut statements = Self::default();
        for handoff in handoffs {
            // A draft is briefed with its parent's text only where it has none of its own.
            let is_replaced = |role| {
                let own = handoffs[0];
                *handoff != own
                    && own.is_draft()
                    && role != Role::Other
                    && own.section(role).is_some_and(|it| it.content == SectionContent::Written)
            };
            statements.add_stale_code(*handoff, evidence, activity.map(|it| it.base), is_replaced);
        }
        if let Some(activity) = activity {
            statements.add_broken_references(steps_source, activity);
        }
        for target in evidence::find_unfounded_claims(handoffs[0], cancel).unwrap_or_default() {
            if !statements.removed_names.iter().any(|name| name == target.text()) {
                let name = code_span(target.text());
                statements.lines.push(format!(
                    "{name} is listed as finished work, but is not in the repository."
                ));
            }
        }
        statements.lines = statements.lines.into_iter().unique().collect();
        statements
    }

    fn add_stale_code(
        &mut self,
        handoff: Entry,
        evidence: &Evidence,
        base: Option<CommitId>,
        is_replaced: impl Fn(Role) -> bool,
    ) {
        // Dates cannot tell, since an older commit may have been merged after the handoff.
        let precedes_handoff = |commit: CommitId| {
            let history = handoff.workspace.repo.history.as_ref();
            history.zip(base).is_some_and(|(it, base)| it.contains(base, commit).unwrap_or(false))
        };
        let is_minor = |mention: &Mention, removal: &Removal| {
            let is_background = match mention.role {
                Role::Other | Role::Files => true,
                Role::State => handoff.line_count() > RUNNING_NOTES_LINES,
                role => role.is_past(),
            };
            is_background && removal.commit.as_ref().is_some_and(|it| precedes_handoff(it.id))
        };
        // Each sentence is paired with whether it is minor.
        let mut lines = Vec::new();
        for (mention, gone) in evidence.stale_mentions(&handoff) {
            // A section that recounts the session may rightly name code that the session removed.
            let was_known = mention.role.is_past()
                && matches!(
                    evidence.presence(&handoff, mention),
                    Presence::Stale { since_written: false, .. }
                );
            if was_known || is_replaced(mention.role) {
                continue;
            }
            let name = mention.target.text();
            let change = staleness::describe_removal(&gone.removal);
            let mut line = format!("{} was removed by {change}.", code_span(name));
            if let Some(rename) = gone.renamed.as_ref().filter(|rename| rename.is_certain) {
                line += &format!(" It was renamed to {}.", code_span(&rename.to));
            }
            lines.push((line, is_minor(mention, &gone.removal)));
            self.removed_names.push(name.to_owned());
        }
        for (snippet, change) in evidence.changed_snippets(&handoff) {
            if is_replaced(snippet.mention.role) {
                continue;
            }
            let (problem, current) = staleness::describe_snippet(&handoff, snippet, change);
            let line = chain([problem], current).join(". ") + ".";
            lines.push((line, is_minor(&snippet.mention, &change.removal)));
        }
        lines.sort_by_key(|(_, is_minor)| *is_minor);
        for (line, is_minor) in lines {
            if !self.lines.contains(&line) {
                self.lines.push(line);
                self.minor_count += usize::from(is_minor);
            }
        }
    }

    fn add_broken_references(&mut self, handoff: Entry, activity: &ActivitySince) {
        let references = &activity.references;
        let commits = references.undone_commits(&handoff).into_iter();
        let scripts = references.removed_scripts(&handoff).into_iter();
        let signals = activity.progress.iter().flat_map(|item| &item.signals);
        let denied = signals.filter(|signal| matches!(signal, Signal::AlreadyDefined(..)));
        let lines = chain!(
            commits.map(|(id, undoing)| drift::describe_undoing(&id.value, undoing)),
            scripts.map(|(script, removal)| drift::describe_script(&script.value, removal)),
            references
                .missing_stashes(&handoff)
                .into_iter()
                .map(|it| drift::describe_stash(it.value)),
            denied.map(|signal| format!(
                "{}, though it is said not to be built",
                drift::describe_signal(signal)
            )),
        );
        self.lines.extend(lines.map(|line| line + "."));
    }
}
