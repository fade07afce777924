//! Applies several changes completely or not at all, even if the process is killed.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{
    change::{Change, Deleted},
    create_file,
    lock::{lock_folder, try_lock_folder},
    write::{file_mode, remove_temp_files},
};
use crate::text::path::RepoPath;

const JOURNAL_FILE: &str = ".handoff-journal.json";
const LOCK_FILE: &str = ".handoff-lock";

/// An exclusive lock for changing a repository's handoffs, which is released on drop.
pub struct Journal {
    root: PathBuf,
    path: PathBuf,
    _lock: File,
}

/// The contents of the journal file. Files written by earlier releases must stay readable.
#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    changes: Vec<Change>,
    /// The Unix permission bits for each file that is created, or created again by a rollback.
    #[serde(default)]
    modes: BTreeMap<RepoPath, u32>,
}

impl Record {
    /// Records `changes` and the permissions for each file. An existing file keeps its permissions.
    /// A new file gets those of `source`, where its text comes from, plus owner write permission.
    fn new(root: &Path, changes: &[Change], source: Option<&RepoPath>) -> Self {
        let current_mode = |path: &RepoPath| file_mode(&path.to_path(root));
        let inherited = source.and_then(current_mode).map(|mode| mode | 0o200);
        let paths = changes.iter().map(Change::path);
        let modes =
            paths.filter_map(|path| Some((path.clone(), current_mode(path).or(inherited)?)));
        Self { version: 1, changes: changes.into(), modes: modes.collect() }
    }

    fn mode(&self, change: &Change) -> Option<u32> {
        self.modes.get(change.path()).copied()
    }
}

impl Journal {
    /// Waits for other actions to finish and takes the lock. The journal is kept in `state_dir`.
    pub fn lock(root: &Path, state_dir: &Path) -> Result<Self> {
        let lock = lock_folder(root, &state_dir.join(LOCK_FILE))?;
        Ok(Self { root: root.to_owned(), path: state_dir.join(JOURNAL_FILE), _lock: lock })
    }

    /// Returns whether an action is writing its changes, or was killed while doing so.
    pub fn is_pending(state_dir: &Path) -> bool {
        state_dir.join(JOURNAL_FILE).exists()
    }

    /// Returns whether an action was killed while it wrote. One that is still writing has the lock.
    pub fn was_interrupted(root: &Path, state_dir: &Path) -> bool {
        Self::is_pending(state_dir) && {
            let lock = try_lock_folder(root, &state_dir.join(LOCK_FILE));
            !matches!(lock, Err(TryLockError::WouldBlock)) && Self::is_pending(state_dir)
        }
    }

