//! Lists the reasons to leave a changed file out of a commit.

use strum::{Display, EnumProperty};

use crate::actions::Question;

/// `to_string` describes the files to the user. `question` is the id of the question that lets the
/// user commit them anyway, if that is allowed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumProperty)]
pub enum ExclusionReason {
    #[strum(to_string = "private files", props(question = "private-files"))]
    Private,
    #[strum(to_string = "scratch files", props(question = "scratch-files"))]
    Scratch,
    #[strum(to_string = "likely build output", props(question = "build-output"))]
    BuildOutput,
    #[strum(to_string = "the unstaged changes to partly staged files")]
    #[strum(props(question = "unstaged-changes"))]
    PartlyStaged,
    #[strum(to_string = "files with an unresolved conflict", props(question = "conflicts"))]
    Conflicted,
    #[strum(to_string = "changes that add a credential", props(question = "credentials"))]
    Credential,
    #[strum(to_string = "files too large to search for credentials")]
    #[strum(props(question = "large-files"))]
    TooLarge,
    #[strum(to_string = "unreadable files")]
    Unreadable,
    #[strum(to_string = "changes inside another repository")]
    OtherRepository,
    #[strum(to_string = "the deletion of moved files whose new copies are not being committed")]
    PartialMove,
}

/// The answer that includes the files in the commit.
pub const INCLUDE_ANSWER: &str = "include";

impl ExclusionReason {
    pub fn question(self, files: &str) -> Option<Question> {
        let leave = match self {
            Self::PartlyStaged => "No, commit only what is staged",
            _ => "No, leave them uncommitted",
        };
        let text = format!("Should the commit include {self}: {files}?");
        let question = Question::new(self.get_str("question")?, text).with_option("leave", leave);
        Some(question.with_option(INCLUDE_ANSWER, "Yes, commit them too"))
    }
}
