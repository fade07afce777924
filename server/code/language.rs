//! Decides which files are code, and describes how each language writes comments and strings.

use std::{iter::repeat, sync::LazyLock};

use rustc_hash::FxHashMap;

use crate::text::path::RepoPath;

/// Returns whether `word` is in a list of words that are separated by spaces.
fn is_one_of(word: &str, list: &str) -> bool {
    !word.is_empty() && list.contains(word) && list.split(' ').any(|known| known == word)
}

/// Returns whether the extension shows that a file is binary, so that it need not be read.
pub fn is_binary(path: &RepoPath) -> bool {
    let binary = "png jpg jpeg gif webp ico icns pdf zip gz xz jar woff woff2 ttf otf mp3 mp4 wav \
        docx xlsx pptx wasm so dll dylib exe bin db sqlite parquet pkl npy \
        o a obj lib rlib rmeta pdb pyc class";
    is_one_of(&path.extension(), binary)
}

/// Returns whether a file is build output or an installed package, which get committed by accident.
fn is_generated(path: &RepoPath) -> bool {
    let is_installed =
        |name| matches!(name, "node_modules" | "site-packages" | "__pycache__" | ".next");
    path.folder_names().any(is_installed)
        || ["target/debug", "target/release", "target/doc"]
            .iter()
            .any(|folder| path.as_str().contains(folder) && path.match_end(folder).is_some())
}

/// Decides which files are code. The fields describe the records of the program that opens the
/// repository. A record mentions names without using them, so it must not be searched as code.
pub struct CodeFilter {
    /// The names of folders in which every file is a record.
    pub folders: &'static [&'static str],
    /// The names of records, in lower case.
    pub file_names: &'static [&'static str],
    /// The names of folders in which every JSON file is a record.
    pub json_folders: &'static [&'static str],
    /// A JSON file is a record if its name, in lower case, contains one of these.
    pub json_name_parts: &'static [&'static str],
    /// A JSON file is a record if its text contains one of these.
    pub json_markers: &'static [&'static str],
}

impl CodeFilter {
    /// Returns whether a file is code, judging by its path.
    pub fn is_code(&self, path: &RepoPath) -> bool {
        let (extension, name) = (path.extension(), path.file_name().to_lowercase());
        let is_in = |folders: &[&str]| path.folder_names().any(|folder| folders.contains(&folder));
        let is_record = is_in(self.folders)
            || self.file_names.contains(&name.as_str())
            || extension == "json"
                && (is_in(self.json_folders)
                    || self.json_name_parts.iter().any(|part| name.contains(part)));
        !(is_record || is_generated(path) || is_binary(path) || is_prose(path, &name, &extension))
    }

    /// Returns whether the text of a file shows that it is a record, whatever its name is.
    pub fn has_record_marker(&self, path: &RepoPath, text: &str) -> bool {
        path.as_str().ends_with(".json") && self.json_markers.iter().any(|mark| text.contains(mark))
    }
}

/// Returns whether a file is a document, a log, a backup or a tracker's export. Such files keep
/// mentioning a name after it is removed from the code. `name` is the file name in lower case.
fn is_prose(path: &RepoPath, name: &str, extension: &str) -> bool {
    let documents = "changelog changes history news readme license copying todo notes authors";
    let is_build_text =
        ["cmakelists", "requirements", "constraints"].iter().any(|start| name.starts_with(start));
    let is_in = |folders| path.folder_names().any(|folder| is_one_of(folder, folders));
    let is_upper_case =
        path.file_stem().len() > 2 && !path.file_stem().contains(char::is_lowercase);
    path.is_markdown()
        || is_in(".beads .changeset changelog.d")
        || is_one_of(extension, "rst adoc asciidoc org log patch diff orig rej bak backup old map")
        || extension == "txt" && !is_build_text
        || extension == "html" && (is_upper_case || is_in("doc docs"))
        || name.ends_with('~')
        || is_one_of(name, documents) && (name != path.file_name() || name == "changelog")
        || name.starts_with("changelog.") && is_one_of(extension, "html json yml yaml xml")
}

/// Pairs of an opening and a closing mark.
type Delimiters = &'static [(&'static str, &'static str)];

/// How a language writes comments and strings.
pub struct Syntax {
    pub line_comments: &'static [&'static str],
    pub block_comments: Delimiters,
    /// The quotes of strings that cannot span lines.
    pub quotes: &'static [u8],
    /// The marks of strings that may span lines.
    pub long_strings: Delimiters,
    /// Whether a long string that is a whole statement counts as a comment.
    pub docstrings: bool,
    /// Whether the language is unknown. A comment is then recognised only at the start of a line.
    pub is_guessed: bool,
}

