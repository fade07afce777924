//! Lists the live handoffs of the repository's other worktrees, as text and as JSON.

use itertools::Itertools;
use jiff::ZonedDateTime;
use serde_json::{Value, json};

use super::{redaction::Redactor, worktrees::OtherWorktrees};
use crate::{
    actions::{
        claims::{Claim, Claims},
        select,
    },
    repo::Repo,
    text::phrase::pluralize,
    workspace::{Entry, Workspace},
};

#[derive(Default)]
pub struct WorktreeListing {
    pub text: String,
    pub json: Vec<Value>,
}

impl WorktreeListing {
    pub fn new(here: &Workspace) -> Self {
        let (others, claims) = (OtherWorktrees::open(here), Claims::read(&here.repo.root));
        let all = others.live_handoffs(here).collect_vec();
        let mut listing = Self::default();
        for entries in all.chunk_by(|a, b| a.workspace.repo.root == b.workspace.repo.root) {
            listing.add(here, entries, &claims);
        }
        for workspace in &others.workspaces {
            let unreadable = workspace.unreadable().iter().map(|file| {
                format!(
                    "Could not read {}: {}\n",
                    file.path.to_path(&workspace.repo.root).display(),
                    file.reason
                )
            });
            listing.text.extend(unreadable);
        }
        if others.unread_count > 0 {
            listing.text +=
                &format!("Did not read {}.\n", pluralize(others.unread_count, "more worktree"));
        }
        listing
    }

    /// Adds the handoffs of one worktree.
    fn add(&mut self, here: &Workspace, entries: &[Entry], claims: &Claims) {
        let (workspace, now) = (entries[0].workspace, ZonedDateTime::now());
        let Repo { root, branch, .. } = &*workspace.repo;
        let place = branch.as_ref().map_or(String::new(), |branch| format!(", on {branch}"));
        let mut text = format!("worktree {}{place}\n", root.display());
        let mut handoffs = Vec::new();
        for entry in entries {
            let claim = claims.find(*entry);
            text += &format!("  {}  {}\n", entry.path(), select::label(*entry));
            text.extend(
                claim
                    .iter()
                    .map(|it| format!("    Held by {}\n", it.describe(&here.repo.root, &now))),
            );
            handoffs.push(json!({
                "path": entry.path(),
                "format": entry.format,
                "title": select::headline(*entry),
                "date": entry.date.map(|date| date.to_string()),
                "branch": entry.branch,
                "holder": claim.as_ref().map(Claim::to_json),
            }));
        }
        let mut json = json!({"root": root, "branch": branch, "handoffs": handoffs});
        let redactor = Redactor::new(workspace.entries().map(Entry::handoff));
        redactor.redact([&mut text]);
        redactor.redact_json(&mut json);
        self.text += &(text + "\n");
        self.json.push(json);
    }
}
