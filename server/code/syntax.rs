//! Describes how each language writes comments and strings.

use std::{iter::repeat, sync::LazyLock};

use rustc_hash::FxHashMap;

use crate::text::path::RepoPath;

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
    BY_EXTENSION.get(path.extension().as_str()).copied().unwrap_or(&FALLBACK)
}
