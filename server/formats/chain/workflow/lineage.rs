//! Where a new handoff stands: its tag, its parent and its file.

use anyhow::anyhow;

use crate::{
    actions::{
        ActionContext, PlanError, Question, fail,
        file_names::{self, Numbering},
    },
    formats::chain::header,
    model::{ChainLink, HandoffKind},
    sources::beads::Bead,
    text::{path::RepoPath, regex},
    workspace::Entry,
};

const STANDALONE_PREFIX: &str = "standalone-";
/// With more beads in progress, only the author can say which matter.
const MAX_TAGS: usize = 4;

pub struct Lineage<'a> {
    pub tags: Vec<String>,
    pub parent: Option<Entry<'a>>,
}

impl<'a> Lineage<'a> {
    pub fn resolve(
        ctx: &ActionContext<'a>,
        parent: Option<Entry<'a>>,
        tag: Option<&str>,
    ) -> Result<Self, PlanError> {
        let given = tag.map(parse_tag_option).transpose()?;
        let parent = parent.map(|parent| resolve_parent(ctx, parent)).transpose()?;
        let inherited = parent.and_then(|parent| Some(parent.chain.as_ref()?.tags.clone()));
        if let (Some(given), Some(inherited)) = (&given, &inherited)
            && !ChainLink::has_common_tag(given, inherited)
        {
            fail!(
                "the parent is of the chain `{}`, not `{}`; leave out --tag",
                inherited.join(", "),
                given.join(", ")
            );
        }
        let tags = given.or(inherited).map_or_else(|| tags_from_beads(ctx), Ok)?;
        let is_of_chain = |entry: &Entry| {
            entry.chain.as_ref().is_some_and(|link| ChainLink::has_common_tag(&link.tags, &tags))
        };
        let chain = ctx
            .workspace
            .entries()
            .filter(|entry| entry.kind == HandoffKind::Regular && !entry.is_archived())
            .filter(is_of_chain);
        let parent = parent.or_else(|| {
            chain.max_by_key(|entry| (entry.children().next().is_none(), entry.seq(), entry.date))
        });
        parent.map(|parent| ctx.require_handoff_saved(&parent)).transpose()?;
        // Beads come and go, and the chain keeps its tag.
        let tags =
            parent.and_then(|parent| Some(parent.chain.as_ref()?.tags.clone())).unwrap_or(tags);
        Ok(Self { tags, parent })
    }

    pub fn seq(&self) -> u32 {
        let of_chain = self.parent.filter(|parent| parent.chain.is_some());
        of_chain.map_or(1, |parent| parent.seq().unwrap_or(1).saturating_add(1))
    }

    pub fn tag(&self) -> String {
        self.tags.join(", ")
    }

    pub fn new_path(&self, ctx: &ActionContext, title: &str) -> RepoPath {
        let workspace = ctx.workspace;
        let exists = |folder: &str| workspace.repo.root.join(folder).is_dir();
        let home = |entry: Entry| {
            Some(entry.path().parent()).filter(|_| entry.chain.is_some() && !entry.is_archived())
        };
        let usual = [("plans", "plans/handoffs"), (".claude/handoffs", ".claude/handoffs")]
            .into_iter()
            .find(|(sign, _)| exists(sign));
        let folder = (self.parent.and_then(home))
            .or(usual.map(|(_, folder)| RepoPath::new(folder)))
            .or_else(|| workspace.entries().find_map(home))
            .unwrap_or(RepoPath::new("plans/handoffs"));
        let tag =
            self.tags.first().filter(|tag| !tag.starts_with(STANDALONE_PREFIX)).and_then(|tag| {
                if regex!(r"^[A-Za-z0-9][A-Za-z0-9._-]{0,60}$").is_match(tag) {
                    Some(tag.clone())
                } else {
                    file_names::slugify(tag, 6)
                }
            });
        let slug = file_names::slugify(title, 4).unwrap_or("session".to_owned());
        let stem = format!(
            "HANDOFF_{}{slug}_{}",
            tag.map_or(String::new(), |tag| tag + "_"),
            ctx.now.date()
        );
        file_names::unique_path(workspace, &folder, &stem, "md", Numbering::RepoWide)
    }
}

/// Only what reads back as it was written.
fn parse_tag_option(text: &str) -> anyhow::Result<Vec<String>> {
    let tags: Vec<_> =
        text.split(',').map(|tag| tag.split_whitespace().collect::<Vec<_>>().join("-")).collect();
    let is_sound = |tag: &String| {
        header::parse_tags(tag) == [tag.clone()]
            && tag != "seq"
            && tag.chars().all(|c| c.is_alphanumeric() || "-_./#".contains(c))
    };
    anyhow::ensure!(
        tags.iter().all(is_sound),
        "`{text}` cannot be a tag; use letters, digits and hyphens, with commas between several"
    );
    Ok(tags)
}

/// The handoff to continue, when the user names this one.
fn resolve_parent<'a>(ctx: &ActionContext, named: Entry<'a>) -> Result<Entry<'a>, PlanError> {
    let named = match named.kind {
        HandoffKind::Regular => named,
        _ => {
            let links = named.others_in_chain().filter(|other| other.seq() <= named.seq());
            links.max_by_key(|other| other.seq()).ok_or_else(|| {
                anyhow!(
                    "{} is a plan or a snapshot, which is never a parent; use `handoff \
             generate --tag`",
                    named.path()
                )
            })?
        }
    };
    let Some(latest) = named.latest_descendant() else { return Ok(named) };
    let question = Question::new(
        "fork",
        format!(
            "{} has been continued already. Which one should the new handoff follow?",
            named.path()
        ),
    )
    .with_option("latest", format!("The latest, {}", latest.path().file_name()))
    .with_option("fork", "The one that I named, which forks the chain");
    Ok(if ctx.ask(question)? == "latest" { latest } else { named })
}

/// An epic, else the beads in progress, else a random id.
fn tags_from_beads(ctx: &ActionContext) -> Result<Vec<String>, PlanError> {
    let beads = ctx.beads();
    let active: Vec<_> = beads.in_progress().collect();
    let mut epics: Vec<_> = active.iter().filter_map(|bead| beads.find_epic(bead)).collect();
    epics.sort_by_key(|epic| &epic.id);
    epics.dedup_by_key(|epic| &epic.id);
    let ask = |text: &str, among: &[&Bead]| {
        let options = among.iter().map(|bead| (bead.id.clone(), bead.title.clone()));
        ctx.ask(
            Question::new("tag", format!("{text} (--tag takes several.)")).with_options(options),
        )
        .map(|id| vec![id])
    };
    match (&epics[..], active.len()) {
        ([epic], _) => Ok(vec![epic.id.clone()]),
        ([], 0) => Ok(vec![format!("{STANDALONE_PREFIX}{:08x}", fastrand::u32(..))]),
        ([], ..=MAX_TAGS) => Ok(active.iter().map(|bead| bead.id.clone()).collect()),
        ([], _) => ask("Which of the beads in progress is this work about?", &active),
        _ => ask("Which epic is this work part of?", &epics),
    }
}
