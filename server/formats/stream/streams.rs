//! The pointers, indexes and streams of a repository, seen together.

use super::{INDEX, NAME, POINTERS, index, status::Status};
use crate::{
    edit::Splice,
    model::{Document, Handoff, Kind, Listed, Role},
    text::{markdown::BlockKind, path::RepoPath, phrase::unwrapped, regex},
    workspace::{Entry, Workspace},
};

#[derive(Clone, Copy)]
pub struct Streams<'a>(pub &'a Workspace);

impl<'a> Streams<'a> {
    pub fn all(self) -> impl Iterator<Item = Entry<'a>> {
        self.0.entries().filter(|entry| entry.format == NAME && entry.kind == Kind::Regular)
    }

    /// Those that name something, the one that counts first.
    pub fn pointers(self) -> impl Iterator<Item = (Entry<'a>, &'a Listed)> {
        let pointers = POINTERS.iter().filter_map(move |path| self.0.owner(&RepoPath::new(path)));
        pointers.filter_map(|pointer| Some((pointer, pointer.handoff().listed.first()?)))
    }

    pub fn stream(self, listed: &Listed) -> Option<Entry<'a>> {
        self.0
            .owner(listed.path.as_ref()?)
            .filter(|entry| entry.format == NAME && entry.kind == Kind::Regular)
    }

    pub fn current(self) -> Option<Entry<'a>> {
        self.stream(self.pointers().next()?.1)
    }

    /// The index that lists the stream, else the one beside it.
    pub fn index_of(self, stream: &RepoPath) -> Option<Entry<'a>> {
        let lists_it =
            |index: &Entry| index.listed.iter().any(|row| row.path.as_ref() == Some(stream));
        let beside = self.0.owner(&index_path(stream)).filter(|index| index.kind == Kind::Index);
        let elsewhere =
            || self.0.registers().find(|index| index.kind == Kind::Index && lists_it(index));
        beside.filter(lists_it).or_else(elsewhere).or(beside)
    }

    pub fn row(self, stream: &RepoPath) -> Option<&'a Listed> {
        self.index_of(stream)?
            .handoff()
            .listed
            .iter()
            .rfind(|row| row.path.as_ref() == Some(stream))
    }

    /// The index has the last word, except that a stream which says it is over is over.
    pub fn status(self, stream: &Handoff) -> Status {
        let (own, listed) = (Status::of(stream), self.row(stream.path()).and_then(listed_status));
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
    pub fn rivals(self, of: Entry<'a>) -> impl Iterator<Item = Entry<'a>> {
        self.all().filter(move |other| {
            *other != of && !other.is_archived() && self.status(other) == Status::InProgress
        })
    }
}

pub fn index_path(stream: &RepoPath) -> RepoPath {
    stream.folder().join(INDEX).unwrap_or_default()
}

pub fn listed_status(row: &Listed) -> Option<Status> {
    Status::named(&row.cell("status")?.value)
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
    Some(first_sentence(&document.without_comments(&block.span)))
}

pub fn first_sentence(text: &str) -> String {
    let text = unwrapped(text);
    let stop = regex!(r"[.!?] [A-Z]").find_iter(&text).find(|stop| {
        !["e.g", "i.e", " vs", " cf"].iter().any(|short| text[..stop.start()].ends_with(short))
    });
    text[..stop.map_or(text.len(), |stop| stop.end() - 2)].to_owned()
}

/// A row for a stream, as its file describes it.
pub fn new_row(index: &Document, stream: &Handoff) -> Option<Splice> {
    let updated = ["updated_at", "created_at"]
        .iter()
        .filter_map(|name| stream.field(name))
        .map(|field| field.bare_value());
    let updated = updated.map(str::to_owned).find(|time| !time.is_empty());
    index::append(index, |column| match column {
        "path" => Some(stream.path().to_string()),
        "status" => Some(Status::of(stream).unwrap_or(Status::Open).to_string()),
        "updated" => updated.clone(),
        "goal" => goal(stream),
        _ => None,
    })
}
