//! Moves the handoffs of finished work into `archive/` folders, and updates the links to them.

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};

use super::{ActionContext, Plan, relink, relink::Moves, require_resolved};
use crate::{
    edit::Change,
    model::{EndStatus, HandoffKind},
    text::{path::RepoPath, phrase::pluralize},
    workspace::{ARCHIVE_FOLDER, Entry, PRIVATE_ARCHIVE_FOLDER, is_instruction_file},
};

/// The moves of one action, and the other changes that go with them.
pub struct Archive<'a> {
    ctx: &'a ActionContext<'a>,
    moves: Moves,
    /// Changes that must be made before the moves.
    pub preparations: Vec<Change>,
    /// Changes to pointers and indexes, which follow the moves.
    pub updates: Vec<Change>,
}

impl<'a> Archive<'a> {
    pub fn new(ctx: &'a ActionContext<'a>) -> Self {
        Self { ctx, moves: Moves::new(), preparations: Vec::new(), updates: Vec::new() }
    }

    pub fn context(&self) -> &'a ActionContext<'a> {
        self.ctx
    }

    pub fn moves(&self) -> &Moves {
        &self.moves
    }

    /// Adds a handoff with the earlier ones that it replaced, which would otherwise become live again.
    pub fn add_work(&mut self, handoff: Entry) -> Result<()> {
        find_work(handoff).into_iter().try_for_each(|entry| self.add(entry))
    }

    pub fn add(&mut self, handoff: Entry) -> Result<()> {
        require_resolved(&handoff)?;
        for document in handoff.documents.iter().filter(|_| !handoff.is_archived()) {
            if !self.moves.contains_key(&document.path) {
                let to = self.reserve_path(handoff, &document.path)?;
                self.moves.insert(document.path.clone(), to);
            }
        }
        Ok(())
    }

    /// Returns a free path in the archive for `path`, a file of `handoff`. If git ignores the file,
    /// it ignores that path too.
    pub fn reserve_path(&mut self, handoff: Entry, path: &RepoPath) -> Result<RepoPath> {
        let (ctx, tree) = (self.ctx, &self.ctx.workspace.repo.work_tree);
        let is_taken = |to: &RepoPath| {
            tree.exists(to)
                || self.moves.values().contains(to)
                || ctx.workspace.repo.exists_elsewhere(to)
        };
        // A name without a date or a number is used again for later work.
        let keeps_name = handoff.chain.is_some()
            || handoff.state_file.is_some()
            || path.file_name().contains(|c: char| c.is_ascii_digit());
        let date = handoff.written_date().unwrap_or(ctx.now.date());
        let (stem, extension) =
            path.file_name().rsplit_once('.').unwrap_or((path.file_name(), "md"));
        let name = |number| match number {
            0 => path.file_name().to_owned(),
            1 => format!("{stem}.{date}.{extension}"),
            _ => format!("{stem}.{date}_{number}.{extension}"),
        };
        let free_path = |folder: &str| {
            let folder = path.parent().child(folder);
            if keeps_name && !tree.exists(&folder.child(&name(0))) {
                return folder.child(&name(0));
            }
            (1..)
                .map(|number| folder.child(&name(number)))
                .find(|it| !is_taken(it))
                .unwrap_or_default()
        };
        let mut to = free_path(ARCHIVE_FOLDER);
        let taken = to.parent().child(path.file_name());
        // Other handoffs refer to a handoff of a chain by its name.
        ensure!(
            handoff.chain.is_none() || to == taken,
            "cannot archive {path}, because {taken} already exists; rename one of them"
        );
        if tree.is_hidden_from_git(path) && !tree.is_hidden_from_git(&to) {
            to = free_path(PRIVATE_ARCHIVE_FOLDER);
            self.ignore_folder_of(&to)?;
        }
        Ok(to)
    }

    fn ignore_folder_of(&mut self, path: &RepoPath) -> Result<()> {
        let (tree, folder) = (&self.ctx.workspace.repo.work_tree, path.parent());
        let rules = Change::Create { path: folder.child(".gitignore"), text: "*\n".to_owned() };
        if !tree.is_hidden_from_git(path) && !self.preparations.contains(&rules) {
            ensure!(
                !tree.exists(&folder),
                "git ignores the handoff, but would not ignore it in {folder}/; add that folder to .gitignore"
            );
            self.preparations.push(rules);
        }
        Ok(())
    }

    /// `handoff` is the one that the user named. `nothing` is the report if no file moves.
    pub fn into_plan(self, handoff: Option<&RepoPath>, nothing: &str) -> Plan {
        let Self { ctx, moves, preparations, updates } = self;
        let list: String = moves.values().map(|path| format!("\n  {path}")).collect();
        let mut changes = relink::plan_moves(ctx.workspace, &moves, &relink::Anchors::new());
        // An instruction to read `HANDOFF.md` means whichever handoff has that name next.
        if moves.iter().any(|(from, to)| from.file_name() != to.file_name()) {
            changes.retain(|change| !is_instruction_file(change.path()));
        }
        let report = match moves.len() {
            0 => nothing.to_owned(),
            count => format!("Archived {}:{list}", pluralize(count, "file")),
        };
        Plan {
            report: report + &relink::describe_edits(&changes),
            handoff: handoff.map(|path| moves.get(path).unwrap_or(path).clone()),
            changes: chain!(preparations, changes, updates).collect(),
            ..Plan::default()
        }
    }
}

/// Returns the handoffs of the work that `handoff` belongs to, except those that are archived.
pub fn find_work(handoff: Entry) -> Vec<Entry> {
    let same_chain = handoff.workspace.entries().filter(|it| it.is_same_chain(&handoff));
    let mut work = chain!([handoff], same_chain).collect_vec();
    if handoff.chain.is_none() {
        work.extend(handoff.earlier_handoffs());
        // A series may hold other work, which is still the latest of its own series or chain.
        let replaced = work.iter().flat_map(|it| it.earlier_in_series()).collect_vec();
        let others = handoff.other_work_in_series();
        let is_own = |it: &Entry| {
            others.iter().all(|other| {
                other != it && (other.is_other_work_than(*it) || !handoff.is_other_work_than(*it))
            })
        };
        work.extend(replaced.into_iter().filter(is_own));
        let is_needed = |it: &Entry| {
            it.is_live(false)
                || it.children().any(|child| !child.is_archived() && !work.contains(&child))
        };
        work = work.iter().copied().filter(|it| *it == handoff || !is_needed(it)).collect();
    }
    work.into_iter().filter(|it| !it.is_archived()).unique_by(|it| it.handoff().path()).collect()
}

/// Returns the last handoff of any part of this work that has not been finished.
pub fn find_unfinished(handoff: Entry) -> Option<Entry> {
    let is_open = |it: &Entry| {
        let is_last =
            it.kind == HandoffKind::Regular && it.children().all(|child| child.chain.is_none());
        let is_complete = it.is_finished() || it.end_status == EndStatus::Reported;
        is_last && !is_complete && (it.chain.is_some() || it.is_live(false))
    };
    find_work(handoff).into_iter().find(is_open)
}
