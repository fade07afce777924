//! Defines the findings that rules report, and their fixes.

use strum::{Display, EnumString, IntoStaticStr};

use super::Location;
use crate::{
    edit::Splice,
    text::{path::RepoPath, phrase::pluralize},
};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Hint,
    Info,
    Warning,
    Error,
}

impl Level {
    pub const ALL: [Self; 4] = [Self::Error, Self::Warning, Self::Info, Self::Hint];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Formats a number of findings, such as "2 errors" or "2 info".
    pub fn format_count(self, count: usize) -> String {
        if self == Self::Info { format!("{count} info") } else { pluralize(count, self.name()) }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub level: Level,
    pub location: Location,
    /// The name, path or section that the finding is about.
    pub subject: String,
    /// What is wrong, and the evidence for that.
    pub problem: String,
    pub advice: String,
    /// The full id of the commit that caused the problem.
    pub commit: Option<String>,
    pub related: Vec<RelatedInfo>,
    /// Alternative fixes, best first.
    pub fixes: Vec<Fix>,
    /// The action that fixes the problem when a text edit cannot.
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
    /// The edits to each file. A `Safe` fix must edit only one file.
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
    /// The fix is certainly right and loses none of the author's words, so `--fix` applies it.
    Safe,
    /// The fix is only offered in the editor, for the author to accept.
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

    pub fn with_message(self, problem: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { problem: problem.into(), advice: advice.into(), ..self }
    }

    pub fn with_commit(self, id: Option<impl ToString>) -> Self {
        Self { commit: id.map(|id| id.to_string()), ..self }
    }

    pub fn with_action(self, action: &'static str) -> Self {
        Self { action: Some(action), ..self }
    }

    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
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

    /// Adds a fix that replaces the reported text with `text`.
    pub fn with_replacement(self, text: &str, safety: Safety) -> Self {
        let splice = Splice::replace(self.location.span.clone(), text);
        self.with_fix(format!("Change to {text}"), safety, splice)
    }
}