const SLASH_STAR: (&str, &str) = ("/*", "*/");
const XML_COMMENT: (&str, &str) = ("<!--", "-->");
const TRIPLE_QUOTES: (&str, &str) = ("\"\"\"", "\"\"\"");
const BASE: Syntax = Syntax {
    line_comments: &[],
    block_comments: &[],
    quotes: b"\"'",
    long_strings: &[],
    docstrings: false,
    is_guessed: false,
};
const C: Syntax = Syntax {
    line_comments: &["//"],
    block_comments: &[SLASH_STAR],
    long_strings: &[TRIPLE_QUOTES],
    ..BASE
};
const C_LANGUAGES: &str = "c h cc cpp cxx hpp hh cu mm cs java kt kts scala groovy gradle swift \
    dart zig sol proto wgsl glsl hlsl frag vert metal scss less jsonc json5 prisma sv d";
const HASH: Syntax = Syntax { line_comments: &["#"], ..BASE };
const PYTHON: Syntax =
    Syntax { long_strings: &[TRIPLE_QUOTES, ("'''", "'''")], docstrings: true, ..HASH };
/// An apostrophe does not start a string in these languages.
const NO_APOSTROPHE: Syntax = Syntax { quotes: b"\"", ..BASE };
const HASKELL: Syntax =
    Syntax { line_comments: &["--"], block_comments: &[("{-", "-}")], ..NO_APOSTROPHE };
const ML: Syntax = Syntax {
    line_comments: &["//"],
    block_comments: &[("(* ", "*)"), ("(** ", "*)")],
    ..NO_APOSTROPHE
};
const RUST_STRINGS: Delimiters = &[("r##\"", "\"##"), ("r#\"", "\"#"), ("\"", "\"")];
/// Code that a page only displays is never run, so `<code>` counts as a comment.
const HTML_COMMENTS: Delimiters =
    &[XML_COMMENT, ("<%#", "%>"), ("<code", "</code>"), ("{# ", "#}"), SLASH_STAR];
const HTML: Syntax = Syntax { block_comments: HTML_COMMENTS, long_strings: &[], ..C };

/// Each syntax, with the file extensions that use it.
const SYNTAXES: &[(&str, Syntax)] = &[
    (C_LANGUAGES, C),
    ("js jsx mjs cjs ts tsx mts cts go", Syntax { long_strings: &[("`", "`")], ..C }),
    ("rs", Syntax { quotes: b"", long_strings: RUST_STRINGS, ..C }),
    ("php tf hcl nix", Syntax { line_comments: &["//", "#"], ..C }),
    ("css", Syntax { block_comments: &[SLASH_STAR], ..BASE }),
    ("py pyi pyx bzl ex exs", PYTHON),
    ("jl", Syntax { block_comments: &[("#=", "=#")], long_strings: &[TRIPLE_QUOTES], ..PYTHON }),
    ("rb rake", Syntax { block_comments: &[("=begin", "\n=end")], ..HASH }),
    ("ps1 psm1", Syntax { block_comments: &[("<#", "#>")], ..HASH }),
    ("sh bash zsh fish r nim cr gd tcl", HASH),
    ("yml yaml toml cmake mk graphql conf env properties txt", HASH),
    ("ini cfg", Syntax { line_comments: &["#", ";"], ..BASE }),
    ("sql", Syntax { line_comments: &["--"], block_comments: &[SLASH_STAR], ..BASE }),
    ("lua", Syntax { line_comments: &["--"], block_comments: &[("--[[", "]]")], ..BASE }),
    ("hs elm purs adb ads vhd", HASKELL),
    ("ml mli fs fsx pas", ML),
    ("clj cljs cljc edn el lisp scm rkt asm s", Syntax { line_comments: &[";"], ..NO_APOSTROPHE }),
    ("tex sty cls erl hrl", Syntax { line_comments: &["%"], quotes: b"", ..BASE }),
    ("f90 f95 f03", Syntax { line_comments: &["!"], ..BASE }),
    ("vb vbs bas", Syntax { line_comments: &["'"], ..NO_APOSTROPHE }),
    ("html htm vue svelte astro erb j2 jinja twig cshtml", HTML),
    ("xml svg xaml csproj props plist", Syntax { block_comments: &[XML_COMMENT], ..NO_APOSTROPHE }),
    ("json", Syntax { quotes: b"\"", ..C }),
    ("jsonl ipynb csv tsv", NO_APOSTROPHE),
    ("m", Syntax { line_comments: &["//", "% ", "%% "], ..C }),
    ("pl pm", Syntax { block_comments: &[("=pod", "\n=cut"), ("=head", "\n=cut")], ..HASH }),
];

const FALLBACK: Syntax = Syntax {
    line_comments: &["//", "# ", "## ", "-- ", "; ", ";;", "% ", "REM ", "\" "],
    block_comments: &[SLASH_STAR, XML_COMMENT],
    is_guessed: true,
    ..BASE
};

pub fn syntax_for(path: &RepoPath) -> &'static Syntax {
    static BY_EXTENSION: LazyLock<FxHashMap<&str, &Syntax>> = LazyLock::new(|| {
        SYNTAXES.iter().flat_map(|(list, syntax)| list.split(' ').zip(repeat(syntax))).collect()
    });
    BY_EXTENSION.get(path.extension().as_str()).unwrap_or(&&FALLBACK)
}
