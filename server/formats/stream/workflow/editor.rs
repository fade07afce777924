//! Edits streams, their index and the pointer in memory, and keeps the three consistent.

use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::{
    actions::{ActionContext, Plan},
    edit::{Change, Splice, apply},
    formats::stream::{
        INDEX_FILE, Stream, index,
        status::Status,
        streams::{Streams, add_index_row, goal},
    },
    model::{Document, Handoff, Reader},
    rules::insert,
    text::{file::TextFile, path::RepoPath},
};

pub struct StreamEditor<'a> {
    streams: Streams<'a>,
    timestamp: String,
    /// Ordered by first use, so that a pointer is written after the stream that it names.
    files: Vec<PendingFile>,
}

/// The text of a file before and after the edits. `None` means that the file does not exist.
struct PendingFile {
    path: RepoPath,
    old: Option<String>,
    new: Option<String>,
    /// Caches the result of parsing `new`.
    parsed: Option<Arc<Handoff>>,
}

impl<'a> StreamEditor<'a> {
    pub fn open(ctx: &ActionContext<'a>) -> Result<Self> {
        let streams = Streams(ctx.workspace);
        super::ensure_usable(streams)?;
        Ok(Self { streams, timestamp: ctx.timestamp(), files: Vec::new() })
    }

    /// Returns the folder for new streams.
    pub fn folder(&self) -> RepoPath {
        let uses_trellis = self.streams.0.repo.root.join(".trellis").is_dir();
        RepoPath::new(if uses_trellis { ".trellis/handoffs" } else { "docs/handoffs" })
    }

    fn load_file(&mut self, path: &RepoPath) -> Result<&mut PendingFile> {
        if let Some(index) = self.files.iter().position(|file| file.path == *path) {
            return Ok(&mut self.files[index]);
        }
        let on_disk = path.to_path(&self.streams.0.repo.root);
        let mut old = None;
        if on_disk.exists() {
            let file = TextFile::read(&on_disk).with_context(|| format!("cannot read {path}"))?;
            old = Some(file.text);
        }
        self.files.push(PendingFile { path: path.clone(), new: old.clone(), old, parsed: None });
        Ok(self.files.last_mut().expect("a file was just added"))
    }

    pub fn write(&mut self, path: &RepoPath, text: String) -> Result<()> {
        let file = self.load_file(path)?;
        if file.new.as_ref() != Some(&text) {
            (file.new, file.parsed) = (Some(text), None);
        }
        Ok(())
    }

    /// Parses the file, including the edits made so far.
    pub fn read(&mut self, path: &RepoPath) -> Result<Arc<Handoff>> {
        let PendingFile { new, parsed, .. } = self.load_file(path)?;
        let document = || Arc::new(Document::new(path.clone(), new.clone().unwrap_or_default()));
        Ok(parsed.get_or_insert_with(|| Arc::new(Stream.read(vec![document()]))).clone())
    }

    /// Applies splices that were computed from the latest result of `read`.
    pub fn edit(&mut self, path: &RepoPath, splices: &[Splice]) -> Result<()> {
        let text = apply(self.load_file(path)?.new.as_deref().unwrap_or_default(), splices);
        self.write(path, text)
    }

    pub fn append(&mut self, stream: &RepoPath, section: &str, text: &str) -> Result<()> {
        let splice = insert::append(&*self.read(stream)?, section, text)?;
        self.edit(stream, &[splice])
    }

    /// Sets a front matter field. The caller must quote `yaml` if it needs quoting.
    pub fn set_field(&mut self, stream: &RepoPath, field: &str, yaml: &str) -> Result<()> {
        let splice = insert::set_field(&*self.read(stream)?, field, yaml);
        self.edit(stream, &[splice])
    }

    fn index_path(&self, stream: &RepoPath) -> RepoPath {
        let index = self.streams.index_of(stream);
        index.map_or_else(|| stream.parent().child(INDEX_FILE), |index| index.path().clone())
    }

