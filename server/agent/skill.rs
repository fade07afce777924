//! Holds the skill that `init` installs, and recognises a copy that an earlier release installed.

use crate::git::digest;

pub const TEXT: &str = include_str!("../../plugin/skills/handoff/SKILL.md");

/// The `git::digest` of each released version of SKILL.md. Add one when a release changes the file.
pub const RELEASED_DIGESTS: &[&str] = &["fef13562e5eb"];

/// How a skill file in a project compares with the skill of this release.
#[derive(Debug, PartialEq, Eq)]
pub enum InstalledSkill {
    Current,
    /// An earlier release wrote it and nobody has edited it, so it may be replaced.
    Outdated,
    Edited,
}

impl InstalledSkill {
    pub fn classify(text: &str, released: &[&str]) -> Self {
        if text.lines().eq(TEXT.lines()) {
            Self::Current
        } else if released.contains(&digest(text).as_str()) {
            Self::Outdated
        } else {
            Self::Edited
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_skill_is_outdated_until_someone_edits_it() {
        let released = digest("# Handoffs\n\nRun the check.\n");
        let state = |text: &str| InstalledSkill::classify(text, &[&released]);
        assert_eq!(state("# Handoffs\r\n\r\nRun the check.\r\n"), InstalledSkill::Outdated);
        assert_eq!(state("# Handoffs\n\nRun the check twice.\n"), InstalledSkill::Edited);
        assert_eq!(state(TEXT), InstalledSkill::Current);
    }
}
