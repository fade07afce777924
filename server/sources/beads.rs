//! beads, through `bd` or else its export.

use std::{
    fmt, fs,
    io::Seek,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::text::{phrase::truncate, regex};

const TIMEOUT: Duration = Duration::from_secs(5);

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
    /// An id becomes an argument and a file name.
    fn has_valid_id(&self) -> bool {
        regex!(r"^[A-Za-z0-9][A-Za-z0-9._-]*$").is_match(&self.id)
    }

    /// `hooked` means that a worker has claimed it.
    pub fn is_in_progress(&self) -> bool {
        matches!(self.status.as_str(), "in_progress" | "hooked")
    }

    /// An export also holds deleted issues, pinned notes and templates, which `bd list` hides.
    fn is_work_item(&self) -> bool {
        let is_pinned = self.status == "pinned" || self.pinned && self.status != "hooked";
        self.status != "tombstone" && !is_pinned && !self.is_template
    }

    pub fn closed_timestamp(&self) -> Option<i64> {
        Some(self.closed_at.as_ref()?.parse::<jiff::Timestamp>().ok()?.as_second())
    }

    /// Not as the start of another id, such as that of its child `ID.1`.
    pub fn is_mentioned_in(&self, text: &str) -> bool {
        text.match_indices(&self.id).any(|(at, id)| {
            !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '-')
                && !regex!(r"^[.-]?[A-Za-z0-9]").is_match(&text[at + id.len()..])
        })
    }
}

/// As `bd list` shows it.
impl fmt::Display for Bead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.status == "open" { '○' } else { '◐' };
        write!(
            f,
            "{mark} {} ● P{} [{}] {}",
            self.id,
            self.priority,
            self.status,
            truncate(&self.title, 200)
        )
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

/// Some of the issues, the most urgent first.
#[derive(Debug, Default)]
pub struct Beads {
    pub issues: Vec<Bead>,
    /// Whether `bd` answered, and so can be told things.
    pub is_available: bool,
    /// Why it did not.
    pub warning: Option<String>,
}

impl Beads {
    /// Those that are not closed.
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
        let which: &[&str] = if closed { &["--status", "closed"] } else { &[] };
        // Without a limit of 0 it stops at 50, and does not say so.
        let listed = run_bd(root, &[&["list", "--json", "--limit", "0"], which].concat()).and_then(
            |output| {
                let (ListOutput::Bare(beads) | ListOutput::Wrapped { data: beads }) =
                    serde_json::from_str(&output)
                        .ok()
                        .context("`bd list --json` gave no list of issues")?;
                Ok(beads)
            },
        );
        let mut beads = match (listed, read_export(root)) {
            (Ok(listed), _) => Self { issues: listed, is_available: true, warning: None },
            (Err(error), export) => {
                let instead = if export.is_some() {
                    "its export, which may be old, was read instead"
                } else {
                    "its issues are left out"
                };
                Self {
                    issues: export.unwrap_or_default(),
                    is_available: false,
                    warning: Some(format!("beads: {error:#}; {instead}")),
                }
            }
        };
        beads.issues.retain(|bead| bead.has_valid_id() && (bead.status == "closed") == closed);
        beads.issues.sort_by(|a, b| (a.priority, &a.id).cmp(&(b.priority, &b.id)));
        beads
    }

    pub fn in_progress(&self) -> impl Iterator<Item = &Bead> {
        self.issues.iter().filter(|bead| bead.is_in_progress())
    }

    /// The nearest epic that it is, or belongs to.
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

fn read_export(root: &Path) -> Option<Vec<Bead>> {
    let text = fs::read_to_string(root.join(".beads/issues.jsonl")).ok()?;
    let beads = text.lines().filter_map(|line| serde_json::from_str(line).ok());
    Some(beads.filter(Bead::is_work_item).collect())
}

/// `--notes` would overwrite what the user has written there.
pub fn append_note(root: &Path, id: &str, note: &str) -> Result<()> {
    run_bd(root, &["update", id, "--append-notes", note]).map(drop)
}

/// Without a key, it would overwrite any memory that starts with the same words.
pub fn remember(root: &Path, key: &str, text: &str) -> Result<()> {
    run_bd(root, &["remember", text, "--key", key]).map(drop)
}

fn run_bd(root: &Path, arguments: &[&str]) -> Result<String> {
    // Files and not pipes, which a server that bd starts would hold open.
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new("bd");
    command
        .args(arguments)
        .current_dir(root)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let (mut child, started) = (command.spawn().context("cannot run `bd`")?, Instant::now());
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if started.elapsed() < TIMEOUT => thread::sleep(Duration::from_millis(3)),
            None => {
                child.kill().and_then(|()| child.wait())?;
                bail!("`bd {}` gave no answer in {} s", arguments[0], TIMEOUT.as_secs());
            }
        }
    };
    let text = |file: &mut fs::File| file.rewind().and_then(|()| std::io::read_to_string(file));
    ensure!(
        status.success(),
        "`bd {}` failed: {}",
        arguments[0],
        truncate(&(text(&mut stderr)? + &text(&mut stdout)?), 200)
    );
    Ok(text(&mut stdout)?)
}
