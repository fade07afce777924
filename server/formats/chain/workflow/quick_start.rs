//! Renders the shell block at the start of a chain handoff's Quick Start.

use itertools::{Itertools, chain};

use crate::{
    actions::{
        ActionContext,
        prose::Prose,
        session_changes::{SessionChanges, is_listable},
    },
    code::filter::{FilePurpose, is_lock_file},
    formats::chain::template::TEMPLATE,
    model::Role,
    parse::{
        none::NONE,
        verification::{COMMAND_PROMPT, quick_start_commands},
    },
    sources::beads::Bead,
    text::{markup::fenced_lines, path::RepoPath, regex},
    workspace::Entry,
};
/// Each list of files has at most this many.
const MAX_KEY_FILES: usize = 5;

pub struct QuickStart<'a> {
    pub ctx: &'a ActionContext<'a>,
    pub prose: &'a Prose,
    pub session: &'a SessionChanges,
    pub beads: &'a [&'a Bead],
    pub parent: Option<Entry<'a>>,
}

impl QuickStart<'_> {
    pub fn render_commands(&self, references: &[&RepoPath]) -> String {
        // Paths are written as shell comments, so that pasting the block cannot run them.
        let comment = |path: &RepoPath| format!("#   {path}");
        let files =
            chain(self.named_files(), self.session.most_changed_files(&self.ctx.workspace.repo));
        let files = files.unique().filter(|path| !references.contains(&path));
        let (data, code): (Vec<_>, Vec<_>) =
            files.partition(|path| FilePurpose::of(path) == FilePurpose::Data);
        let [code, data] =
            [code, data].map(|paths| paths.iter().take(MAX_KEY_FILES).map(comment).collect_vec());
        let mut lines = Vec::new();
        for (title, group) in [
            (
                "# Restore context",
                self.beads.iter().map(|bead| format!("bd show {}", bead.id)).collect(),
            ),
            ("# Reference docs", references.iter().copied().map(comment).collect()),
            ("# Key files to read first", code),
            ("# Evidence / data files", data),
            ("# Verify current state", self.verify_commands()),
        ] {
            if !group.is_empty() {
                lines.push(title.to_owned());
                lines.extend(group);
            }
        }
        fenced_lines(lines).replacen("`\n", "`bash\n", 1)
    }

    /// Returns the files that the author's text names, with those for the next action first.
    fn named_files(&self) -> Vec<RepoPath> {
        let roles = [Role::NextSteps, Role::State, Role::Goal, Role::Evidence, Role::Decisions];
        let specs =
            roles.iter().filter_map(|role| TEMPLATE.sections.iter().find(|it| it.role == *role));
        let texts = chain(
            self.prose.field("next_action").map(str::to_owned),
            specs.filter_map(|it| self.prose.body(it)),
        );
        let (text, workspace) = (texts.collect_vec().join("\n"), self.ctx.workspace);
        let words = regex!(r"[\w./-]*\w\.\w+").find_iter(&text);
        let files = words.filter_map(|word| {
            workspace.repo.work_tree.unique_file(word.as_str().trim_start_matches("./"))
        });
        files.filter(|path| is_listable(workspace, path) && !is_lock_file(path)).collect()
    }

    /// Returns the author's command, or else the parent's, or else the session's last test run.
    fn verify_commands(&self) -> Vec<String> {
        let given = self.prose.field("verify").filter(|it| *it != NONE).map(|text| {
            let lines =
                text.lines().map(|line| line.trim_start_matches("- ").trim().trim_matches('`'));
            lines.filter(|line| !line.is_empty()).map(str::to_owned).collect_vec()
        });
        let inherited = || Some(quick_start_commands(&*self.parent?)).filter(|it| !it.is_empty());
        let last_run = || {
            let (command, _) =
                self.prose.notes.last_runs.first().filter(|(it, _)| !it.contains('…'))?;
            Some(vec![command.trim_matches(['`', ' ']).to_owned()])
        };
        given
            .or_else(inherited)
            .or_else(last_run)
            .unwrap_or_else(|| vec![COMMAND_PROMPT.to_owned()])
    }
}
