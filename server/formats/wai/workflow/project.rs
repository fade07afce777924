//! A project's folder under `.wai/projects/`.

use std::fs;

use anyhow::anyhow;

use super::overwrite;
use crate::{
    actions::{ActionContext, Candidate, PlanError, Question, fail, file_names},
    edit::resolve_links,
    formats::wai::{NAME, POINTER_FILE},
    text::{file::TextFile, path::RepoPath, phrase::join_list, regex},
    workspace::{Entry, Workspace},
};

pub const PROJECTS_DIR: &str = ".wai/projects";

pub struct Project(RepoPath);

impl Project {
    pub fn from_handoff(handoff: &RepoPath) -> Self {
        Self(handoff.parent().parent())
    }

    /// `--project`, then `WAI_PROJECT`, then the only one, else a question.
    pub fn select(ctx: &ActionContext, may_be_new: bool) -> Result<Self, PlanError> {
        let root = &ctx.workspace.repo.root;
        let known = list_dir(ctx.workspace, &RepoPath::new(PROJECTS_DIR), |path| path.is_dir());
        let options = || known.iter().map(|name| (name.clone(), format!("{PROJECTS_DIR}/{name}")));
        let from_environment = std::env::var("WAI_PROJECT").ok().filter(|name| !name.is_empty());
        let name = match (ctx.request.project().map(str::to_owned).or(from_environment), &known[..])
        {
            (Some(name), _) => name,
            (None, [only]) => only.clone(),
            (None, []) if ctx.answers.contains_key("project") => {
                ctx.ask(Question::new("project", ""))?
            }
            (None, []) => {
                let own = root
                    .file_name()
                    .and_then(|name| file_names::slugify(&name.to_string_lossy(), 6))
                    .unwrap_or("main".to_owned());
                ctx.ask(
                    Question::new(
                        "project",
                        "There is no wai project yet. Start one? (--project takes any name.)",
                    )
                    .with_option(own, "Named after this folder"),
                )?
            }
            (None, _) => {
                ctx.ask(Question::new("project", "Which project?").with_options(options()))?
            }
        };
        if name.is_empty()
            || name.starts_with('.')
            || name.contains(|c: char| c.is_control() || "/\\:".contains(c))
        {
            fail!("`{name}` is not the name of a folder in {PROJECTS_DIR}");
        }
        let name = match known.contains(&name) || known.is_empty() && may_be_new {
            true => name,
            false if !may_be_new => {
                fail!("there is no project `{name}`; there is {}", join_list(&known, "and"));
            }
            false => {
                let question = Question::new(
                    "new-project",
                    format!("There is no project `{name}`. Which one do you mean?"),
                );
                ctx.ask(question.with_options(options()).with_option(name, "A new project"))?
            }
        };
        Ok(Self(RepoPath::new(&format!("{PROJECTS_DIR}/{name}"))))
    }

    pub fn name(&self) -> &str {
        self.0.file_name()
    }

    pub fn path(&self, relative: &str) -> RepoPath {
        self.0.join(relative).unwrap_or_default()
    }

    /// Empty for a file that is not there.
    pub fn read(&self, workspace: &Workspace, relative: &str) -> String {
        let root = &workspace.repo.root;
        let inside = resolve_links(root, &self.path(relative).to_path(root)).ok().flatten();
        inside
            .and_then(|path| TextFile::read(&path.to_path(root)).ok())
            .map(|file| file.text)
            .unwrap_or_default()
    }

    pub fn phase(&self, workspace: &Workspace) -> String {
        let state = self.read(workspace, ".state");
        regex!(r#"(?m)^current:[ \t]*["']?([A-Za-z_-]+)"#)
            .captures(&state)
            .map_or("research", |found| found.extract::<1>().1[0])
            .to_owned()
    }

    /// Oldest first.
    pub fn handoffs<'a>(&self, workspace: &'a Workspace) -> Vec<Entry<'a>> {
        let mut all: Vec<_> = workspace
            .entries()
            .filter(|entry| entry.format == NAME && entry.path().is_under(&self.0))
            .collect();
        all.sort_by_key(|entry| (entry.date, entry.order_in_day));
        all
    }

    /// What `.pending-resume` names, unless that is an empty template with a written handoff after
    /// it. Without a pointer, the latest.
    pub fn resume_candidate<'a>(
        &self,
        ctx: &ActionContext<'a>,
    ) -> anyhow::Result<Option<Candidate<'a>>> {
        let (workspace, pointer) = (ctx.workspace, self.path(POINTER_FILE));
        let latest = self.handoffs(workspace).pop();
        let Some(listed) =
            workspace.entry_for(&pointer).and_then(|pointer| pointer.handoff().entries.first())
        else {
            return Ok(latest.map(Candidate::new));
        };
        let path =
            listed.path.as_ref().ok_or_else(|| anyhow!("{pointer} leads out of the repository"))?;
        let Some(entry) =
            workspace.entry_for(path).filter(|entry| !entry.kind.is_pointer_or_index())
        else {
            ctx.note(format!("{pointer} names {}, which is no handoff", listed.raw_path.value));
            return Ok(latest.map(Candidate::new));
        };
        overwrite::warn_if_overwritten(ctx, entry);
        let (named, entry) = (entry, overwrite::resume_target(entry));
        if entry != named {
            ctx.note(format!(
                "{POINTER_FILE} names {}, an empty template, so it counts as naming {}",
                named.path().file_name(),
                entry.path().file_name()
            ));
        } else if let Some(latest) = latest.filter(|latest| *latest != entry) {
            let is_order_known = entry.order_in_day > 0 || entry.date != latest.date;
            let verb = if is_order_known { "is" } else { "may be" };
            ctx.note(format!("{} {verb} newer than what {POINTER_FILE} names", latest.path()));
        }
        Ok(Some(Candidate { pointer: Some(pointer), ..Candidate::new(entry) }))
    }
}

/// Sorted, without hidden ones.
pub fn list_dir(
    workspace: &Workspace,
    folder: &RepoPath,
    wanted: fn(&std::path::Path) -> bool,
) -> Vec<String> {
    let entries =
        fs::read_dir(folder.to_path(&workspace.repo.root)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter(|entry| wanted(&entry.path()))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}
