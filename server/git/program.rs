//! Runs the `git` program on one repository.

use std::{
    io::{Seek, Write},
    path::Path,
    process::Command,
};

use anyhow::{Context, Result, bail};

use crate::edit::anonymous_file;

/// Git exports these variables to its hooks, where they may point to another repository.
pub const REPOSITORY_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

/// These variables would change the meaning of the paths that are passed to git.
const PATHSPEC_VARIABLES: [&str; 4] =
    ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

#[derive(Clone, Copy)]
pub struct GitProgram<'a> {
    root: &'a Path,
    index: Option<&'a Path>,
}

impl<'a> GitProgram<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, index: None }
    }

    /// Uses this index file in place of the repository's own.
    pub fn with_index(self, index: &'a Path) -> Self {
        Self { index: Some(index), ..self }
    }

    pub fn run(self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.run_with_input(arguments, &[] as &[&str])
    }

    /// Like `run`, but writes each of `records` to standard input, followed by a NUL byte.
    pub fn run_with_input(
        self,
        arguments: &[&str],
        records: &[impl AsRef<[u8]>],
    ) -> Result<Vec<u8>> {
        // A file, unlike a pipe, cannot fill up while git waits for us to read.
        let mut input = anonymous_file()?;
        let bytes = records.iter().flat_map(|record| record.as_ref().iter().copied().chain([0]));
        input.write_all(&bytes.collect::<Vec<_>>())?;
        input.rewind()?;

        let mut git = Command::new("git");
        for name in REPOSITORY_VARIABLES.into_iter().chain(PATHSPEC_VARIABLES) {
            git.env_remove(name);
        }
        // If this repository is damaged, git must not use one in a parent folder.
        git.envs(self.root.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
        git.envs(self.index.map(|index| ("GIT_INDEX_FILE", index)));
        git.args(arguments).current_dir(self.root).stdin(input);
        let output = git.output().context("cannot run git")?;
        let is_subcommand = |word: &&&str| !word.starts_with('-') && !word.contains('=');
        let subcommand = arguments.iter().find(is_subcommand).unwrap_or(&"");
        tracing::debug!(status = %output.status, "ran git {subcommand}");
        if !output.status.success() {
            let printed = [output.stdout, output.stderr].concat();
            // A hook may colour its output even though that does not go to a terminal.
            let printed = anstream::adapter::strip_bytes(&printed).into_vec();
            bail!("`git {subcommand}` failed: {}", String::from_utf8_lossy(&printed).trim());
        }
        Ok(output.stdout)
    }
}
