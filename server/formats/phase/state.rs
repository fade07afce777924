//! Reads a state file of version 5.0 into typed values.

use anyhow::{Context as _, Result, anyhow, ensure};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::{
    EXECUTION_BRIEF,
    stage::{SPEC_PREFIX, Stage, Status},
};
use crate::{
    actions::file_names::slugify,
    text::{
        Span,
        json::{self, Node, Value},
        path::RepoPath,
        phrase::{collapse_whitespace, join_list, truncate},
    },
};

pub const TRUNK: &str = "trunk";

pub struct State {
    /// The value of `active_context`, which may not be the key of any context.
    pub active_key: Option<String>,
    /// The trunk, followed by the branches.
    pub contexts: Vec<Context>,
}

/// A workflow context (the trunk or a branch): one cycle of phases, with a folder for its files.
#[derive(Clone, Default)]
pub struct Context {
    pub key: String,
    pub display_name: String,
    pub created_from: Option<String>,
    pub purpose: Option<String>,
    pub notes_dir: RepoPath,
    pub status: Status,
    pub status_span: Span,
    /// The flags of each phase, in the order of `Stage::ALL`.
    pub flags: [StageFlags; 5],
    /// The design queue.
    pub items: Vec<DesignItem>,
    pub current_item: Option<String>,
    /// The digest of the plan that the design queue was made from.
    pub plan_digest: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StageFlags {
    pub started: bool,
    pub completed: bool,
}

/// A part of the plan that needs its own design spec before engineering starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DesignItem {
    pub name: String,
    pub display_name: String,
    pub progress: Progress,
    pub tasks: Vec<u32>,
    pub spec_file: Option<String>,
    pub reason: String,
    /// The item's place in the state file. It is empty for an item that is not saved yet.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Progress {
    #[default]
    Pending,
    #[strum(serialize = "in_progress")]
    Started,
    Completed,
    Skipped,
}

impl Progress {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Started)
    }
}

fn non_empty_text(node: &Node, key: &str) -> Option<String> {
    let text = node.get_str(key);
    (!text.trim().is_empty()).then(|| text.to_owned())
}

/// Returns whether `key` can be the name of a folder in `branches/`.
pub fn is_valid_key(key: &str) -> bool {
    !matches!(key, "" | "." | ".." | TRUNK) && !key.contains(['/', '\\', ':', '\0'])
}

pub fn parse_json(text: &str) -> Result<Node> {
    json::parse(text).map_err(|error| anyhow!(error.message))
}

impl State {
    pub fn parse(text: &str, notes: &RepoPath) -> Result<Self> {
        Self::read(&parse_json(text)?, notes)
    }

    /// Reads the state whose file is in the folder `notes`. An error says why it is unusable.
    pub fn read(root: &Node, notes: &RepoPath) -> Result<Self> {
        let trunk = root.get(TRUNK).context("the `trunk` key is missing")?;
        let mut contexts = vec![Context::read(TRUNK, trunk, notes)?];
        for branch in root.get("branches").into_iter().flat_map(Node::members) {
            ensure!(is_valid_key(&branch.key), "`{}` is not a valid branch name", branch.key);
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
        let key = key.to_owned();
        Self { display_name: key.clone(), key, notes_dir: notes.clone(), ..Self::default() }
    }

    fn read(key: &str, node: &Node, notes: &RepoPath) -> Result<Self> {
        let status =
            node.get("status").with_context(|| format!("context `{key}` has no `status`"))?;
        let phases = node.get("workflow").filter(|phases| matches!(phases.value, Value::Object(_)));
        let phases = phases.with_context(|| format!("context `{key}` has no `workflow`"))?;
        let status_name = status.as_scalar().unwrap_or_default();
        let flags = Stage::ALL.map(|stage| {
            let value = |flag| phases.get_path(&[stage.name(), flag]).map(|node| &node.value);
            let is_set = |flag| matches!(value(flag), Some(Value::Bool(true)));
            StageFlags { started: is_set("started"), completed: is_set("completed") }
        });
        let design = phases.get(Stage::Design.name());
        let items = design.map_or(&[][..], |design| design.get_array("items"));
        Ok(Self {
            display_name: non_empty_text(node, "display_name").unwrap_or(key.to_owned()),
            created_from: non_empty_text(node, "created_from"),
            purpose: non_empty_text(node, "purpose"),
            status: Status::from_name(status_name).with_context(|| {
                let (name, known) = (truncate(status_name, 30), join_list(Status::NAMES, "or"));
                format!("context `{key}` has the invalid status `{name}`; expected {known}")
            })?,
            status_span: status.span.clone(),
            flags,
            items: items.iter().map(DesignItem::read).collect::<Result<_>>()?,
            current_item: design.and_then(|design| non_empty_text(design, "current_item")),
            plan_digest: design.and_then(|design| non_empty_text(design, "plan_digest")),
            ..Self::new(key, notes)
        })
    }

    /// Returns the parent context with only its key and folder set, for locating its files.
    pub fn parent(&self) -> Option<Self> {
        let key = self.created_from.as_ref().filter(|key| *key == TRUNK || is_valid_key(key))?;
        Some(Self::new(key, &self.notes_dir))
    }

    /// Returns the keys that lead to this context in the state file.
    pub fn json_path(&self) -> Vec<&str> {
        if self.key == TRUNK { vec![TRUNK] } else { vec!["branches", &self.key] }
    }

    pub fn node<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        root.get_path(&self.json_path())
    }

