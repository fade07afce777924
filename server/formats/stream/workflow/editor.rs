//! Edits streams, their index and the pointer, and keeps the three in step.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::{
    actions::ActionContext,
    edit::{Change, Splice, apply},
    formats::stream::{
        INDEX_FILE, POINTER_PATHS, Stream, index,
        status::Status,
        streams::{Streams, add_index_row, goal, index_path},
    },
    model::{Document, Handoff, Reader},
    rules::insert::set_field,
    text::{file::TextFile, path::RepoPath},
};

pub struct StreamEditor<'a> {
    streams: Streams<'a>,
    timestamp: String,
    /// In the order that they were first touched, so that a pointer is written after its stream.
    files: Vec<PendingFile>,
}

struct PendingFile {
    path: RepoPath,
    old: Option<String>,
    new: Option<String>,
    /// What `new` reads as, once that was asked.
    parsed: Option<Arc<Handoff>>,
}

impl<'a> StreamEditor<'a> {
    pub fn open(ctx: &ActionContext<'a>) -> Result<Self> {
        let streams = Streams(ctx.workspace);
        super::ensure_pointer_in_repo(streams)?;
        Ok(Self { streams, timestamp: ctx.timestamp(), files: Vec::new() })
    }

    /// Where new streams go.
    pub fn folder(&self) -> RepoPath {
        RepoPath::new(
            POINTER_PATHS[usize::from(!self.streams.0.repo.root.join(".trellis").is_dir())],
        )
        .parent()
    }

    fn load_file(&mut self, path: &RepoPath) -> Result<&mut PendingFile> {
        let at = self.files.iter().position(|file| file.path == *path).unwrap_or(self.files.len());
        if at == self.files.len() {
            let on_disk = path.to_path(&self.streams.0.repo.root);
            let old = on_disk
                .exists()
                .then(|| TextFile::read(&on_disk))
                .transpose()
                .with_context(|| format!("cannot read {path}"))?;
            let old = old.map(|file| file.text);
            self.files.push(PendingFile {
                path: path.clone(),
                new: old.clone(),
                old,
                parsed: None,
            });
        }
        Ok(&mut self.files[at])
    }

    pub fn write(&mut self, path: &RepoPath, text: String) -> Result<()> {
        let file = self.load_file(path)?;
        if file.new.as_ref() != Some(&text) {
            (file.new, file.parsed) = (Some(text), None);
        }
        Ok(())
    }

    /// As it is with the edits so far.
    pub fn read(&mut self, path: &RepoPath) -> Result<Arc<Handoff>> {
        let PendingFile { new, parsed: read, .. } = self.load_file(path)?;
        let document = || Arc::new(Document::new(path.clone(), new.clone().unwrap_or_default()));
        Ok(read.get_or_insert_with(|| Arc::new(Stream.read(vec![document()]))).clone())
    }

    pub fn edit<S: IntoIterator<Item = Splice>>(
        &mut self,
        path: &RepoPath,
        splices: impl FnOnce(&Handoff) -> Result<S>,
    ) -> Result<()> {
        let handoff = self.read(path)?;
        let splices: Vec<_> = splices(&handoff)?.into_iter().collect();
        self.write(path, apply(&handoff.main_document().text, &splices))
    }

    /// `value` is YAML.
    pub fn set_field(&mut self, stream: &RepoPath, field: &str, value: &str) -> Result<()> {
        self.edit(stream, |handoff| Ok([set_field(handoff, field, value)]))
    }

    /// Sets the status and the time, in the file and in its row.
    pub fn set_status(&mut self, stream: &RepoPath, status: Status) -> Result<()> {
        let time = self.timestamp.clone();
        self.set_field(stream, "status", status.name())?;
        self.set_field(stream, "updated_at", &time)?;
        let known = self.streams.index_of(stream).map(|index| index.path().clone());
        // A lone handoff.md has no index, and gets none unasked.
        let is_new = self.files.iter().any(|file| file.path == index_path(stream));
        let Some(index) = known.or(is_new.then(|| index_path(stream))) else { return Ok(()) };
        self.ensure_row(stream)?;
        let goal = goal(&*self.read(stream)?);
        self.edit(&index, |index| {
            let rows = index.entries.iter().filter(|row| row.path.as_ref() == Some(stream));
            let cells = rows.flat_map(|row| {
                let is_blank = row.cell("goal").is_some_and(|cell| cell.value == "—");
                let goal = goal
                    .as_ref()
                    .filter(|_| is_blank)
                    .and_then(|goal| index::set_cell(row, "goal", &index::escape_cell(goal)));
                [
                    index::set_cell(row, "status", status.name()),
                    index::set_cell(row, "updated", &time),
                    goal,
                ]
            });
            Ok(cells.flatten().collect::<Vec<_>>())
        })
    }

    /// Gives the stream a row if it has none, and makes the index if there is none.
    pub fn ensure_row(&mut self, stream: &RepoPath) -> Result<()> {
        let path =
            self.streams.index_of(stream).map_or(index_path(stream), |index| index.path().clone());
        let text = self.load_file(&path)?.new.clone().unwrap_or_default();
        if !index::has_table(&text) {
            let gap = if text.is_empty() {
                ""
            } else if text.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
            self.write(&path, format!("{text}{gap}{}", index::EMPTY_TABLE))?;
        }
        let handoff = self.read(stream)?;
        self.edit(&path, |index| {
            match index.entries.iter().any(|row| row.path.as_ref() == Some(stream)) {
                true => Ok(None),
                false => add_index_row(index.main_document(), &handoff)
                    .with_context(|| {
                        format!("the table in {INDEX_FILE} has no line under its head")
                    })
                    .map(Some),
            }
        })
    }

    /// The pointers that name the current stream, or else the place for one.
    fn pointer_paths(&self) -> Vec<RepoPath> {
        let first = self.streams.pointers().next().map(|(_, listed)| &listed.path);
        let alike: Vec<_> = self
            .streams
            .pointers()
            .filter(|(_, listed)| Some(&listed.path) == first)
            .map(|(pointer, _)| pointer.path().clone())
            .collect();
        if alike.is_empty() { self.folder().join("CURRENT").into_iter().collect() } else { alike }
    }

    /// Also says which pointer that is.
    pub fn set_pointer(&mut self, stream: &RepoPath) -> Result<RepoPath> {
        let pointers = self.pointer_paths();
        for pointer in &pointers {
            self.edit(pointer, |pointer| {
                Ok(match pointer.entries.first() {
                    Some(listed) if listed.path.as_ref() == Some(stream) => None,
                    Some(listed) => Some(Splice::replace(
                        listed.raw_path.location.span.clone(),
                        stream.as_str(),
                    )),
                    None => Some(Splice::replace(
                        0..pointer.main_document().text.len(),
                        format!("{stream}\n"),
                    )),
                })
            })?;
        }
        Ok(pointers.into_iter().next().unwrap_or_default())
    }

    pub fn clear_pointer(&mut self) -> Result<()> {
        self.pointer_paths()
            .iter()
            .try_for_each(|pointer| self.load_file(pointer).map(|file| file.new = None))
    }

    pub fn into_changes(self) -> Vec<Change> {
        let changes =
            self.files.into_iter().filter_map(|PendingFile { path, old, new, .. }| {
                match (old, new) {
                    (old, new) if old == new => None,
                    (Some(old), Some(new)) => Some(Change::Edit { path, old, new }),
                    (Some(old), None) => Some(Change::Delete { path, old }),
                    (None, text) => Some(Change::Create { path, text: text? }),
                }
            });
        changes.collect()
    }
}
