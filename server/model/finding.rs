//! What a rule reports.

use std::fmt;

use super::Location;
use crate::{
    edit::Splice,
    text::{path::RepoPath, phrase::pluralize},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Hint,
    Info,
    Warning,
    Error,
}

impl Level {
    pub const ALL: [Self; 4] = [Self::Error, Self::Warning, Self::Info, Self::Hint];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hint => "hint",
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }

    /// "2 errors", "2 info".
    pub fn format_count(self, count: usize) -> String {
        if self == Self::Info { format!("{count} info") } else { pluralize(count, self.name()) }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub level: Level,
    pub location: Location,
    /// The name, path or section that the finding is about.
    pub subject: String,
    /// What is wrong, and why we think so.
    pub problem: String,
    /// What to do.
    pub advice: String,
    /// The full id of the commit that is the evidence.
    pub commit: Option<String>,
    pub related: Vec<RelatedInfo>,
    /// Alternatives, the best first.
    pub fixes: Vec<Fix>,
    /// The action that mends it, where edits cannot.
    pub action: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct RelatedInfo {
    pub location: Location,
    pub note: String,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    pub safety: Safety,
    /// A safe fix edits one file.
    pub edits: Vec<(RepoPath, Vec<Splice>)>,
}

impl Fix {
    pub fn new(
        title: impl Into<String>,
        safety: Safety,
        path: &RepoPath,
        splices: Vec<Splice>,
    ) -> Self {
        Self { title: title.into(), safety, edits: vec![(path.clone(), splices)] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    /// Proven, and loses nothing that the author wrote: `--fix` applies it.
    Safe,
    /// For the author to accept, in the editor.
    Suggested,
}

impl Safety {
    pub fn safe_if(proven: bool) -> Self {
        if proven { Self::Safe } else { Self::Suggested }
    }
}

impl Finding {
    pub fn message(&self) -> String {
        let stop = if self.advice.ends_with('?') { "" } else { "." };
        format!("{}. {}{stop}", self.problem, self.advice)
    }

    pub fn safe_fix(&self) -> Option<&Fix> {
        self.fixes.iter().find(|fix| fix.safety == Safety::Safe)
    }

    pub fn with_message(mut self, problem: impl Into<String>, advice: impl Into<String>) -> Self {
        (self.problem, self.advice) = (problem.into(), advice.into());
        self
    }

    pub fn with_action(self, action: &'static str) -> Self {
        Self { action: Some(action), ..self }
    }

    pub fn with_level(mut self, level: Level) -> Self {
        self.level = level;
        self
    }

    pub fn with_related(mut self, location: Location, note: impl Into<String>) -> Self {
        self.related.push(RelatedInfo { location, note: note.into() });
        self
    }

    /// Adds a fix that edits the file of the finding.
    pub fn with_fix(mut self, title: impl Into<String>, safety: Safety, splice: Splice) -> Self {
        self.fixes.push(Fix::new(title, safety, &self.location.path, vec![splice]));
        self
    }

    /// Adds a fix that puts `text` in the place of the finding.
    pub fn with_replacement(self, text: &str, safety: Safety) -> Self {
        let splice = Splice::replace(self.location.span.clone(), text);
        self.with_fix(format!("Change to {text}"), safety, splice)
    }
}
