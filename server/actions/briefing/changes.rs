//! Writes the parts of the briefing that say what has changed in the repository.

use itertools::Itertools;

use super::updates::Updates;
use crate::{
    actions::select,
    evidence::MAX_COMMITS,
    git::Commit,
    repo::Stash,
    rules::{drift, invalid_parent, suppression::remove_suppressed},
    sources::beads::Bead,
    text::{
        markup::{code_span, escape},
        path::RepoPath,
        phrase::{join_list, join_truncated, pluralize, truncate, truncate_lines},
    },
    workspace::Entry,
};

const MAX_LIST_ITEMS: usize = 25;

impl Updates<'_> {
    /// Says which handoff this is, and how old it is.
    pub fn render_header(&self) -> String {
        let handoff = self.handoff;
        let mut text = format!("Handoff: {}\n{}", handoff.path(), select::label(handoff));
        if let (Some(chain), Some(seq)) = (&handoff.chain, handoff.seq()) {
            text += &format!(" · seq {seq}");
            text.extend(chain.name().map(|name| format!(" of {name}")));
        }
        if self.activity.is_some() && self.steps_source == handoff {
            text +=
                &format!(" · {} since", pluralize(self.since.commits.commits().len(), "commit"));
            if let Some(day) = self.late_commit_date() {
                text += &format!(" this version was committed on {day}");
            }
        }
        if handoff.is_draft() {
            let titles = handoff.unwritten_titles();
            text += &format!(
                "\nThis handoff is a draft. Sections to fill in: {}.",
                join_list(titles, "and")
            );
        }
        text.extend(describe_broken_parent(handoff).map(|problem| format!("\n{problem}")));
        if let Some(path) = handoff.undecodable_file() {
            text += &format!("\n{path}: {}.", drift::NOT_UTF8_MESSAGE);
        }
        text
    }

    /// Returns the day the handoff was committed, if that is over a day after its header's date.
    fn late_commit_date(&self) -> Option<jiff::civil::Date> {
        let (handoff, repo) = (self.handoff, &self.handoff.workspace.repo);
        let log = repo.file_log(handoff.path(), &handoff.main_document().text).ok()?;
        let day = repo.history.as_ref()?.commit(self.activity.as_ref()?.base).ok()?.commit_date;
        let is_late = !log.is_empty() && day > handoff.date?.tomorrow().ok()?;
        is_late.then_some(day)
    }

    pub fn render_stale(&self) -> Option<String> {
        bullet_list("", self.statements.lines.clone())
    }

    pub fn render_changed_definitions(&self) -> Option<String> {
        let changed = self.since.changed_definitions.iter();
        bullet_list(
            "",
            changed
                .map(|(name, file)| format!("{} in {}", code_span(name), code_span(file.as_str()))),
        )
    }

    pub fn render_edited_files(&self) -> Option<String> {
        bullet_list("", self.since.edited_files.iter().map(|file| code_span(file.as_str())))
    }

    pub fn render_overwritten_steps(&self) -> Option<String> {
        bullet_list("", self.overwritten_steps.iter().map(|step| truncate(step, 300)))
    }

    pub fn render_lost_files(&self) -> Option<String> {
        let intro = "The uncommitted changes to these files are in neither this work tree nor a \
                     later commit.\n\n";
        let files = self.activity.as_ref().map(|it| &it.lost_files).filter(|it| !it.is_empty())?;
        let stashes = self.handoff.workspace.repo.stashes();
        let describe = |file: &RepoPath| {
            let has_file =
                |stash: &&Stash| stash.files.iter().any(|it| it.match_end(file.as_str()).is_some());
            let place = match stashes.as_ref().map(|all| all.iter().find(has_file)) {
                Ok(Some(it)) => format!(
                    "{} has it ({})",
                    code_span(&it.name),
                    escape(&truncate(&it.message, 80))
                ),
                Ok(None) => "no recent stash has it".to_owned(),
                Err(_) => "check `git stash list` for it".to_owned(),
            };
            format!("{}: {place}", code_span(file.as_str()))
        };
        bullet_list(intro, files.iter().map(describe))
    }

    pub fn render_closed_beads(&self) -> Option<String> {
        let line = |bead: &Bead| format!("{}: {}", bead.id, escape(&truncate(&bead.title, 120)));
        bullet_list("", self.closed_beads.iter().map(line))
    }

    pub fn render_file_commits(&self) -> Option<String> {
        let commits = &self.activity.as_ref()?.commits;
        let lines = commits.iter().map(|touching| {
            let files = touching.files.iter().map(|file| code_span(file.file_name()));
            format!("{} (in {})", commit_line(&touching.commit), join_truncated(files, 3))
        });
        bullet_list(
            if commits.len() == MAX_COMMITS { "Latest commits only:\n\n" } else { "" },
            lines,
        )
    }

    /// Lists the commits not already shown as changing a mentioned file, to reveal unplanned work.
    pub fn render_other_commits(&self) -> Option<String> {
        let listed = self.activity.as_ref()?.commits.iter().map(|it| it.commit.id).collect_vec();
        let others = self.non_merge_commits().filter(|it| !listed.contains(&it.id)).collect_vec();
        bullet_list("", truncate_lines(others.into_iter().map(commit_line), MAX_COMMITS))
    }
}

/// Warns that the briefing lacks what the earlier handoffs say, if the link to them is broken.
fn describe_broken_parent(handoff: Entry) -> Option<String> {
    let rule = &invalid_parent::RULE;
    let finding =
        invalid_parent::check(handoff).filter(|_| !handoff.workspace.settings.is_off(rule.name))?;
    let finding = remove_suppressed(&handoff, rule, vec![finding]).pop()?;
    Some(format!(
        "The link to the earlier handoffs is broken, so they are not quoted. {}",
        finding.message()
    ))
}

fn commit_line(commit: &Commit) -> String {
    let subject = escape(&truncate(&commit.subject, 100));
    format!("{} {} {subject}", commit.short_id(), commit.author_date)
}

/// Returns `intro` followed by a list, or `None` if there are no items.
pub fn bullet_list(intro: &str, items: impl IntoIterator<Item = String>) -> Option<String> {
    let items = truncate_lines(Vec::from_iter(items).into_iter(), MAX_LIST_ITEMS);
    (!items.is_empty()).then(|| format!("{intro}- {}", items.join("\n- ")))
}
