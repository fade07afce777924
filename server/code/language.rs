//! Which files are code, and how each kind writes comments and strings.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::text::path::RepoPath;

fn is_one_of(word: &str, list: &str) -> bool {
    !word.is_empty() && list.contains(word) && list.split(' ').any(|known| known == word)
}

/// Files that are never text, so that they need not be read to find that out.
pub fn is_binary(path: &RepoPath) -> bool {
    let binary = "png jpg jpeg gif webp ico icns pdf zip gz xz jar woff woff2 ttf otf mp3 mp4 wav \
        docx xlsx pptx wasm so dll dylib exe bin db sqlite parquet pkl npy \
        o a obj lib rlib rmeta pdb pyc class";
    is_one_of(&path.extension(), binary)
}

/// Build output and installed packages, which get committed by accident and then removed.
fn is_generated(path: &RepoPath) -> bool {
    let is_installed =
        |name| matches!(name, "node_modules" | "site-packages" | "__pycache__" | ".next");
    path.folder_names().any(is_installed)
        || ["target/debug", "target/release", "target/doc"]
            .iter()
            .any(|folder| path.as_str().contains(folder) && path.match_end(folder).is_some())
}

/// Prose, logs, backups and tracker exports talk about code, and keep a dead name alive.
pub fn is_code(path: &RepoPath) -> bool {
    if is_generated(path) {
        return false;
    }
    let (extension, name) = (path.extension(), path.file_name().to_lowercase());
    let prose = "rst adoc asciidoc org log patch diff orig rej bak backup old map";
    let about_code = "changelog changes history news readme license copying todo notes authors";
    let is_build_text =
        ["cmakelists", "requirements", "constraints"].iter().any(|start| name.starts_with(start));
    let is_handoff = ["handoff", "handover"].iter().any(|word| name.contains(word));
    let is_capitalised =
        path.file_stem().len() > 2 && !path.file_stem().contains(char::is_lowercase);
    let is_manual = extension == "html"
        && (is_capitalised || path.folder_names().any(|name| is_one_of(name, "doc docs")));
    let is_record = path
        .folder_names()
        .any(|name| is_one_of(name, ".beads .wai .planning .changeset changelog.d"));
    !(path.is_markdown()
        || is_binary(path)
        || is_record
        || is_one_of(&extension, prose)
        || extension == "txt" && !is_build_text
        || extension == "json" && (is_handoff || path.folder_names().any(|n| n == "project_notes"))
        || name == "handoff.toml"
        || name == "current"
        || name.ends_with('~')
        || is_one_of(&name, about_code) && (name != path.file_name() || name == "changelog")
        || is_manual
        || name.starts_with("changelog.") && is_one_of(&extension, "html json yml yaml xml"))
}

pub struct Syntax {
    pub line_comments: &'static [&'static str],
    pub block_comments: &'static [(&'static str, &'static str)],
    /// Quotes whose strings end with their line.
    pub quotes: &'static [u8],
    /// Opening and closing marks of strings that may span lines.
    pub long_strings: &'static [(&'static str, &'static str)],
    /// Whether a long string that is a statement of its own is documentation.
    pub docstrings: bool,
    /// Whether a comment is trusted only at the start of a line, as the language is a guess.
    pub is_guessed: bool,
}

const SLASH_STAR: (&str, &str) = ("/*", "*/");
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
const HASH: Syntax = Syntax { line_comments: &["#"], ..BASE };

