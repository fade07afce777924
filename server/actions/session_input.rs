//! The value of `--session`, which names the transcript that an action or a check uses.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::transcript::{Session, load_session};

/// What `--session` without a file stands for.
pub const LATEST_SESSION: &str = "latest";

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "`session` must be true, false or the path of a transcript")]
pub enum SessionInput {
    Latest(bool),
    File(PathBuf),
}

impl From<OsString> for SessionInput {
    fn from(path: OsString) -> Self {
        if path == LATEST_SESSION { Self::Latest(true) } else { Self::File(path.into()) }
    }
}

impl SessionInput {
    /// Reads the session. Returns `None` for `false`.
    pub fn load(&self, root: &Path) -> Result<Option<Arc<Session>>> {
        let file = match self {
            Self::Latest(false) => return Ok(None),
            Self::Latest(true) => None,
            Self::File(file) => Some(file.as_path()),
        };
        Ok(Some(Arc::new(load_session(file, root)?)))
    }

    /// Resolves a relative path against `root`, for a caller whose current folder means nothing.
    pub fn resolve(&mut self, root: &Path) {
        if let Self::File(file) = self {
            let resolved = root.join(&file);
            // A name alone can also mean one of the worktree's transcripts.
            *self = if resolved.exists() {
                Self::File(resolved)
            } else {
                file.clone().into_os_string().into()
            };
        }
    }
}
