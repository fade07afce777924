//! A project's folder under `.wai/projects/`.

use std::fs;

use anyhow::anyhow;

use super::{
    super::{NAME, POINTER},
    overwriting,
};
use crate::{
    actions::{Candidate, Question, Situation, Stop, naming},
    text::{file::TextFile, path::RepoPath, phrase::listed, regex},
    workspace::{Entry, Workspace},
};

pub const PROJECTS: &str = ".wai/projects";

pub struct Project(RepoPath);

impl Project {
    pub fn of(handoff: &RepoPath) -> Self {
        Self(handoff.folder().folder())
    }

    /// `--project`, then `WAI_PROJECT`, then the only one, else a question.
    pub fn choose(situation: &Situation, may_be_new: bool) -> Result<Self, Stop> {
        let root = &situation.workspace.repo.root;
        let known = names_in(situation.workspace, &RepoPath::new(PROJECTS), |path| path.is_dir());
        let options = || known.iter().map(|name| (name.clone(), format!("{PROJECTS}/{name}")));
        let from_environment = std::env::var("WAI_PROJECT").ok().filter(|name| !name.is_empty());
        let name = match (situation.arguments.project.clone().or(from_environment), &known[..]) {
            (Some(name), _) => name,
            (None, [only]) => only.clone(),
            (None, []) if situation.arguments.answers.contains_key("project") => {
                situation.ask(Question::new("project", ""))?
            }
            (None, []) => {
                let own = root
                    .file_name()
                    .and_then(|name| naming::slug(&name.to_string_lossy(), 6))
                    .unwrap_or("main".to_owned());
                situation.ask(
                    Question::new(
                        "project",
                        "There is no wai project yet. Start one? (--project takes any name.)",
                    )
                    .option(own, "Named after this folder"),
                )?
            }
            (None, _) => {
                situation.ask(Question::new("project", "Which project?").options(options()))?
            }
        };
        if name.is_empty()
            || name.starts_with('.')
            || name.contains(|c: char| c.is_control() || "/\\:".contains(c))
        {
            return Err(anyhow!("`{name}` is not the name of a folder in {PROJECTS}").into());
        }
        let name = match known.contains(&name) || known.is_empty() && may_be_new {
            true => name,
            false if !may_be_new => {
                return Err(anyhow!(
                    "there is no project `{name}`; there is {}",
                    listed(&known, "and")
                )
                .into());
            }
            false => {
                let question = Question::new(
                    "new-project",
                    format!("There is no project `{name}`. Which one do you mean?"),
                );
                situation.ask(question.options(options()).option(name, "A new project"))?
            }
        };
        Ok(Self(RepoPath::new(&format!("{PROJECTS}/{name}"))))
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
        let inside = self
            .path(relative)
            .on_disk(root)
            .canonicalize()
            .ok()
            .filter(|real| root.canonicalize().is_ok_and(|root| real.starts_with(root)));
        inside.and_then(|path| TextFile::read(&path).ok()).map(|file| file.text).unwrap_or_default()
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
        all.sort_by_key(|entry| (entry.date, entry.of_its_day));
        all
    }

    /// What `.pending-resume` names, unless that is an empty template with a written handoff after
    /// it. Without a pointer, the latest.
    pub fn to_resume<'a>(
        &self,
        situation: &Situation<'a>,
    ) -> anyhow::Result<Option<Candidate<'a>>> {
        let (workspace, pointer) = (situation.workspace, self.path(POINTER));
        let latest = self.handoffs(workspace).pop();
        let Some(listed) =
            workspace.owner(&pointer).and_then(|pointer| pointer.handoff().listed.first())
        else {
            return Ok(latest.map(Candidate::new));
        };
        let path =
            listed.path.as_ref().ok_or_else(|| anyhow!("{pointer} leads out of the repository"))?;
        let Some(entry) = workspace.owner(path).filter(|entry| !entry.kind.is_register()) else {
            situation
                .note(format!("{pointer} names {}, which is no handoff", listed.written.value));
            return Ok(latest.map(Candidate::new));
        };
        overwriting::warn_if_overwritten(situation, entry);
        let (named, entry) = (entry, overwriting::in_place_of(entry));
        if entry != named {
            situation.note(format!(
                "{POINTER} names {}, an empty template, so it counts as naming {}",
                named.path().file_name(),
                entry.path().file_name()
            ));
        } else if let Some(latest) = latest.filter(|latest| *latest != entry) {
            let is_order_known = entry.of_its_day > 0 || entry.date != latest.date;
            let verb = if is_order_known { "is" } else { "may be" };
            situation.note(format!("{} {verb} newer than what {POINTER} names", latest.path()));
        }
        Ok(Some(Candidate { pointer: Some(pointer), ..Candidate::new(entry) }))
    }
}

/// Sorted, without hidden ones.
pub fn names_in(
    workspace: &Workspace,
    folder: &RepoPath,
    wanted: fn(&std::path::Path) -> bool,
) -> Vec<String> {
    let entries =
        fs::read_dir(folder.on_disk(&workspace.repo.root)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter(|entry| wanted(&entry.path()))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}