    /// Sets the status and the update time, in both the stream's file and its row in the index.
    pub fn set_status(&mut self, stream: &RepoPath, status: Status) -> Result<()> {
        let (time, path) = (self.timestamp.clone(), self.index_path(stream));
        self.set_field(stream, "status", status.name())?;
        self.set_field(stream, "updated_at", &time)?;
        // A stream without an index, such as a root `handoff.md`, must not get one here.
        if self.streams.index_of(stream).is_none() && self.files.iter().all(|it| it.path != path) {
            return Ok(());
        }
        self.ensure_row(stream)?;
        let goal = goal(&*self.read(stream)?).map(|goal| index::escape_cell(&goal));
        let mut splices = Vec::new();
        for row in self.read(&path)?.entries.iter().filter(|row| row.path.as_ref() == Some(stream))
        {
            splices.extend(index::set_cell(row, "status", status.name()));
            splices.extend(index::set_cell(row, "updated", &time));
            if row.cell("goal").is_some_and(|cell| cell.value == "—") {
                splices.extend(goal.as_ref().and_then(|goal| index::set_cell(row, "goal", goal)));
            }
        }
        self.edit(&path, &splices)
    }

    /// Pauses a stream because another becomes current. Its time stays, since nobody worked on it,
    /// and so that two branches that both pause it make the same change.
    pub fn pause(&mut self, stream: &RepoPath) -> Result<()> {
        let paused = Status::Paused.name();
        self.set_field(stream, "status", paused)?;
        if self.streams.index_of(stream).is_none() {
            return Ok(());
        }
        self.ensure_row(stream)?;
        self.set_cells(stream, "status", paused)
    }

    /// Sets a cell in each of the stream's rows in the index.
    pub fn set_cells(&mut self, stream: &RepoPath, column: &str, value: &str) -> Result<()> {
        let path = self.index_path(stream);
        let index = self.read(&path)?;
        let rows = index.entries.iter().filter(|row| row.path.as_ref() == Some(stream));
        self.edit(&path, &rows.filter_map(|row| index::set_cell(row, column, value)).collect_vec())
    }

    /// Adds a row for the stream if it has none, and creates the index if necessary.
    pub fn ensure_row(&mut self, stream: &RepoPath) -> Result<()> {
        let path = self.index_path(stream);
        let text = self.load_file(&path)?.new.clone().unwrap_or_default();
        if !index::has_table(&text) {
            let gap = match text.chars().last() {
                None => "",
                Some('\n') => "\n",
                Some(_) => "\n\n",
            };
            self.write(&path, format!("{text}{gap}{}", index::EMPTY_TABLE))?;
        }
        let (handoff, index) = (self.read(stream)?, self.read(&path)?);
        if index.has_entry(stream) {
            return Ok(());
        }
        let error = "the table in INDEX.md has no delimiter row below its header; add one";
        self.edit(&path, &[add_index_row(&index, &handoff).context(error)?])
    }

    /// Returns the pointers that name the current stream, or else the path for a new pointer.
    fn pointer_paths(&self) -> Vec<RepoPath> {
        let Some((_, first)) = self.streams.pointers().next() else {
            return vec![self.folder().child("CURRENT")];
        };
        let agreeing = self.streams.pointers().filter(|(_, listed)| listed.path == first.path);
        agreeing.map(|(pointer, _)| pointer.path().clone()).collect()
    }

    /// Makes `stream` the current stream, and returns the path of the pointer.
    pub fn set_pointer(&mut self, stream: &RepoPath) -> Result<RepoPath> {
        let pointers = self.pointer_paths();
        for pointer in &pointers {
            match self.read(pointer)?.entries.first() {
                Some(listed) if listed.path.as_ref() == Some(stream) => {}
                Some(listed) => {
                    let span = listed.raw_path.location.span.clone();
                    self.edit(pointer, &[Splice::replace(span, stream.as_str())])?;
                }
                None => self.write(pointer, format!("{stream}\n"))?,
            }
        }
        Ok(pointers[0].clone())
    }

    pub fn clear_pointer(&mut self) -> Result<()> {
        for pointer in self.pointer_paths() {
            self.load_file(&pointer)?.new = None;
        }
        Ok(())
    }

    pub fn into_plan(self, stream: &RepoPath, report: impl Into<String>) -> Plan {
        Plan::new(stream, report).with_changes(self.into_changes())
    }

    pub fn into_changes(self) -> Vec<Change> {
        let to_change = |PendingFile { path, old, new, .. }| match (old, new) {
            (old, new) if old == new => None,
            (Some(old), Some(new)) => Some(Change::Edit { path, old, new }),
            (Some(old), None) => Some(Change::Delete { path, old }),
            (None, text) => Some(Change::Create { path, text: text? }),
        };
        self.files.into_iter().filter_map(to_change).collect()
    }
}
