//! The reasons to keep a changed file out of a commit, and the words for each.

use crate::actions::Question;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExclusionReason {
    Private,
    Scratch,
    BuildOutput,
    PartlyStaged,
    Conflicted,
    Credential,
    TooLarge,
    Unreadable,
    OtherRepository,
    PartialMove,
}

/// The answer that puts the files in the commit.
pub const INCLUDE_ANSWER: &str = "include";

impl ExclusionReason {
    /// Says why the files that follow it were left out.
    pub fn description(self) -> &'static str {
        match self {
            Self::Private => "private files",
            Self::Scratch => "scratch files",
            Self::BuildOutput => "what looks like build output",
            Self::PartlyStaged => "the unstaged changes to partly staged files",
            Self::Conflicted => "files with an unresolved conflict",
            Self::Credential => "changes that add a credential",
            Self::TooLarge => "files too large to search for credentials",
            Self::Unreadable => "what could not be read",
            Self::OtherRepository => "changes inside another repository",
            Self::PartialMove => "the deletion of files whose new paths are left out",
        }
    }

    /// `None` where no answer could put the files in the commit.
    pub fn question(self, files: &str) -> Option<Question> {
        let id = match self {
            Self::Private => "private-files",
            Self::Scratch => "scratch-files",
            Self::BuildOutput => "build-output",
            Self::PartlyStaged => "unstaged-changes",
            Self::Conflicted => "conflicts",
            Self::Credential => "credentials",
            Self::TooLarge => "large-files",
            Self::Unreadable | Self::OtherRepository | Self::PartialMove => return None,
        };
        let leave = match self {
            Self::PartlyStaged => "No, commit only what is staged",
            _ => "No, leave that uncommitted",
        };
        let text = format!("Should the commit include {}: {files}?", self.description());
        Some(
            Question::new(id, text)
                .with_option("leave", leave)
                .with_option(INCLUDE_ANSWER, "Yes, commit that too"),
        )
    }
}
