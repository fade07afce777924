//! Reads and updates beads issues through the `bd` command. If `bd` fails, reads the issues from
//! the exported file `.beads/issues.jsonl`.

use std::{
    fmt, fs,
    io::Seek,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use tracing::debug;

use crate::{
    edit::anonymous_file,
    text::{phrase::truncate, regex},
};

const TIMEOUT: Duration = Duration::from_secs(5);

/// A beads issue, as it appears in `bd list --json` and in `.beads/issues.jsonl`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Bead {
    pub id: String,
    pub title: String,
    pub status: String,
    pub priority: u8,
    pinned: bool,
    is_template: bool,
    issue_type: String,
    closed_at: Option<String>,
    parent: Option<String>,
    dependencies: Option<Vec<Dependency>>,
}

impl Bead {
    /// Returns whether the id is safe to use as a command argument and as a file name.
    fn has_valid_id(&self) -> bool {
        regex!(r"^[A-Za-z0-9][A-Za-z0-9._-]*$").is_match(&self.id)
    }

    /// Returns whether the issue is being worked on. `hooked` means that a worker has claimed it.
    pub fn is_in_progress(&self) -> bool {
        matches!(self.status.as_str(), "in_progress" | "hooked")
    }

    /// Returns false for deleted issues, pinned notes and templates, which `bd list` hides.
    fn is_work_item(&self) -> bool {
        let is_pinned = self.status == "pinned" || self.pinned && self.status != "hooked";
        self.status != "tombstone" && !is_pinned && !self.is_template
    }

    pub fn closed_timestamp(&self) -> Option<i64> {
        Some(self.closed_at.as_ref()?.parse::<jiff::Timestamp>().ok()?.as_second())
    }

    /// Returns whether `text` has the id, other than as part of a longer id such as `ID.1`.
    pub fn is_mentioned_in(&self, text: &str) -> bool {
        text.match_indices(&self.id).any(|(at, id)| {
            !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '-')
                && !regex!(r"^[.-]?[A-Za-z0-9]").is_match(&text[at + id.len()..])
        })
    }
}

/// Formats the issue as `bd list` does.
impl fmt::Display for Bead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.status == "open" { '○' } else { '◐' };
        let title = truncate(&self.title, 200);
        write!(f, "{mark} {} ● P{} [{}] {title}", self.id, self.priority, self.status)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Dependency {
    depends_on_id: String,
    r#type: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ListOutput {
    Bare(Vec<Bead>),
    Wrapped { data: Vec<Bead> },
}

/// A list of beads issues, most urgent first. It holds either the closed or the unclosed issues.
#[derive(Debug, Default)]
pub struct Beads {
    pub issues: Vec<Bead>,
    /// Whether `bd` responded, and so can be used to update issues.
    pub is_available: bool,
    /// Why `bd` is unavailable.
    pub warning: Option<String>,
}

impl Beads {
    /// Reads the issues that are not closed.
    pub fn read(root: &Path) -> Self {
        Self::list(root, false)
    }

    pub fn read_closed(root: &Path) -> Self {
        Self::list(root, true)
    }

    pub fn read_closed_from_export(root: &Path) -> Vec<Bead> {
        let all = read_export(root).into_iter().flatten();
        all.filter(|bead| bead.has_valid_id() && bead.status == "closed").collect()
    }

    fn list(root: &Path, closed: bool) -> Self {
        if !root.join(".beads").is_dir() && std::env::var_os("BEADS_DIR").is_none() {
            return Self::default();
        }
        let mut beads = match list_with_bd(root, closed) {
            Ok(issues) => Self { issues, is_available: true, warning: None },
            Err(error) => {
                let export = read_export(root);
                let fallback = match export {
                    Some(_) => "using .beads/issues.jsonl instead, which may be out of date",
                    None => "continuing without the issues",
                };
                let warning = Some(format!("beads: {error:#}; {fallback}"));
                Self { issues: export.unwrap_or_default(), is_available: false, warning }
            }
        };
        beads.issues.retain(|bead| bead.has_valid_id() && (bead.status == "closed") == closed);
        beads.issues.sort_by(|a, b| (a.priority, &a.id).cmp(&(b.priority, &b.id)));
        beads
    }

    pub fn in_progress(&self) -> impl Iterator<Item = &Bead> {
        self.issues.iter().filter(|bead| bead.is_in_progress())
    }

    /// Returns `bead` if it is an epic, or else its nearest ancestor that is an epic.
    pub fn find_epic<'a>(&'a self, bead: &'a Bead) -> Option<&'a Bead> {
        let parent = |bead: &&Bead| {
            let links =
                bead.dependencies.iter().flatten().filter(|link| link.r#type == "parent-child");
            let id = bead.parent.iter().chain(links.map(|link| &link.depends_on_id)).next()?;
            self.issues.iter().find(|other| other.id == *id)
        };
        std::iter::successors(Some(bead), parent)
            .take(self.issues.len())
            .find(|bead| bead.issue_type == "epic")
    }
}

fn list_with_bd(root: &Path, closed: bool) -> Result<Vec<Bead>> {
    let filter: &[&str] = if closed { &["--status", "closed"] } else { &[] };
    // Without `--limit 0`, `bd` silently stops at 50 issues.
    let output = run_bd(root, &[&["list", "--json", "--limit", "0"], filter].concat())?;
    match serde_json::from_str(&output) {
        Ok(ListOutput::Bare(beads) | ListOutput::Wrapped { data: beads }) => Ok(beads),
        Err(_) => bail!("`bd list --json` did not return a list of issues"),
    }
}

fn read_export(root: &Path) -> Option<Vec<Bead>> {
    let text = fs::read_to_string(root.join(".beads/issues.jsonl")).ok()?;
    let beads = text.lines().filter_map(|line| serde_json::from_str(line).ok());
    Some(beads.filter(Bead::is_work_item).collect())
}

/// Appends to an issue's notes. The `--notes` flag would overwrite what the user has written.
pub fn append_note(root: &Path, id: &str, note: &str) -> Result<()> {
    run_bd(root, &["update", id, "--append-notes", note]).map(drop)
}

/// Saves `text` as a beads memory (a note for later sessions). Without `key`, `bd` would overwrite
/// any memory that starts with the same words.
pub fn remember(root: &Path, key: &str, text: &str) -> Result<()> {
    run_bd(root, &["remember", text, "--key", key]).map(drop)
}

fn run_bd(root: &Path, arguments: &[&str]) -> Result<String> {
    // Capture output in files, because a server that `bd` starts would hold pipes open.
    let (mut stdout, mut stderr) = (anonymous_file()?, anonymous_file()?);
    let (subcommand, started) = (arguments[0], Instant::now());
    let mut command = Command::new("bd");
    command.args(arguments).current_dir(root).stdin(Stdio::null());
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // Log only the subcommand, because the other arguments can hold the user's text.
    debug!(root = %root.display(), "running bd {subcommand}");
    let mut child = command.spawn().context("cannot run `bd`")?;
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if started.elapsed() < TIMEOUT => thread::sleep(Duration::from_millis(3)),
            None => {
                child.kill().and_then(|()| child.wait())?;
                bail!("`bd {subcommand}` did not respond within {} seconds", TIMEOUT.as_secs());
            }
        }
    };
    debug!(%status, "ran bd {subcommand}");
    let read = |file: &mut fs::File| file.rewind().and_then(|()| std::io::read_to_string(file));
    if !status.success() {
        let output = read(&mut stderr)? + &read(&mut stdout)?;
        bail!("`bd {subcommand}` failed: {}", truncate(&output, 200));
    }
    Ok(read(&mut stdout)?)
}
