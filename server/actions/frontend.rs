//! Describes the program through which the user runs an action.

use crate::text::path::RepoPath;

/// The default is a script or an agent, which is asked only what an action cannot do without.
#[derive(Clone, Copy, Default)]
pub struct Frontend<'a> {
    /// The files whose buffers in an editor differ from the disk.
    pub unsaved: &'a [RepoPath],
    /// Whether a person is there, at a terminal or in an editor, to confirm a doubtful action.
    pub is_interactive: bool,
    /// Whether the person wants help with a new handoff: a question for its title, and a tier.
    pub is_guided: bool,
}
