//! Finds out how this program was installed, and so which launcher can start it later.

use std::{
    env::{self, consts::EXE_SUFFIX},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;

use super::launcher::{HOME_FOLDER, Launcher, NPM_PACKAGE};
use crate::edit::install_program;

#[derive(Default)]
pub struct Installation {
    /// The launcher for new settings, or `None` if no launcher finds this program.
    pub launcher: Option<Launcher>,
    is_on_path: bool,
    has_npx: bool,
    has_home_copy: bool,
}

impl Installation {
    pub fn detect(root: &Path) -> Self {
        let program = env::current_exe().unwrap_or_default();
        let copy = home_copy();
        let (is_on_path, has_npx) = (is_on_path("handoff"), is_on_path("npx"));
        let launcher = if has_npx && root.join("node_modules/.bin").join(NPM_PACKAGE).exists() {
            Some(Launcher::ProjectPackage)
        } else if is_on_path {
            Some(Launcher::Path)
        } else if has_npx && is_from_registry(&program) {
            Some(Launcher::Npx(env!("CARGO_PKG_VERSION").to_owned()))
        } else {
            let is_packaged = is_from_extension(&program)
                || is_from_npm(&program)
                || copy.as_ref() == Some(&program);
            is_packaged.then_some(Launcher::HomeCopy)
        };
        let has_home_copy = copy.is_some_and(|copy| copy.is_file());
        Self { launcher, is_on_path, has_npx, has_home_copy }
    }

    pub fn launcher_or_default(&self) -> &Launcher {
        self.launcher.as_ref().unwrap_or(&Launcher::Path)
    }

    /// Returns the launcher that should replace one in existing settings. One that works here is
    /// kept, because a teammate may depend on it, unless it is an npm package of an earlier version.
    pub fn replacement_for(&self, old: &Launcher) -> Option<&Launcher> {
        let new = self.launcher.as_ref().filter(|new| *new != old)?;
        let is_kept = match (old, new) {
            (Launcher::Npx(old), Launcher::Npx(new)) => version_numbers(old) > version_numbers(new),
            (Launcher::Npx(_), Launcher::ProjectPackage) => false,
            (Launcher::Npx(_) | Launcher::ProjectPackage, _) => self.has_npx,
            (Launcher::Path, _) => self.is_on_path,
            (Launcher::HomeCopy, _) => self.has_home_copy || (self.is_on_path && !cfg!(windows)),
        };
        (!is_kept).then_some(new)
    }
}

/// Copies this program to the user's home. Returns the copy's path, or `None` if it was up to date.
pub fn copy_to_home(is_dry_run: bool) -> Result<Option<PathBuf>> {
    let copy = home_copy().context("cannot determine the home folder")?;
    let program = fs::read(env::current_exe()?).context("cannot read the program's own file")?;
    if fs::read(&copy).is_ok_and(|old| old == program) {
        return Ok(None);
    }
    if !is_dry_run {
        install_program(&copy, &program)
            .with_context(|| format!("cannot copy the program to {}", copy.display()))?;
    }
    Ok(Some(copy))
}

/// Updates the copy in the user's home, if there is one and this is a later VS Code extension.
pub fn refresh_home_copy() -> Result<()> {
    let program = env::current_exe()?;
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let copied = home_copy().and_then(|copy| modified(&copy));
    if is_from_extension(&program) && copied.is_some_and(|copied| Some(copied) < modified(&program))
    {
        copy_to_home(false)?;
    }
    Ok(())
}

fn version_numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|number| number.parse().ok()).collect()
}

fn home_copy() -> Option<PathBuf> {
    Some(env::home_dir()?.join(HOME_FOLDER).join(format!("handoff{EXE_SUFFIX}")))
}

/// Returns whether an agent will find `name` on its PATH. That PATH lacks the folders which npx, the
/// VS Code extension and the Claude Code plugin add for their own child processes.
fn is_on_path(name: &str) -> bool {
    let is_lasting = |folder: &PathBuf| {
        folder.is_absolute()
            && !folder.ends_with("node_modules/.bin")
            && !is_extension_folder(folder)
            && !folder.with_file_name(".claude-plugin").exists()
    };
    let suffixes: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(is_lasting)
        .any(|folder| suffixes.iter().any(|it| folder.join(format!("{name}{it}")).is_file()))
}

fn is_extension_folder(folder: &Path) -> bool {
    folder.join("extension.js").is_file()
}

fn is_from_extension(program: &Path) -> bool {
    program.parent().is_some_and(is_extension_folder)
}

pub fn is_from_npm(program: &Path) -> bool {
    program.iter().any(|name| name == "node_modules")
}

/// Returns whether npx took `program` from a registry. If it took it from a file, the registry may
/// have no package of that name, or somebody else's.
fn is_from_registry(program: &Path) -> bool {
    let cache = program.ancestors().find(|it| it.parent().is_some_and(|it| it.ends_with("_npx")));
    let manifest = cache.and_then(|cache| fs::read(cache.join("package.json")).ok());
    let manifest: Value = serde_json::from_slice(&manifest.unwrap_or_default()).unwrap_or_default();
    let requested = manifest["dependencies"][NPM_PACKAGE].as_str().unwrap_or_default();
    requested.trim_start_matches(['^', '~']).starts_with(|c: char| c.is_ascii_digit())
}
