//! The ways in which an agent's settings can start this program.
//!
//! Those settings are committed and shared, so no launcher names a path on one machine.

use crate::text::regex;

/// The name on npm. `npx handoff` would download an unrelated package.
pub const NPM_PACKAGE: &str = "handoff-lsp";

/// The folder in the user's home that [`Launcher::HomeCopy`] searches after the PATH.
pub const HOME_FOLDER: &str = ".handoff/bin";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Launcher {
    /// `handoff`, from the PATH.
    Path,
    /// The npm package that the project depends on. Nothing is downloaded.
    ProjectPackage,
    /// This version of the npm package, which npx downloads if it has to.
    Npx(String),
    /// A copy in the user's home, for a binary whose own path does not last.
    HomeCopy,
}

impl Launcher {
    /// Returns the start of a shell command, to which the program's arguments are added.
    pub fn shell_command(&self) -> String {
        match self {
            // A hook may run in Git Bash or in PowerShell, and both expand the tilde.
            Self::HomeCopy if cfg!(windows) => format!("~/{HOME_FOLDER}/handoff.exe"),
            Self::HomeCopy => format!("PATH=\"$PATH:$HOME/{HOME_FOLDER}\" handoff"),
            _ => self.words().join(" "),
        }
    }

    /// Returns the program to start without a shell, and the arguments that come before ours.
    pub fn words(&self) -> Vec<String> {
        let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect();
        match self {
            Self::Path => owned(&["handoff"]),
            Self::ProjectPackage => owned(&["npx", "--no-install", NPM_PACKAGE]),
            Self::Npx(version) => owned(&["npx", "--yes", &format!("{NPM_PACKAGE}@{version}")]),
            Self::HomeCopy if cfg!(windows) => {
                let path = format!("%PATH%;%USERPROFILE%\\{}&", HOME_FOLDER.replace('/', "\\"));
                owned(&["cmd", "/c", "path", &path, "handoff"])
            }
            Self::HomeCopy => {
                let script = format!("PATH=\"$PATH:$HOME/{HOME_FOLDER}\"; exec \"$@\"");
                owned(&["sh", "-c", &script, "sh", "handoff"])
            }
        }
    }

    /// Splits a shell command that `init` could have written into its launcher and the rest.
    pub fn split_shell_command(command: &str) -> Option<(Self, &str)> {
        Self::candidates(command).find_map(|launcher| {
            let rest = command.strip_prefix(&launcher.shell_command())?;
            rest.starts_with(' ').then_some((launcher, rest))
        })
    }

    /// Does the same for a program and its arguments.
    pub fn split_words(words: &[String]) -> Option<(Self, &[String])> {
        Self::candidates(&words.join(" ")).find_map(|launcher| {
            words.strip_prefix(&launcher.words()[..]).map(|rest| (launcher, rest))
        })
    }

    fn candidates(command: &str) -> impl Iterator<Item = Self> + use<> {
        let pinned = regex!(r"@(\d\S*)").captures(command).map(|it| Self::Npx(it[1].to_owned()));
        [Self::Path, Self::ProjectPackage, Self::HomeCopy].into_iter().chain(pinned)
    }
}
