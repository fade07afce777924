//! Chooses the tags, the parent and the path of a new handoff.

use anyhow::{Context, ensure};
use itertools::Itertools;

use crate::{
    actions::{
        ActionContext, PlanError, Question, fail,
        file_names::{self, Numbering},
    },
    formats::chain::header,
    model::{ChainLink, HandoffKind},
    text::{path::RepoPath, regex},
    workspace::Entry,
};

pub const DEFAULT_TITLE: &str = "Session handoff";
/// With more beads issues in progress than this, the author is asked which one the work is about.
const MAX_TAGS: usize = 4;

/// The position of a new handoff: the chain that it belongs to, and the handoff that it continues.
pub struct Lineage<'a> {
    pub tags: Vec<String>,
    pub parent: Option<Entry<'a>>,
}

impl<'a> Lineage<'a> {
    /// Chooses a missing tag or parent. The default parent is the latest handoff with the tag.
    pub fn resolve(
        ctx: &ActionContext<'a>,
        parent: Option<Entry<'a>>,
        tag: Option<&str>,
    ) -> Result<Self, PlanError> {
        let given = tag.map(parse_tag_option).transpose()?;
        let parent = parent.map(|parent| resolve_parent(ctx, parent)).transpose()?;
        let tags_of = |parent: Option<Entry>| Some(parent?.chain.as_ref()?.tags.clone());
        let tags = match (given, tags_of(parent)) {
            (Some(given), Some(inherited)) if !ChainLink::has_common_tag(&given, &inherited) => {
                let (inherited, given) = (inherited.join(", "), given.join(", "));
                fail!("the parent belongs to the chain `{inherited}`, not `{given}`; omit --tag")
            }
            (Some(tags), _) | (_, Some(tags)) => tags,
            (None, None) => tags_from_beads(ctx)?,
        };
        let can_continue = |entry: &Entry| {
            entry.chain.as_ref().is_some_and(|link| ChainLink::has_common_tag(&link.tags, &tags))
                && entry.kind == HandoffKind::Regular
                && !entry.is_archived()
        };
        let recency = |entry: &Entry| (entry.children().next().is_none(), entry.seq(), entry.date);
        let chain = ctx.workspace.entries().filter(can_continue);
        let parent = parent.or_else(|| chain.max_by_key(recency));
        if let Some(parent) = &parent {
            ctx.require_handoff_saved(parent)?;
        }
        // A chain keeps its tags, even if different beads issues are now in progress.
        Ok(Self { tags: tags_of(parent).unwrap_or(tags), parent })
    }

    pub fn seq(&self) -> u32 {
        let parent = self.parent.filter(|parent| parent.chain.is_some());
        parent.map_or(1, |parent| parent.seq().unwrap_or(1).saturating_add(1))
    }

    pub fn tag(&self) -> String {
        self.tags.join(", ")
    }

    pub fn new_path(&self, ctx: &ActionContext, title: &str) -> RepoPath {
        let workspace = ctx.workspace;
        let exists = |folder: &str| workspace.repo.root.join(folder).is_dir();
        let folder_of =
            |it: Entry| (it.chain.is_some() && !it.is_archived()).then(|| it.path().parent());
        let folder = (self.parent.and_then(folder_of))
            .or_else(|| exists("plans").then(|| RepoPath::new("plans/handoffs")))
            .or_else(|| exists(".claude/handoffs").then(|| RepoPath::new(".claude/handoffs")))
            .or_else(|| workspace.entries().find_map(folder_of))
            .unwrap_or(RepoPath::new("plans/handoffs"));
        let is_file_name = regex!(r"^[A-Za-z0-9][A-Za-z0-9._-]{0,60}$");
        let tag =
            match self.tags.first().filter(|tag| !tag.starts_with(ChainLink::STANDALONE_PREFIX)) {
                Some(tag) if !is_file_name.is_match(tag) => file_names::slugify(tag, 6),
                tag => tag.cloned(),
            };
        let prefix = tag.map_or(String::new(), |tag| tag + "_");
        // An untitled handoff is named after its branch, so that two clones do not choose one name.
        let branch = workspace.repo.feature_branch().filter(|_| title == DEFAULT_TITLE);
        let slug = file_names::slugify(branch.unwrap_or(title), 4).unwrap_or("session".to_owned());
        let stem = format!("HANDOFF_{prefix}{slug}_{}", ctx.now.date());
        file_names::unique_path(workspace, &folder, &stem, "md", Numbering::RepoWide)
    }
}

/// Parses `--tag`. Rejects any tag that would be read back differently from the Chain field.
fn parse_tag_option(text: &str) -> anyhow::Result<Vec<String>> {
    let tags = text.split(',').map(|tag| tag.split_whitespace().join("-")).collect_vec();
    let is_valid = |tag: &String| {
        header::parse_tags(tag) == [tag.clone()]
            && tag.chars().all(|c| c.is_alphanumeric() || "-_./#".contains(c))
    };
    ensure!(
        tags.iter().all(is_valid),
        "`{text}` is not a valid tag; use letters, digits and hyphens, and commas between tags"
    );
    Ok(tags)
}

/// Returns the handoff to continue when the user gives `named` as the parent.
fn resolve_parent<'a>(ctx: &ActionContext, mut named: Entry<'a>) -> Result<Entry<'a>, PlanError> {
    if named.kind != HandoffKind::Regular {
        let path = named.handoff().path();
        let earlier = named.others_in_chain().filter(|other| other.seq() <= named.seq());
        named = earlier.max_by_key(|other| other.seq()).with_context(|| {
            format!("{path} is a plan or a snapshot, so it cannot be a parent; use `handoff generate --tag`")
        })?;
    }
    let Some(latest) = named.latest_descendant() else { return Ok(named) };
    let path = named.path();
    let text =
        format!("{path} already has a successor. Which handoff should the new one continue?");
    let question = Question::new("fork", text)
        .with_option("latest", format!("The latest, {}", latest.path().file_name()))
        .with_option("fork", "The one that I named, which forks the chain");
    Ok(if ctx.ask(question)? == "latest" { latest } else { named })
}

/// Returns as tags the epic of the beads issues in progress, or else their ids, or a random id.
fn tags_from_beads(ctx: &ActionContext) -> Result<Vec<String>, PlanError> {
    let active = ctx.beads().in_progress().collect_vec();
    let mut epics = active.iter().filter_map(|bead| ctx.beads().find_epic(bead)).collect_vec();
    epics.sort_by_key(|epic| &epic.id);
    epics.dedup_by_key(|epic| &epic.id);
    let (text, choices) = match (&epics[..], active.len()) {
        ([epic], _) => return Ok(vec![epic.id.clone()]),
        ([], 0) => {
            return Ok(vec![format!("{}{:08x}", ChainLink::STANDALONE_PREFIX, fastrand::u32(..))]);
        }
        ([], ..=MAX_TAGS) => return Ok(active.iter().map(|bead| bead.id.clone()).collect()),
        ([], _) => ("Which beads issue in progress is this work about?", active),
        _ => ("Which beads epic is this work part of?", epics),
    };
    let options = choices.iter().map(|bead| (bead.id.clone(), bead.title.clone()));
    let question = Question::new("tag", format!("{text} (To choose several, use --tag.)"));
    Ok(vec![ctx.ask(question.with_options(options))?])
}
