//! Records who has taken over which handoff. The record is kept in the git folder, which all
//! worktrees share, so it is never committed.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::Result;
use itertools::{Itertools, chain};
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ActionContext;
use crate::{
    edit::overwrite_file,
    git,
    git::worktrees,
    model::Role,
    text::{
        markup::one_line,
        path::{RepoPath, real_path},
        phrase::{pluralize, truncate},
    },
    workspace::Entry,
};

const FILE: &str = "handoff-claims.json";
/// A claim that is older than this is replaced without a question.
const FRESH_HOURS: i64 = 12;
/// A claim that is older than this is forgotten.
const KEPT_DAYS: i64 = 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The name that the worker gave with `--by`.
    pub by: Option<String>,
    /// The Unix time of the claim.
    pub since: i64,
    /// `None` for a claim that is recorded in the handoff itself.
    pub worktree: Option<PathBuf>,
}

impl Claim {
    pub fn is_fresh(&self, now: &ZonedDateTime) -> bool {
        now.timestamp().as_second() - self.since < FRESH_HOURS * 3600
    }

    /// Returns whether the claim has this worker's name. A worker without a name is `None`.
    pub fn is_by(&self, name: Option<&str>) -> bool {
        self.by.as_ref().map(|it| it.to_lowercase()) == name.map(|it| one_line(it).to_lowercase())
    }

    pub fn is_elsewhere(&self, root: &Path) -> bool {
        self.worktree.as_ref().is_some_and(|worktree| *worktree != real_path(root))
    }

    /// Returns whether the claim is certainly not that of a worker with no name in this worktree.
    pub fn is_notable(&self, root: &Path) -> bool {
        self.by.is_some() || self.is_elsewhere(root)
    }

    /// Returns a phrase such as "marta, since 2026-03-04 10:15 (5 minutes ago), in /work/api".
    pub fn describe(&self, root: &Path, now: &ZonedDateTime) -> String {
        let minutes = usize::try_from(now.timestamp().as_second() - self.since).unwrap_or(0) / 60;
        let age = match minutes {
            0 => "a moment".to_owned(),
            1..120 => pluralize(minutes, "minute"),
            120..2880 => pluralize(minutes / 60, "hour"),
            _ => pluralize(minutes / 1440, "day"),
        };
        let time = now.time_zone().to_datetime(self.timestamp()).strftime("%Y-%m-%d %H:%M");
        let place = match &self.worktree {
            Some(worktree) if self.is_elsewhere(root) => {
                format!(", in the worktree {}", worktree.display())
            }
            Some(_) => ", in this worktree".to_owned(),
            None => String::new(),
        };
        let name = truncate(self.by.as_deref().unwrap_or("an unnamed worker"), 60);
        format!("{name} since {time} ({age} ago){place}")
    }

    pub fn to_json(&self) -> Value {
        json!({"by": self.by, "since": self.timestamp().to_string(), "worktree": self.worktree})
    }

    fn timestamp(&self) -> Timestamp {
        Timestamp::from_second(self.since).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Record {
    path: RepoPath,
    /// A digest of the title and the goal. Two worktrees may keep different work at one path.
    subject: String,
    /// The exact time of the claim, which tells whether a file was written before or after it.
    #[serde(default)]
    time: Option<SystemTime>,
    #[serde(flatten)]
    claim: Claim,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    version: u32,
    claims: Vec<Record>,
}

impl Claims {
    /// Reads the claims of the worktrees that still exist. A missing or damaged file has none.
    pub fn read(root: &Path) -> Self {
        let read = || serde_json::from_slice::<Self>(&fs::read(file(root)?).ok()?).ok();
        let mut claims = read().unwrap_or_default().claims;
        let oldest = Timestamp::now().as_second() - KEPT_DAYS * 24 * 3600;
        claims.retain(|Record { claim, .. }| {
            claim.since > oldest
                && claim.worktree.as_ref().is_some_and(|it| it.join(".git").exists())
        });
        Self { version: 1, claims }
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        let Some(path) = file(root) else { return Ok(()) };
        overwrite_file(&path, &serde_json::to_string_pretty(self)?)
    }

    /// Returns the latest claim on a handoff, which may also be one that the handoff itself records.
    pub fn find(&self, handoff: Entry) -> Option<Claim> {
        let shared =
            self.claims.iter().filter(|it| it.is_about(handoff)).map(|it| it.claim.clone());
        let own =
            handoff.holder.clone().map(|(by, since)| Claim { by: Some(by), since, worktree: None });
        // `take-over` records both within moments, and only the shared claim has the worktree.
        let rank = |claim: &Claim| claim.since + if claim.worktree.is_some() { 60 } else { 0 };
        chain(own, shared).max_by_key(rank).filter(|_| !handoff.is_finished())
    }

    /// Returns those of `entries` that were taken over in the worktree at `root`, the latest first.
    pub fn latest_in_worktree<'a>(
        &self,
        root: &Path,
        entries: &[Entry<'a>],
    ) -> Vec<(Entry<'a>, &Claim, SystemTime)> {
        let records = self.claims.iter().rev().filter(|record| !record.claim.is_elsewhere(root));
        let with_entry = records.filter_map(|record| {
            let entry = entries.iter().find(|entry| record.is_about(**entry))?;
            Some((*entry, &record.claim, record.time?))
        });
        with_entry.collect()
    }

    pub fn add(&mut self, handoff: Entry, ctx: &ActionContext) {
        self.claims.retain(|record| !record.is_about(handoff));
        let claim = Claim {
            by: ctx.request.author().map(one_line).filter(|name| !name.is_empty()),
            since: ctx.now.timestamp().as_second(),
            worktree: Some(real_path(&ctx.workspace.repo.root)),
        };
        let (path, subject) = identify(handoff);
        self.claims.push(Record { path, subject, time: Some(SystemTime::now()), claim });
    }

    /// A worker in another worktree has a copy of their own, and so keeps their claim.
    pub fn release(&mut self, handoff: Entry) {
        let root = &handoff.workspace.repo.root;
        self.claims.retain(|record| !record.is_about(handoff) || record.claim.is_elsewhere(root));
    }
}

impl Record {
    fn is_about(&self, handoff: Entry) -> bool {
        let path = handoff.state_file.as_ref().unwrap_or(handoff.path());
        self.path == *path && self.subject == identify(handoff).1
    }
}

fn identify(handoff: Entry) -> (RepoPath, String) {
    let handoff = handoff.state_entry().unwrap_or(handoff);
    let title = handoff.title.as_ref().map(|title| title.value.as_str());
    let goals = handoff.current_sections(Role::Goal).into_iter().map(|it| handoff.text(&it.body));
    (handoff.path().clone(), git::digest(&chain(title, goals).join("\n")))
}

fn file(root: &Path) -> Option<PathBuf> {
    Some(worktrees::common_dir(root)?.join(FILE))
}