const SYNTAXES: &[(&str, Syntax)] = &[
    (
        "c h cc cpp cxx hpp hh cu mm cs java kt kts scala groovy gradle swift dart zig sol proto \
      wgsl glsl hlsl frag vert metal scss less jsonc json5 prisma sv d",
        C,
    ),
    ("js jsx mjs cjs ts tsx mts cts go", Syntax { long_strings: &[("`", "`")], ..C }),
    (
        "rs",
        Syntax {
            quotes: b"",
            long_strings: &[("r##\"", "\"##"), ("r#\"", "\"#"), ("\"", "\"")],
            ..C
        },
    ),
    ("php tf hcl nix", Syntax { line_comments: &["//", "#"], ..C }),
    ("css", Syntax { block_comments: &[SLASH_STAR], ..BASE }),
    (
        "py pyi pyx bzl ex exs",
        Syntax { long_strings: &[TRIPLE_QUOTES, ("'''", "'''")], docstrings: true, ..HASH },
    ),
    (
        "jl",
        Syntax {
            block_comments: &[("#=", "=#")],
            long_strings: &[TRIPLE_QUOTES],
            docstrings: true,
            ..HASH
        },
    ),
    ("rb rake", Syntax { block_comments: &[("=begin", "\n=end")], ..HASH }),
    ("ps1 psm1", Syntax { block_comments: &[("<#", "#>")], ..HASH }),
    (
        "sh bash zsh fish r yml yaml toml cmake mk nim cr gd tcl graphql conf env properties txt",
        HASH,
    ),
    ("ini cfg", Syntax { line_comments: &["#", ";"], ..BASE }),
    ("sql", Syntax { line_comments: &["--"], block_comments: &[SLASH_STAR], ..BASE }),
    ("lua", Syntax { line_comments: &["--"], block_comments: &[("--[[", "]]")], ..BASE }),
    (
        "hs elm purs adb ads vhd",
        Syntax { line_comments: &["--"], block_comments: &[("{-", "-}")], quotes: b"\"", ..BASE },
    ),
    (
        "ml mli fs fsx pas",
        Syntax {
            line_comments: &["//"],
            block_comments: &[("(* ", "*)"), ("(** ", "*)")],
            quotes: b"\"",
            ..BASE
        },
    ),
    (
        "clj cljs cljc edn el lisp scm rkt asm s",
        Syntax { line_comments: &[";"], quotes: b"\"", ..BASE },
    ),
    ("tex sty cls erl hrl", Syntax { line_comments: &["%"], quotes: b"", ..BASE }),
    ("f90 f95 f03", Syntax { line_comments: &["!"], ..BASE }),
    ("vb vbs bas", Syntax { line_comments: &["'"], quotes: b"\"", ..BASE }),
    (
        "html htm vue svelte astro erb j2 jinja twig cshtml",
        Syntax {
            // What a page shows as code is not run.
            block_comments: &[
                ("<!--", "-->"),
                ("<%#", "%>"),
                ("<code", "</code>"),
                ("{# ", "#}"),
                SLASH_STAR,
            ],
            long_strings: &[],
            ..C
        },
    ),
    (
        "xml svg xaml csproj props plist",
        Syntax { block_comments: &[("<!--", "-->")], quotes: b"\"", ..BASE },
    ),
    ("json", Syntax { quotes: b"\"", ..C }),
    ("jsonl ipynb csv tsv", Syntax { quotes: b"\"", ..BASE }),
    ("m", Syntax { line_comments: &["//", "% ", "%% "], ..C }),
    ("pl pm", Syntax { block_comments: &[("=pod", "\n=cut"), ("=head", "\n=cut")], ..HASH }),
];

const FALLBACK: Syntax = Syntax {
    line_comments: &["//", "# ", "## ", "-- ", "; ", ";;", "% ", "REM ", "\" "],
    block_comments: &[SLASH_STAR, ("<!--", "-->")],
    is_guessed: true,
    ..BASE
};

pub fn syntax_for(path: &RepoPath) -> &'static Syntax {
    static BY_EXTENSION: LazyLock<FxHashMap<&str, &Syntax>> = LazyLock::new(|| {
        SYNTAXES
            .iter()
            .flat_map(|(all, syntax)| all.split(' ').map(move |it| (it, syntax)))
            .collect()
    });
    BY_EXTENSION.get(path.extension().as_str()).unwrap_or(&&FALLBACK)
}
