//! The pointers, indexes and streams of a repository, seen together.

use super::{INDEX_FILE, NAME, POINTER_PATHS, index, status::Status};
use crate::{
    edit::Splice,
    model::{Document, Handoff, HandoffKind, IndexEntry, Role},
    text::{markdown::BlockKind, path::RepoPath, phrase::collapse_whitespace, regex},
    workspace::{Entry, Workspace},
};

#[derive(Clone, Copy)]
pub struct Streams<'a>(pub &'a Workspace);

impl<'a> Streams<'a> {
    pub fn all(self) -> impl Iterator<Item = Entry<'a>> {
        self.0.entries().filter(|entry| entry.format == NAME && entry.kind == HandoffKind::Regular)
    }

    /// Those that name something, the one that counts first.
    pub fn pointers(self) -> impl Iterator<Item = (Entry<'a>, &'a IndexEntry)> {
        let pointers =
            POINTER_PATHS.iter().filter_map(move |path| self.0.entry_for(&RepoPath::new(path)));
        pointers.filter_map(|pointer| Some((pointer, pointer.handoff().entries.first()?)))
    }

    pub fn resolve(self, listed: &IndexEntry) -> Option<Entry<'a>> {
        self.0
            .entry_for(listed.path.as_ref()?)
            .filter(|entry| entry.format == NAME && entry.kind == HandoffKind::Regular)
    }

    pub fn current(self) -> Option<Entry<'a>> {
        self.resolve(self.pointers().next()?.1)
    }

    /// The index that lists the stream, else the one beside it.
    pub fn index_of(self, stream: &RepoPath) -> Option<Entry<'a>> {
        let lists_it =
            |index: &Entry| index.entries.iter().any(|row| row.path.as_ref() == Some(stream));
        let beside =
            self.0.entry_for(&index_path(stream)).filter(|index| index.kind == HandoffKind::Index);
        let elsewhere = || {
            self.0
                .pointers_and_indexes()
                .find(|index| index.kind == HandoffKind::Index && lists_it(index))
        };
        beside.filter(lists_it).or_else(elsewhere).or(beside)
    }

    pub fn row(self, stream: &RepoPath) -> Option<&'a IndexEntry> {
        self.index_of(stream)?
            .handoff()
            .entries
            .iter()
            .rfind(|row| row.path.as_ref() == Some(stream))
    }

    /// The index has the last word, except that a stream which says it is over is over.
    pub fn status(self, stream: &Handoff) -> Status {
        let (own, listed) =
            (Status::from_handoff(stream), self.row(stream.path()).and_then(row_status));
        own.filter(|own| own.is_closed()).or(listed).or(own).unwrap_or(Status::Open)
    }

    /// Open, and neither the pointer nor the index knows of it.
    pub fn is_unlisted(self, stream: Entry) -> bool {
        let is_kept_track_of =
            self.index_of(stream.path()).is_some() && self.row(stream.path()).is_none();
        is_kept_track_of
            && self.current() != Some(stream)
            && !self.status(&stream).is_closed()
            && !stream.is_archived()
    }

    /// The others that are in progress beside the current one.
    pub fn others_in_progress(self, of: Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        self.all().filter(move |other| {
            *other != of && !other.is_archived() && self.status(other) == Status::InProgress
        })
    }
}

pub fn index_path(stream: &RepoPath) -> RepoPath {
    stream.parent().join(INDEX_FILE).unwrap_or_default()
}

pub fn row_status(row: &IndexEntry) -> Option<Status> {
    Status::parse(&row.cell("status")?.value)
}

/// The first sentence of its goal.
pub fn goal(stream: &Handoff) -> Option<String> {
    let section = stream.section(Role::Goal)?;
    let document = stream.document(&section.body);
    let block = document
        .outline
        .blocks_in(&section.body.span)
        .iter()
        .find(|block| block.kind != BlockKind::Heading)?;
    Some(first_sentence(&document.strip_comments(&block.span)))
}

pub fn first_sentence(text: &str) -> String {
    let text = collapse_whitespace(text);
    let stop = regex!(r"[.!?] [A-Z]").find_iter(&text).find(|stop| {
        !["e.g", "i.e", " vs", " cf"].iter().any(|short| text[..stop.start()].ends_with(short))
    });
    text[..stop.map_or(text.len(), |stop| stop.end() - 2)].to_owned()
}

/// A row for a stream, as its file describes it.
pub fn add_index_row(index: &Document, stream: &Handoff) -> Option<Splice> {
    let updated = ["updated_at", "created_at"]
        .iter()
        .filter_map(|name| stream.field(name))
        .map(|field| field.bare_value());
    let updated = updated.map(str::to_owned).find(|time| !time.is_empty());
    index::append_row(index, |column| match column {
        "path" => Some(stream.path().to_string()),
        "status" => Some(Status::from_handoff(stream).unwrap_or(Status::Open).to_string()),
        "updated" => updated.clone(),
        "goal" => goal(stream),
        _ => None,
    })
}
