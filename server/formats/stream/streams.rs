//! Answers questions that involve a repository's streams, pointers and indexes together.

use super::{INDEX_FILE, NAME, POINTER_PATHS, index, status::Status};
use crate::{
    edit::Splice,
    model::{Field, Handoff, HandoffKind, IndexEntry, Role},
    text::{markdown::BlockKind, path::RepoPath, phrase::collapse_whitespace, regex},
    workspace::{Entry, Workspace},
};

/// A view of the streams in a workspace.
#[derive(Clone, Copy)]
pub struct Streams<'a>(pub &'a Workspace);

impl<'a> Streams<'a> {
    pub fn all(self) -> impl Iterator<Item = Entry<'a>> {
        self.0.entries().filter(is_stream)
    }

    /// Returns each pointer that is not empty, with its entry, in order of precedence.
    pub fn pointers(self) -> impl Iterator<Item = (Entry<'a>, &'a IndexEntry)> {
        let files = POINTER_PATHS.iter().filter_map(|path| self.0.entry_for(&RepoPath::new(path)));
        files.filter_map(|pointer| Some((pointer, pointer.handoff().entries.first()?)))
    }

    /// Returns the stream that a pointer or an index row refers to.
    pub fn resolve(self, listed: &IndexEntry) -> Option<Entry<'a>> {
        self.0.entry_for(listed.path.as_ref()?).filter(is_stream)
    }

    pub fn current(self) -> Option<Entry<'a>> {
        self.resolve(self.pointers().next()?.1)
    }

    /// Returns the index that lists the stream, or else the index in the stream's folder.
    pub fn index_of(self, stream: &RepoPath) -> Option<Entry<'a>> {
        let is_index = |entry: &Entry| entry.kind == HandoffKind::Index;
        let beside = self.0.entry_for(&stream.parent().child(INDEX_FILE)).filter(is_index);
        let mut indexes = beside.into_iter().chain(self.0.pointers_and_indexes().filter(is_index));
        indexes.find(|index| index.has_entry(stream)).or(beside)
    }

    /// Returns the stream's row in the index. If there are several, the last one is used.
    pub fn row(self, stream: &RepoPath) -> Option<&'a IndexEntry> {
        let rows = &self.index_of(stream)?.handoff().entries;
        rows.iter().rfind(|row| row.path.as_ref() == Some(stream))
    }

    /// Returns the status in the index, unless the stream's own file says that it is closed.
    pub fn status(self, stream: &Handoff) -> Status {
        let own = Status::from_handoff(stream);
        let listed = self.row(stream.path()).and_then(row_status);
        own.filter(|own| own.is_closed()).or(listed).or(own).unwrap_or(Status::Open)
    }

    pub fn is_open(self, stream: &Handoff) -> bool {
        !self.status(stream).is_closed()
    }

    /// Returns the index that should list `stream` but does not, or `None` for the current stream.
    pub fn index_missing(self, stream: Entry) -> Option<Entry<'a>> {
        let index = self.index_of(stream.path())?;
        (!index.has_entry(stream.path()) && self.current() != Some(stream)).then_some(index)
    }

    /// Returns the streams other than `stream`, except for archived ones.
    pub fn others(self, stream: Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        self.all().filter(move |other| *other != stream && !other.is_archived())
    }

    pub fn others_in_progress(self, stream: Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        self.others(stream).filter(move |other| {
            self.status(other) == Status::InProgress && !self.is_in_other_worktree(other)
        })
    }

    /// Returns the current stream, if it is to be paused when another becomes current.
    pub fn to_pause(self) -> Option<Entry<'a>> {
        self.current().filter(|old| self.is_open(old) && !self.is_in_other_worktree(old))
    }

    /// Returns whether the stream's branch is checked out elsewhere. Its status is then for the
    /// worker there to change.
    fn is_in_other_worktree(self, stream: &Handoff) -> bool {
        let branch = stream.branch.as_ref().filter(|_| stream.branch != self.0.repo.branch);
        branch.is_some_and(|branch| self.0.repo.worktree_on(branch).is_some())
    }
}

pub fn is_stream(entry: &Entry) -> bool {
    entry.format == NAME && entry.kind == HandoffKind::Regular
}

pub fn row_status(row: &IndexEntry) -> Option<Status> {
    Status::parse(&row.cell("status")?.value)
}

/// Returns the first sentence of the stream's goal.
pub fn goal(stream: &Handoff) -> Option<String> {
    let body = &stream.section(Role::Goal)?.body;
    let document = stream.document(body);
    let blocks = document.outline.blocks_in(&body.span);
    let block = blocks.iter().find(|block| block.kind != BlockKind::Heading)?;
    Some(first_sentence(&document.strip_comments(&block.span)))
}

pub fn first_sentence(text: &str) -> String {
    let text = collapse_whitespace(text);
    let stop = regex!(r"[.!?] [A-Z]").find_iter(&text).find(|stop| {
        !["e.g", "i.e", " vs", " cf"].iter().any(|short| text[..stop.start()].ends_with(short))
    });
    text[..stop.map_or(text.len(), |stop| stop.end() - 2)].to_owned()
}

/// Returns the edit that adds a row for `stream` to the index.
pub fn add_index_row(index: &Handoff, stream: &Handoff) -> Option<Splice> {
    let time = |name| stream.field(name).map(Field::bare_value).filter(|time| !time.is_empty());
    index::append_row(index.main_document(), |column| match column {
        "path" => Some(stream.path().to_string()),
        "status" => Some(Status::from_handoff(stream).unwrap_or(Status::Open).to_string()),
        "updated" => time("updated_at").or(time("created_at")).map(str::to_owned),
        "goal" => goal(stream),
        _ => None,
    })
}

/// The value of `taken_over_by` when `--by` is not given.
pub const DEFAULT_OWNER: &str = "handoff-receiver";

pub fn owner_name(stream: &Handoff) -> Option<&str> {
    let name = stream.field("taken_over_by")?.bare_value();
    (!matches!(name, "" | "null" | "~" | DEFAULT_OWNER)).then_some(name)
}