    /// Applies the remaining changes of a killed process, and returns notes for the user. A file
    /// that has been edited since then is left unchanged.
    pub fn recover(&self) -> Result<Vec<String>> {
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            result => result.with_context(|| format!("cannot read {}", self.path.display()))?,
        };
        let record: Record = serde_json::from_slice(&bytes).with_context(|| {
            format!("cannot read {}; delete it to continue", self.path.display())
        })?;
        debug!(path = %self.path.display(), changes = record.changes.len(), "recovering journal");
        let mut notes = vec!["completed the changes of an earlier, interrupted command".to_owned()];
        for change in record.changes.iter().filter(|change| !change.is_applied(&self.root)) {
            if change.check_paths(&self.root).is_ok() {
                remove_temp_files(&change.path().parent().to_path(&self.root));
            }
            let result = change.apply(&self.root, record.mode(change));
            debug!(path = %change.path(), ok = result.is_ok(), "recovered a change");
            notes.extend(result.err().map(|error| format!("{error:#}")));
        }
        fs::remove_file(&self.path)?;
        Ok(notes)
    }

    /// Applies `changes`, or undoes them if one fails. New files get the permissions of `source`,
    /// which is the file that their text comes from.
    pub fn commit(&self, changes: &[Change], source: Option<&RepoPath>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let record = Record::new(&self.root, changes, source);
        // Only the owner may read the journal, because it may hold the text of private files.
        create_file(&self.path, serde_json::to_string(&record)?, Some(0o600)).with_context(
            || {
                let (failure, folder) =
                    (changes[0].describe_failure(), self.path.parent().unwrap_or(&self.root));
                format!(
                    "nothing was changed: {failure}: cannot save a record of the change in {}",
                    folder.display()
                )
            },
        )?;
        debug!(path = %self.path.display(), changes = changes.len(), "committing journal");
        let mut applied = Vec::new();
        for change in changes {
            match change.apply(&self.root, record.mode(change)) {
                Ok(deleted) => applied.push((change, deleted)),
                Err(error) => return Err(error.context(self.roll_back(&record, &applied))),
            }
        }
        Ok(fs::remove_file(&self.path)?)
    }

    /// Undoes the `applied` changes, each paired with what it deleted. Describes the outcome.
    fn roll_back(&self, record: &Record, applied: &[(&Change, Deleted)]) -> String {
        // Stop if an undo fails: undoing earlier changes could delete the only copy of moved text.
        let undone = applied.iter().rev().try_for_each(|(change, deleted)| {
            change.undo(&self.root, record.mode(change), deleted)
        });
        debug!(changes = applied.len(), ok = undone.is_ok(), "rolled back journal");
        // Remove or rename the journal file, or the next action would retry the failed changes.
        let (outcome, cleanup) = match undone {
            Ok(()) => ("nothing was changed".to_owned(), fs::remove_file(&self.path)),
            Err(error) => {
                let backup = self.path.with_extension(format!("{}.failed", fastrand::u32(..)));
                let failure = format!("some changes could not be undone ({error:#})");
                let outcome = format!("{failure}; the old text is in {}", backup.display());
                (outcome, fs::rename(&self.path, backup))
            }
        };
        match cleanup {
            Ok(()) => outcome,
            Err(error) => format!("{outcome}, but {} remains ({error})", self.path.display()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    fn fixture() -> (Sandbox, Vec<Change>) {
        let repo = Sandbox::without_git();
        ["a", "b", "c"].iter().for_each(|name| repo.write(name, name));
        let [a, b, c, moved] = ["a", "b", "c", "old/a"].map(RepoPath::new);
        let changes = vec![
            Change::Move { from: a.clone(), to: moved },
            Change::Create { path: a, text: "new".into() },
            Change::Edit { path: b, old: "b".into(), new: "B".into() },
            Change::Delete { path: c, old: "c".into() },
        ];
        (repo, changes)
    }

    #[test]
    fn an_action_that_is_still_writing_was_not_interrupted() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let journal = Journal::lock(root, root).unwrap();
        fs::write(&journal.path, "{}").unwrap();
        assert!(!Journal::was_interrupted(root, root));
        journal._lock.unlock().unwrap();
        assert!(Journal::was_interrupted(root, root));
    }

    #[test]
    fn recovery_finishes_a_plan_that_was_interrupted_at_any_point() {
        for applied in 0..=4 {
            let (repo, changes) = fixture();
            repo.write(
                ".handoff-journal.json",
                serde_json::json!({"version": 1, "changes": changes}).to_string(),
            );
            if applied == 2 {
                repo.write(".handoff-writing-x", "B");
            }
            for change in &changes[..applied] {
                change.apply(&repo.root, None).unwrap();
            }
            assert_eq!(Journal::lock(&repo.root, &repo.root).unwrap().recover().unwrap().len(), 1);
            let files: Vec<_> =
                repo.files().into_iter().map(|(path, text)| format!("{path}={text}")).collect();
            assert_eq!(files, ["a=new", "b=B", "old/a=a"]);
        }
    }

    #[test]
    fn a_failure_undoes_the_earlier_changes() {
        let (repo, changes) = fixture();
        repo.write("c", "edited meanwhile");
        let files = repo.files();
        assert!(Journal::lock(&repo.root, &repo.root).unwrap().commit(&changes, None).is_err());
        assert_eq!(repo.files(), files);
    }

    #[test]
    fn a_rollback_restores_the_exact_bytes_of_a_deleted_file() {
        for bytes in [&b"\xef\xbb\xbfc"[..], b"\xff\xfec\0", b"caf\xe9"] {
            let (repo, _) = fixture();
            fs::write(repo.root.join("c"), bytes).unwrap();
            let old = crate::text::file::TextFile::decode(bytes).text;
            let changes = [
                Change::Delete { path: RepoPath::new("c"), old },
                Change::Create { path: RepoPath::new("a"), text: "exists".into() },
            ];
            let error = Journal::lock(&repo.root, &repo.root).unwrap().commit(&changes, None);
            assert_eq!(error.unwrap_err().to_string(), "nothing was changed");
            assert_eq!(fs::read(repo.root.join("c")).unwrap(), bytes);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_rollback_restores_a_deleted_symbolic_link() {
        let (repo, _) = fixture();
        let link = repo.root.join("link");
        std::os::unix::fs::symlink("c", &link).unwrap();
        let changes = [
            Change::Delete { path: RepoPath::new("link"), old: "c".into() },
            Change::Create { path: RepoPath::new("a"), text: "exists".into() },
        ];
        let error = Journal::lock(&repo.root, &repo.root).unwrap().commit(&changes, None);
        assert_eq!(error.unwrap_err().to_string(), "nothing was changed");
        assert_eq!(link.read_link().unwrap(), Path::new("c"));
    }

    #[test]
    fn a_version_1_journal_is_recovered() {
        let (repo, _) = fixture();
        let journal = r#"{"version":1,"changes":[{"Move":{"from":"a","to":"old/a"}},
            {"Create":{"path":"a","text":"new"}},{"Edit":{"path":"b","old":"b","new":"B"}},
            {"Delete":{"path":"c","old":"c"}}],"modes":{"a":420}}"#;
        repo.write(JOURNAL_FILE, journal);
        assert_eq!(Journal::lock(&repo.root, &repo.root).unwrap().recover().unwrap().len(), 1);
        assert_eq!(["old/a", "a", "b"].map(|path| repo.read(path)), ["a", "new", "B"]);
        assert!(!repo.root.join("c").exists());
    }

    #[test]
    fn a_failed_rollback_reports_both_errors_and_is_not_resumed() {
        let (repo, _) = fixture();
        let changes = [
            Change::Edit { path: RepoPath::new("b"), old: "b".into(), new: "binary\0".into() },
            Change::Delete { path: RepoPath::new("c"), old: "other".into() },
        ];
        let journal = Journal::lock(&repo.root, &repo.root).unwrap();
        let error = format!("{:#}", journal.commit(&changes, None).unwrap_err());
        assert!(error.contains("cannot modify b") && error.contains("cannot delete c"), "{error}");
        assert!(journal.recover().unwrap().is_empty());
        let backup = error.split(" is in ").nth(1).unwrap().split(": cannot").next().unwrap();
        assert!(fs::read_to_string(backup).unwrap().contains(r#""old":"b""#));
    }

    #[test]
    fn an_unreadable_journal_is_an_error() {
        let (repo, _) = fixture();
        fs::create_dir(repo.root.join(JOURNAL_FILE)).unwrap();
        let error = Journal::lock(&repo.root, &repo.root).unwrap().recover().unwrap_err();
        assert!(error.to_string().starts_with("cannot read"), "{error}");
    }
}
