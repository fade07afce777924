//! Decides which files are code.

use itertools::Itertools;

use crate::text::{path::RepoPath, regex};

/// Returns whether the extension shows that a file is binary, so that it need not be read.
pub fn is_binary(path: &RepoPath) -> bool {
    let binary = [
        "png", "jpg", "jpeg", "gif", "webp", "ico", "icns", "pdf", "zip", "gz", "xz", "jar",
        "woff", "woff2", "ttf", "otf", "mp3", "mp4", "wav", "docx", "xlsx", "pptx", "wasm", "so",
        "dll", "dylib", "exe", "bin", "db", "sqlite", "parquet", "pkl", "npy", "o", "a", "obj",
        "lib", "rlib", "rmeta", "pdb", "pyc", "class",
    ];
    binary.contains(&path.extension().as_str())
}

fn is_data(path: &RepoPath) -> bool {
    [
        "json", "jsonl", "yaml", "yml", "toml", "lock", "xml", "svg", "csv", "tsv", "css", "scss",
        "snap",
    ]
    .contains(&path.extension().as_str())
}

/// Returns whether the path is that of a test.
pub fn is_test(path: &RepoPath) -> bool {
    regex!(r"(?i-u)(?:^|[/._-])(?:tests?|specs?|e2e)(?:$|[/._-])|(?-i:Tests?\.)")
        .is_match(path.as_str())
}

/// What a file is for, in the order in which a handoff lists files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FilePurpose {
    Source,
    Tests,
    Data,
    Config,
    Docs,
}

impl FilePurpose {
    /// `path` may be that of a folder, with a trailing slash.
    pub fn of(path: &RepoPath) -> Self {
        let (extension, name) = (path.extension(), path.file_name().to_lowercase());
        let is_in = |folders: &[&str]| path.folder_names().any(|folder| folders.contains(&folder));
        let is_structured = ["json", "yaml", "yml", "xml"].contains(&extension.as_str());
        let is_data =
            ["csv", "tsv", "jsonl", "ndjson", "parquet", "npy", "pkl", "sqlite", "db", "xlsx"]
                .contains(&extension.as_str())
                || (is_structured || extension == "txt")
                    && is_in(&["data", "results", "fixtures", "testdata", "benchmarks", "output"])
                || is_structured && name.contains("result");
        let is_config = is_structured
            || is_lock_file(path)
            || ["toml", "ini", "cfg", "conf", "properties", "gradle", "plist"]
                .contains(&extension.as_str())
            || ["makefile", "dockerfile", "justfile", "gemfile", "go.mod", "cmakelists.txt"]
                .contains(&name.as_str())
            || name.starts_with('.')
            || name.starts_with("requirements")
            || name.contains(".config.");
        if is_data {
            Self::Data
        } else if is_test(path) && !path.is_markdown() {
            Self::Tests
        } else if is_config {
            Self::Config
        } else if is_prose(path, &name, &extension) {
            Self::Docs
        } else {
            Self::Source
        }
    }
}

/// Returns whether a package manager writes the file, to pin the versions of dependencies.
pub fn is_lock_file(path: &RepoPath) -> bool {
    regex!(r"(?i-u)(?:\.lockb?|[-.]lock\.(?:json|ya?ml)|^go\.sum|^package\.resolved)$")
        .is_match(path.file_name())
}

/// Returns whether a file is build output or part of an installed package, even if it is committed.
fn is_generated(path: &RepoPath) -> bool {
    path.components().tuple_windows().any(|pair| {
        matches!(
            pair,
            ("node_modules" | "site-packages" | "__pycache__" | ".next", _)
                | ("target", "debug" | "release" | "doc")
        )
    })
}

/// Decides which files are code. The fields describe *records*, such as handoffs and their state
/// files. A record mentions names without using them, so it must not be searched as code.
pub struct CodeFilter {
    /// The names of folders in which every file is a record (such as a handoff), and not code.
    pub folders: &'static [&'static str],
    /// The file names, in lower case, of records such as handoffs. These files are not code.
    pub file_names: &'static [&'static str],
    /// The names of folders in which every JSON or YAML file is a record, and so is not code.
    pub data_folders: &'static [&'static str],
    /// A JSON or YAML file is not code if its name, in lower case, contains one of these strings.
    pub data_name_parts: &'static [&'static str],
    /// A JSON file is not code if its text contains one of these strings.
    pub json_markers: &'static [&'static str],
}

impl CodeFilter {
    /// Returns whether a file is code, judging by its path.
    pub fn is_code(&self, path: &RepoPath) -> bool {
        let (extension, name) = (path.extension(), path.file_name().to_lowercase());
        let is_in = |folders: &[&str]| path.folder_names().any(|folder| folders.contains(&folder));
        let is_record = is_in(self.folders)
            || self.file_names.contains(&name.as_str())
            || ["json", "yaml", "yml"].contains(&extension.as_str())
                && (is_in(self.data_folders)
                    || self.data_name_parts.iter().any(|part| name.contains(part)));
        !(is_record || is_generated(path) || is_binary(path) || is_prose(path, &name, &extension))
    }

    /// Returns whether a file is code that can define names, as opposed to data or markup.
    pub fn is_program(&self, path: &RepoPath) -> bool {
        self.is_code(path) && !is_data(path)
    }

    /// Returns `None` for a file that is not code. A file with a lower rank is more likely to contain a
    /// name that a handoff mentions, so searching it earlier lets a search end sooner.
    pub fn search_rank(&self, path: &RepoPath) -> Option<u8> {
        let is_for_tests =
            |name| matches!(name, "test" | "tests" | "fixtures" | "testdata" | "test_data");
        let rank = || 2 * u8::from(is_data(path)) + u8::from(path.folder_names().any(is_for_tests));
        self.is_code(path).then(rank)
    }

    /// Returns whether `text` shows that a file is a record (see [`CodeFilter`]), and so not code.
    pub fn has_record_marker(&self, path: &RepoPath, text: &str) -> bool {
        path.as_str().ends_with(".json") && self.json_markers.iter().any(|mark| text.contains(mark))
    }
}

/// Returns whether a file is a document, a log, a backup or a tracker's export. Such files keep
/// mentioning a name after it is removed from the code. `name` is the file name in lower case.
fn is_prose(path: &RepoPath, name: &str, extension: &str) -> bool {
    let documents = [
        "changelog",
        "changes",
        "history",
        "news",
        "readme",
        "license",
        "copying",
        "todo",
        "notes",
        "authors",
    ];
    let is_build_text =
        ["cmakelists", "requirements", "constraints"].iter().any(|start| name.starts_with(start));
    let is_in = |folders: &[&str]| path.folder_names().any(|folder| folders.contains(&folder));
    let is_upper_case =
        path.file_stem().len() > 2 && !path.file_stem().contains(char::is_lowercase);
    path.is_markdown()
        || is_in(&[".beads", ".changeset", "changelog.d"])
        || [
            "rst", "adoc", "asciidoc", "org", "log", "patch", "diff", "orig", "rej", "bak",
            "backup", "old", "map",
        ]
        .contains(&extension)
        || extension == "txt" && !is_build_text
        || extension == "html" && (is_upper_case || is_in(&["doc", "docs"]))
        || name.ends_with('~')
        || extension.starts_with("backup-")
        || extension.starts_with("bak-")
        || documents.contains(&name) && (name != path.file_name() || name == "changelog")
        || name.starts_with("changelog.")
            && ["html", "json", "yml", "yaml", "xml"].contains(&extension)
}