    /// Returns the folder that holds `docs/project_notes`.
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

    pub fn is_designing(&self) -> bool {
        self.status == Status::In(Stage::Design)
    }

    /// Returns the possible paths of the current brief. The last one that exists is the brief.
    pub fn brief_paths(&self) -> Vec<RepoPath> {
        // A build begun before version 5.0 had no engineering phase, and used `EXECUTION_BRIEF`.
        let predates_engineering = self.status == Status::In(Stage::Build)
            && self.flags(Stage::Engineering) == StageFlags::default();
        let older = predates_engineering.then_some(EXECUTION_BRIEF);
        let names = older.into_iter().chain(self.status.stage().and_then(Stage::brief_file));
        names.map(|name| self.file(name)).collect()
    }

    /// Returns the queue position of the item that is being designed, or that is next.
    pub fn current_index(&self) -> Option<usize> {
        let named = self.items.iter().position(|it| Some(&it.name) == self.current_item.as_ref());
        named
            .or_else(|| self.items.iter().position(|item| item.progress == Progress::Started))
            .or_else(|| self.items.iter().position(|item| item.progress.is_open()))
    }

    pub fn current_design_item(&self) -> Option<&DesignItem> {
        self.items.get(self.current_index()?)
    }

    /// Returns a description such as "trunk" or "Search (branch search, from trunk)".
    pub fn description(&self) -> String {
        match (&self.created_from, self.key.as_str()) {
            (_, TRUNK) if self.display_name == TRUNK => TRUNK.to_owned(),
            (_, TRUNK) => format!("{} (trunk)", self.display_name),
            (Some(parent), key) => format!("{} (branch {key}, from {parent})", self.display_name),
            (None, key) => format!("{} (branch {key})", self.display_name),
        }
    }

    pub fn summary(&self) -> String {
        format!("{}: {}", self.description(), self.status)
    }
}

impl DesignItem {
    pub fn new(title: &str, tasks: Vec<u32>, reason: &str) -> Self {
        let name = slugify(title, usize::MAX).as_deref().unwrap_or("item").replace('-', "_");
        let (display_name, reason) = (collapse_whitespace(title), collapse_whitespace(reason));
        Self { name, display_name, tasks, reason, ..Self::default() }
    }

    pub fn default_spec_file(&self) -> String {
        format!("{SPEC_PREFIX}{}.md", self.name)
    }

    /// Returns whether `name` or `display_name` matches. One is not always derived from the other.
    pub fn matches(&self, other: &Self) -> bool {
        self.name == other.name || self.display_name.eq_ignore_ascii_case(&other.display_name)
    }

    fn read(node: &Node) -> Result<Self> {
        let name = non_empty_text(node, "name").context("a design item has no `name`")?;
        let progress = node.get_str("status").parse().ok().with_context(|| {
            let known = join_list(Progress::VARIANTS, "or");
            format!("design item `{name}` has an invalid status; expected {known}")
        })?;
        let tasks =
            node.get_array("plan_tasks").iter().filter_map(|task| task.as_scalar()?.parse().ok());
        Ok(Self {
            display_name: non_empty_text(node, "display_name").unwrap_or(name.clone()),
            progress,
            tasks: tasks.collect(),
            // Some states give a path, but the spec is always in the context's folder.
            spec_file: non_empty_text(node, "spec_file")
                .and_then(|path| Some(path.rsplit(['/', '\\']).next()?.to_owned())),
            reason: node.get_str("flagged_reason").to_owned(),
            span: node.span.clone(),
            name,
        })
    }
}
