//! Selects a wai project, and reads the files in its folder under `.wai/projects/`.

use std::{fs, io, path::Path};

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use crate::{
    actions::{ActionContext, PlanError, Question, fail, file_names::slugify},
    edit::resolve_links,
    formats::wai::NAME,
    text::{file::TextFile, path::RepoPath, phrase::join_list, regex},
    workspace::{Entry, Workspace},
};

pub const PROJECTS_DIR: &str = ".wai/projects";

pub struct Project<'a> {
    pub workspace: &'a Workspace,
    pub folder: RepoPath,
}

impl<'a> Project<'a> {
    pub fn containing(handoff: Entry<'a>) -> Self {
        let handoffs = handoff.path().ancestors().filter(|it| it.file_name() == "handoffs").last();
        Self { workspace: handoff.workspace, folder: handoffs.unwrap_or_default().parent() }
    }

    /// Selects the project from `--project`, `WAI_PROJECT` or the only folder, or else asks.
    /// With `may_be_new`, the project need not exist yet.
    pub fn select(ctx: &ActionContext<'a>, may_be_new: bool) -> Result<Self, PlanError> {
        let (workspace, projects) = (ctx.workspace, RepoPath::new(PROJECTS_DIR));
        let known = list_dir(&workspace.repo.root, &projects, Path::is_dir)?;
        let options = || known.iter().map(|name| (name.clone(), format!("{PROJECTS_DIR}/{name}")));
        let from_environment = std::env::var("WAI_PROJECT").ok().filter(|name| !name.is_empty());
        let given = ctx.request.project().map(str::to_owned).or(from_environment);
        let is_finished = |name: &&String| {
            let latest = Self { workspace, folder: projects.child(name) }.handoffs().pop();
            !may_be_new && latest.is_some_and(Entry::is_finished)
        };
        let mut name = match (given, &known[..]) {
            (Some(name), _) => name,
            (None, [only]) => only.clone(),
            (None, _)
                if let Ok(only) = known.iter().filter(|it| !is_finished(it)).exactly_one() =>
            {
                only.clone()
            }
            (None, []) if !ctx.answers.contains_key("project") => {
                ctx.ask(first_project_question(ctx))?
            }
            _ => ctx.ask(Question::new("project", "Which wai project?").with_options(options()))?,
        };
        if regex!(r"^$|^\.|[\p{Cc}/\\:]").is_match(&name) {
            fail!("`{name}` is not a valid name for a folder in {PROJECTS_DIR}");
        }
        if !known.contains(&name) && !may_be_new {
            fail!("there is no project `{name}`; existing projects: {}", join_list(&known, "and"));
        } else if !known.contains(&name) && !known.is_empty() {
            let text = format!("There is no project `{name}`. Which one do you mean?");
            let question = Question::new("new-project", text).with_options(options());
            name = ctx.ask(question.with_option(name, "A new project"))?;
        }
        Ok(Self { workspace, folder: projects.child(&name) })
    }

    pub fn path(&self, relative: &str) -> RepoPath {
        self.folder.join(relative).unwrap_or_default()
    }

    /// Returns the text of one of the project's files, which is empty if the file does not exist.
    pub fn read(&self, relative: &str) -> Result<String> {
        let (root, path) = (&self.workspace.repo.root, self.path(relative));
        let target = match resolve_links(root, &path.to_path(root)) {
            Err(error) if is_absent(&error) => return Ok(String::new()),
            target => target.with_context(|| format!("cannot read {path}"))?,
        };
        let target = target.with_context(|| format!("{path} leads outside the repository"))?;
        let file = TextFile::read(&target.to_path(root));
        Ok(file.with_context(|| format!("cannot read {path}"))?.text)
    }

    /// Returns the current phase from `.state`. A project without a state is in "research".
    pub fn phase(&self) -> Result<String> {
        let state = self.read(".state")?;
        match regex!(r#"(?m)^current:[ \t]*["']?([A-Za-z_-]+)"#).captures(&state) {
            Some(found) => Ok(found[1].to_owned()),
            None if state.trim().is_empty() => Ok("research".to_owned()),
            None => bail!("{} has no `current` phase", self.path(".state")),
        }
    }

    /// Returns the project's handoffs, oldest first.
    pub fn handoffs(&self) -> Vec<Entry<'a>> {
        let entries = self.workspace.entries().filter(|entry| entry.format == NAME);
        let own = entries.filter(|entry| entry.path().parent() == self.path("handoffs"));
        own.sorted_by_key(|entry| (entry.date, entry.order_in_day)).collect()
    }
}

fn first_project_question(ctx: &ActionContext) -> Question {
    if ctx.frontend.is_guided {
        return Question::new(
            "project",
            "There is no wai project yet. What should the first one be called?",
        );
    }
    let folder = ctx.workspace.repo.root.file_name().unwrap_or_default();
    let name = slugify(&folder.to_string_lossy(), 6).unwrap_or("main".to_owned());
    let text = "There is no wai project yet. Create one? (Use --project to choose its name.)";
    Question::new("project", text).with_option(name, "Named after this folder")
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Returns the sorted names of the entries in `folder` that pass `keep` and are not hidden.
pub fn list_dir(root: &Path, folder: &RepoPath, keep: fn(&Path) -> bool) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder.to_path(root)) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot read {folder}"))?,
    };
    let entries = entries.flatten().filter(|entry| keep(&entry.path()));
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names.filter(|name| !name.starts_with('.')).sorted().collect())
}
