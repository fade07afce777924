//! Creates a repository with a given history, without the `git` program.

use std::path::Path;

use anyhow::Result;
use gix::{ObjectId, objs::tree::EntryKind};

pub struct RepoBuilder {
    repository: gix::Repository,
    tree: ObjectId,
    head: Option<ObjectId>,
}

impl RepoBuilder {
    pub fn init(folder: &Path) -> Result<Self> {
        let repository = gix::init(folder)?;
        Ok(Self { tree: ObjectId::empty_tree(repository.object_hash()), repository, head: None })
    }

    /// Commits `files`, given as pairs of path and text, on top of the previous commit.
    pub fn commit(
        &mut self,
        time: jiff::Timestamp,
        subject: &str,
        files: &[(&str, &str)],
    ) -> Result<()> {
        let mut editor = self.repository.edit_tree(self.tree)?;
        for (path, text) in files {
            editor.upsert(*path, EntryKind::Blob, self.repository.write_blob(text)?)?;
        }
        self.tree = editor.write()?.detach();
        let time = format!("{} +0000", time.as_second());
        let author = gix::actor::SignatureRef {
            name: "handoff demo".into(),
            email: "demo@handoff.invalid".into(),
            time: &time,
        };
        let message = format!("{subject}\n");
        let id =
            self.repository.commit_as(author, author, "HEAD", message, self.tree, self.head)?;
        self.head = Some(id.detach());
        Ok(())
    }

    /// Writes the index, so that git sees a clean work tree once the files are on disk.
    pub fn finish(self) -> Result<()> {
        let mut index = self.repository.index_from_tree(&self.tree)?;
        Ok(index.write(Default::default(), Default::default())?)
    }
}
