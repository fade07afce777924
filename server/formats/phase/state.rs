//! State 5.0, typed.

use anyhow::{Context as _, Result, ensure};

use super::{
    EXECUTION_BRIEF,
    stage::{Stage, Status},
};
use crate::text::{
    Span,
    json::{Node, Value},
    path::RepoPath,
    phrase::{listed, shortened},
};

pub const TRUNK: &str = "trunk";

pub struct State {
    /// It may name no context.
    pub active_key: Option<String>,
    /// The trunk first.
    pub contexts: Vec<Context>,
}

/// The trunk or a branch: one cycle of the workflow, with a folder for its files.
#[derive(Clone)]
pub struct Context {
    pub key: String,
    pub display_name: String,
    pub created_from: Option<String>,
    pub purpose: Option<String>,
    pub notes: RepoPath,
    pub status: Status,
    pub status_span: Span,
    pub marks: [Marks; 5],
    pub items: Vec<Item>,
    pub current_item: Option<String>,
    /// Of the plan that the design queue was made from.
    pub plan_digest: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub started: bool,
    pub completed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    pub name: String,
    pub display_name: String,
    pub progress: Progress,
    pub tasks: Vec<u32>,
    pub spec_file: Option<String>,
    pub reason: String,
    /// Empty for one that is not in the state yet.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Pending,
    Begun,
    Completed,
    Skipped,
}

impl Progress {
    pub const NAMES: [&str; 4] = ["pending", "in_progress", "completed", "skipped"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Begun)
    }

    fn named(name: &str) -> Option<Self> {
        let all = [Self::Pending, Self::Begun, Self::Completed, Self::Skipped];
        all.into_iter().find(|progress| progress.name().eq_ignore_ascii_case(name))
    }
}

fn stated(node: &Node, key: &str) -> Option<String> {
    Some(node.text(key).to_owned()).filter(|text| !text.trim().is_empty())
}

/// Whether a key can name a folder below `branches/`.
pub fn is_sound_key(key: &str) -> bool {
    !matches!(key, "" | "." | ".." | TRUNK) && !key.contains(['/', '\\', ':', '\0'])
}

impl State {
    /// `notes` is the folder of the state file. The error says what makes it unusable.
    pub fn read(root: &Node, notes: &RepoPath) -> Result<Self> {
        let trunk = root.get(TRUNK).context("it has no `trunk`")?;
        let mut contexts = vec![Context::read(TRUNK, trunk, notes)?];
        for branch in root.get("branches").into_iter().flat_map(Node::members) {
            ensure!(is_sound_key(&branch.key), "a branch cannot be called `{}`", branch.key);
            contexts.push(Context::read(&branch.key, &branch.node, notes)?);
        }
        Ok(Self { active_key: stated(root, "active_context"), contexts })
    }

    pub fn get(&self, key: &str) -> Option<&Context> {
        self.contexts.iter().find(|context| context.key == key)
    }

    pub fn active(&self) -> Option<&Context> {
        self.get(self.active_key.as_ref()?)
    }
}

impl Context {
    pub fn new(key: &str, notes: &RepoPath) -> Self {
        Self {
            key: key.to_owned(),
            display_name: key.to_owned(),
            created_from: None,
            purpose: None,
            notes: notes.clone(),
            status: Status::None,
            status_span: 0..0,
            marks: Default::default(),
            items: Vec::new(),
            current_item: None,
            plan_digest: None,
        }
    }

    fn read(key: &str, node: &Node, notes: &RepoPath) -> Result<Self> {
        let status = node.get("status").with_context(|| format!("{key} has no `status`"))?;
        let phases = node.get("workflow").filter(|phases| matches!(phases.value, Value::Object(_)));
        let phases = phases.with_context(|| format!("{key} has no `workflow`"))?;
        let marks = |stage: Stage| {
            let flag = |name| phases.get(stage.name()).and_then(|phase| phase.get(name));
            let is_set = |name| flag(name).is_some_and(|it| matches!(it.value, Value::Flag(true)));
            Marks { started: is_set("started"), completed: is_set("completed") }
        };
        let design = phases.get(Stage::Design.name());
        let items = design.map_or(&[][..], |design| design.list("items"));
        Ok(Self {
            display_name: stated(node, "display_name").unwrap_or(key.to_owned()),
            created_from: stated(node, "created_from"),
            purpose: stated(node, "purpose"),
            status: status.scalar().and_then(Status::named).with_context(|| {
                let said = shortened(status.scalar().unwrap_or_default(), 30);
                format!(
                    "the status of {key}, `{said}`, is none of {}",
                    listed(Status::NAMES, "and")
                )
            })?,
            status_span: status.span.clone(),
            marks: Stage::ALL.map(marks),
            items: items.iter().map(Item::read).collect::<Result<_>>()?,
            current_item: design.and_then(|design| stated(design, "current_item")),
            plan_digest: design.and_then(|design| stated(design, "plan_digest")),
            ..Self::new(key, notes)
        })
    }

