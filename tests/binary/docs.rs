//! Runs the commands that the manual shows, and compares their output with the page.
//!
//! `UPDATE_DOCS=1 cargo test docs::` writes the real output into the pages.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use regex::{Captures, Regex};

use crate::{
    run::{BINARY, isolated},
    sandbox::Sandbox,
};

/// A reader's shell, which starts in the demo's repository.
struct Shell {
    scratch: Sandbox,
    folder: PathBuf,
}

impl Shell {
    fn in_demo() -> Self {
        let scratch = Sandbox::without_git();
        assert_eq!(scratch.run(&["demo", "shop"]).code, 0);
        Self { folder: scratch.root.join("shop"), scratch }
    }

    fn in_empty_folder() -> Self {
        let scratch = Sandbox::without_git();
        Self { folder: scratch.root.clone(), scratch }
    }

    /// Returns the output of a command, and stays in the folder that it changes to.
    fn run(&mut self, command: &str) -> String {
        let programs = Path::new(BINARY).parent().unwrap().display();
        let script = format!("exec 2>&1\n{command}\nstatus=$?; pwd -P; exit $status");
        let mut shell = isolated("sh", &self.scratch.root);
        shell.current_dir(&self.folder).args(["-c", &script]).env("NO_COLOR", "1");
        shell.env("PATH", format!("{programs}:{}", env::var("PATH").unwrap()));
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "test");
            shell.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        let output = shell.output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.code().unwrap() < 2, "{command}\n{text}");
        let (printed, folder) = text.split_at(text.trim_end().rfind('\n').map_or(0, |at| at + 1));
        self.folder = folder.trim_end().into();
        printed.replace(&self.scratch.root.display().to_string(), "~")
    }

    /// Runs the commands of a `console` block, and returns the block with their real output.
    fn replay(&mut self, block: &str) -> String {
        let command = Regex::new(r"(?m)^\$ (.*<<'JSON'\n(?s:.*?)\nJSON|.*)$").unwrap();
        let commands = command.captures_iter(block);
        commands.map(|it| format!("{}\n{}", &it[0], self.run(&it[1]))).collect()
    }

    /// Saves `text` as the end of a file, from the line that it starts with, or else as the whole file.
    fn edit(&self, path: &str, text: &str) {
        let old = fs::read_to_string(self.folder.join(path)).unwrap_or_default();
        let start = old.find(text.lines().next().unwrap()).unwrap_or(0);
        fs::write(self.folder.join(path), old[..start].to_owned() + text).unwrap();
    }
}

/// Hides what differs from run to run: dates, times, commits and generated ids.
fn normalize(text: &str) -> String {
    let varying = r"\d{4}-?\d\d-?\d\d(?:[T -]\d\d[:-]?\d\d[\d:Z+]*)?|\b[0-9a-f]{7,40}\b|\d+ (?:day|week|month|year)s?";
    Regex::new(varying).unwrap().replace_all(text, "*").into_owned()
}

/// Returns whether `shown` is `real`. A line with only `…` stands for any lines.
fn matches(shown: &str, real: &str) -> bool {
    let pattern = regex::escape(&normalize(shown)).replace("…\n", "(?:.*\n)*");
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&normalize(real))
}

/// Follows the first `limit` examples of a page, or all of them if it is 0. A code block whose
/// language is followed by a path is an edit that the reader makes to that file.
fn follow(page: &str, mut shell: Shell, limit: usize) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let text = fs::read_to_string(&path).unwrap();
    let block = Regex::new(r"(?ms)^```(console|\w+ (\S+))\n(.*?)^```$").unwrap();
    assert!(block.is_match(&text), "{page} has no example");
    let real = block.replacen(&text, limit, |it: &Captures| {
        let Some(file) = it.get(2) else {
            let real = shell.replay(&it[3]);
            let is_same = matches(&it[3], &real);
            return format!("```console\n{}```", if is_same { &it[3] } else { &real });
        };
        shell.edit(file.as_str(), &it[3]);
        it[0].to_owned()
    });
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &*real).unwrap();
    } else {
        assert!(real == text, "{page} is out of date. With the real output, it reads:\n{real}");
    }
}

#[test]
fn the_guide_shows_the_real_output() {
    follow("docs/guide.md", Shell::in_empty_folder(), 0);
}

#[test]
fn the_readme_shows_the_real_output() {
    let mut shell = Shell::in_empty_folder();
    shell.run("git init -q -b main && echo 'def load_tokens(): ...' > tokens.py");
    shell.run("git add . && git commit -qm Start");
    follow("README.md", shell, 0);
}

#[test]
fn the_opening_examples_show_the_real_output() {
    let pages = "actions chain check ci execution formats phase staleness stream trackers";
    for page in pages.split(' ') {
        follow(&format!("docs/{page}.md"), Shell::in_demo(), 1);
    }
}
