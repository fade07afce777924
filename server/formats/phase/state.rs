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
    phrase::{join_list, truncate},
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
    pub notes_dir: RepoPath,
    pub status: Status,
    pub status_span: Span,
    pub flags: [StageFlags; 5],
    pub items: Vec<DesignItem>,
    pub current_item: Option<String>,
    /// Of the plan that the design queue was made from.
    pub plan_digest: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StageFlags {
    pub started: bool,
    pub completed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DesignItem {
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
    Started,
    Completed,
    Skipped,
}

impl Progress {
    pub const NAMES: [&str; 4] = ["pending", "in_progress", "completed", "skipped"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Started)
    }

    fn from_name(name: &str) -> Option<Self> {
        let all = [Self::Pending, Self::Started, Self::Completed, Self::Skipped];
        all.into_iter().find(|progress| progress.name().eq_ignore_ascii_case(name))
    }
}

fn non_empty_text(node: &Node, key: &str) -> Option<String> {
    Some(node.get_str(key).to_owned()).filter(|text| !text.trim().is_empty())
}

/// Whether a key can name a folder below `branches/`.
pub fn is_valid_key(key: &str) -> bool {
    !matches!(key, "" | "." | ".." | TRUNK) && !key.contains(['/', '\\', ':', '\0'])
}

impl State {
    /// `notes` is the folder of the state file. The error says what makes it unusable.
    pub fn read(root: &Node, notes: &RepoPath) -> Result<Self> {
        let trunk = root.get(TRUNK).context("it has no `trunk`")?;
        let mut contexts = vec![Context::read(TRUNK, trunk, notes)?];
        for branch in root.get("branches").into_iter().flat_map(Node::members) {
            ensure!(is_valid_key(&branch.key), "a branch cannot be called `{}`", branch.key);
            contexts.push(Context::read(&branch.key, &branch.node, notes)?);
        }
        Ok(Self { active_key: non_empty_text(root, "active_context"), contexts })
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
            notes_dir: notes.clone(),
            status: Status::None,
            status_span: 0..0,
            flags: Default::default(),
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
            let is_set = |name| flag(name).is_some_and(|it| matches!(it.value, Value::Bool(true)));
            StageFlags { started: is_set("started"), completed: is_set("completed") }
        };
        let design = phases.get(Stage::Design.name());
        let items = design.map_or(&[][..], |design| design.get_array("items"));
        Ok(Self {
            display_name: non_empty_text(node, "display_name").unwrap_or(key.to_owned()),
            created_from: non_empty_text(node, "created_from"),
            purpose: non_empty_text(node, "purpose"),
            status: status.as_scalar().and_then(Status::from_name).with_context(|| {
                let said = truncate(status.as_scalar().unwrap_or_default(), 30);
                format!(
                    "the status of {key}, `{said}`, is none of {}",
                    join_list(Status::NAMES, "and")
                )
            })?,
            status_span: status.span.clone(),
            flags: Stage::ALL.map(marks),
            items: items.iter().map(DesignItem::read).collect::<Result<_>>()?,
            current_item: design.and_then(|design| non_empty_text(design, "current_item")),
            plan_digest: design.and_then(|design| non_empty_text(design, "plan_digest")),
            ..Self::new(key, notes)
        })
    }

    /// The context that it was made from, of which only the place is known.
    pub fn parent(&self) -> Option<Self> {
        let key = self.created_from.as_ref().filter(|key| *key == TRUNK || is_valid_key(key))?;
        Some(Self::new(key, &self.notes_dir))
    }

    /// The keys that lead to it in the state.
    pub fn json_path(&self) -> Vec<&str> {
        if self.key == TRUNK { vec![TRUNK] } else { vec!["branches", &self.key] }
    }

    pub fn node<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        root.get_path(&self.json_path())
    }

    /// The folder that holds `docs/project_notes`.
    pub fn project_dir(&self) -> RepoPath {
        self.notes_dir.parent().parent()
    }

    pub fn folder(&self) -> RepoPath {
        self.notes_dir.child(&self.json_path().join("/"))
    }

    pub fn file(&self, name: &str) -> RepoPath {
        self.folder().child(name)
    }

    pub fn flags(&self, stage: Stage) -> StageFlags {
        self.flags[stage as usize]
    }

    /// Whether it came to the build before there was an engineering phase.
    pub fn predates_engineering(&self) -> bool {
        self.status == Status::In(Stage::Build)
            && self.flags(Stage::Engineering) == StageFlags::default()
    }

    /// Where the current brief may be, the likeliest first.
    pub fn brief_paths(&self) -> Vec<RepoPath> {
        let older = self.predates_engineering().then_some(EXECUTION_BRIEF);
        let names = older.into_iter().chain(self.status.stage().and_then(Stage::brief_file));
        names.map(|name| self.file(name)).collect()
    }

    /// The place in the queue of the item that is being designed, or was last.
    pub fn current_index(&self) -> Option<usize> {
        let first = |wanted: &dyn Fn(&DesignItem) -> bool| self.items.iter().position(wanted);
        first(&|item| Some(&item.name) == self.current_item.as_ref())
            .or_else(|| first(&|item| item.progress == Progress::Started))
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

impl DesignItem {
    /// An item's name is not always the one that its title would give.
    pub fn matches(&self, other: &Self) -> bool {
        self.name == other.name || self.display_name.eq_ignore_ascii_case(&other.display_name)
    }

    fn read(node: &Node) -> Result<Self> {
        let name = non_empty_text(node, "name").context("a design item has no `name`")?;
        let progress = Progress::from_name(node.get_str("status")).with_context(|| {
            format!(
                "the status of the design item {name} is none of {}",
                join_list(Progress::NAMES, "and")
            )
        })?;
        let tasks =
            node.get_array("plan_tasks").iter().filter_map(|task| task.as_scalar()?.parse().ok());
        Ok(Self {
            display_name: non_empty_text(node, "display_name").unwrap_or(name.clone()),
            progress,
            tasks: tasks.collect(),
            // Some are paths, and the file is in the context's folder all the same.
            spec_file: non_empty_text(node, "spec_file")
                .and_then(|path| Some(path.rsplit(['/', '\\']).next()?.to_owned())),
            reason: node.get_str("flagged_reason").to_owned(),
            span: node.span.clone(),
            name,
        })
    }
}