    /// The context that it was made from, of which only the place is known.
    pub fn parent(&self) -> Option<Self> {
        let key = self.created_from.as_ref().filter(|key| *key == TRUNK || is_sound_key(key))?;
        Some(Self::new(key, &self.notes))
    }

    /// The keys that lead to it in the state.
    pub fn json_path(&self) -> Vec<&str> {
        if self.key == TRUNK { vec![TRUNK] } else { vec!["branches", &self.key] }
    }

    pub fn node<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        root.at(&self.json_path())
    }

    /// The folder that holds `docs/project_notes`.
    pub fn project(&self) -> RepoPath {
        self.notes.folder().folder()
    }

    pub fn folder(&self) -> RepoPath {
        self.notes.child(&self.json_path().join("/"))
    }

    pub fn file(&self, name: &str) -> RepoPath {
        self.folder().child(name)
    }

    pub fn marks(&self, stage: Stage) -> Marks {
        self.marks[stage as usize]
    }

    /// Whether it came to the build before there was an engineering phase.
    pub fn predates_engineering(&self) -> bool {
        self.status == Status::In(Stage::Build)
            && self.marks(Stage::Engineering) == Marks::default()
    }

    /// Where the current brief may be, the likeliest first.
    pub fn briefs(&self) -> Vec<RepoPath> {
        let older = self.predates_engineering().then_some(EXECUTION_BRIEF);
        let names = older.into_iter().chain(self.status.stage().and_then(Stage::brief));
        names.map(|name| self.file(name)).collect()
    }

    /// The place in the queue of the item that is being designed, or was last.
    pub fn current(&self) -> Option<usize> {
        let first = |wanted: &dyn Fn(&Item) -> bool| self.items.iter().position(wanted);
        first(&|item| Some(&item.name) == self.current_item.as_ref())
            .or_else(|| first(&|item| item.progress == Progress::Begun))
            .or_else(|| first(&|item| item.progress.is_open()))
    }

    /// "trunk", or "Search (branch search, from trunk)".
    pub fn description(&self) -> String {
        match (&self.created_from, self.key.as_str()) {
            (_, TRUNK) if self.display_name == TRUNK => TRUNK.to_owned(),
            (_, TRUNK) => format!("{} (trunk)", self.display_name),
            (Some(parent), key) => format!("{} (branch {key}, from {parent})", self.display_name),
            (None, key) => format!("{} (branch {key})", self.display_name),
        }
    }
}

impl Item {
    /// An item's name is not always the one that its title would give.
    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name || self.display_name.eq_ignore_ascii_case(&other.display_name)
    }

    fn read(node: &Node) -> Result<Self> {
        let name = stated(node, "name").context("a design item has no `name`")?;
        let progress = Progress::named(node.text("status")).with_context(|| {
            format!(
                "the status of the design item {name} is none of {}",
                listed(Progress::NAMES, "and")
            )
        })?;
        let tasks = node.list("plan_tasks").iter().filter_map(|task| task.scalar()?.parse().ok());
        Ok(Self {
            display_name: stated(node, "display_name").unwrap_or(name.clone()),
            progress,
            tasks: tasks.collect(),
            // Some are paths, and the file is in the context's folder all the same.
            spec_file: stated(node, "spec_file")
                .and_then(|path| Some(path.rsplit(['/', '\\']).next()?.to_owned())),
            reason: node.text("flagged_reason").to_owned(),
            span: node.span.clone(),
            name,
        })
    }
}
