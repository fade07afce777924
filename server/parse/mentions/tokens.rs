//! Finds the names and paths in a piece of text.

use crate::{
    code::SymbolRef,
    model::Certainty,
    parse::links,
    text::{
        Span, regex, shift_span,
        word::{is_identifier_like, is_word_char, words},
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    CodeSpan,
    Fence,
    /// The destination of a link.
    Link,
    /// Prose in which code is not marked with backticks, such as a JSON string.
    Unmarked,
    Prose {
        in_list: bool,
    },
}

pub struct Token {
    pub target: SymbolRef,
    pub span: Span,
    pub certainty: Certainty,
    /// The number in `path:line`, and its span.
    pub line: Option<(usize, Span)>,
    /// The file in `file::name`.
    pub file: Option<String>,
}

impl Token {
    fn new(target: SymbolRef, span: Span, is_explicit: bool) -> Self {
        let certainty = if is_explicit { Certainty::Explicit } else { Certainty::Incidental };
        Self { target, span, certainty, line: None, file: None }
    }
}

const EXTENSIONS: &str = "astro bash bat cc cfg cjs clj cljs cmake conf cpp cs csproj css csv cxx \
    dart docx el elm erl ex exs fs gd gif glsl gradle graphql groovy hcl hpp hs htm html ini ipynb \
    java jl jpeg jpg js json jsonc jsonl jsx kt kts less lua md mdx mjs ml mli mm mts nim nix pdf \
    php pl plist pm png prisma proto ps1 py pyi pyx qmd rb rmd rs rst sass scala scss sh sln sol sql \
    svelte svg swift tex tf toml ts tsv tsx txt typ vim vue wgsl xaml xlsx xml yaml yml zig zsh";

/// Extensions that are also common field names, as in `point.c` and `state.lock`.
const AMBIGUOUS_EXTENSIONS: &str = "c env go h lock log m mod properties r v";

/// Longer tokens are dropped: they are not real names or paths, and searching for them is slow.
const MAX_LENGTH: usize = 250;

pub fn find(text: &str, kind: TextKind) -> Vec<Token> {
    let mut tokens = match kind {
        TextKind::Link => parse_link(text).into_iter().collect(),
        TextKind::Prose { .. } if !may_be_in_prose(text) => Vec::new(),
        _ => scan_text(text, kind),
    };
    // `docs/user guide.md` is one path, but `bin/lint main.py` is a command and a file.
    if kind == TextKind::CodeSpan && may_be_one_path(text) && text.contains(' ') {
        tokens.iter_mut().for_each(|token| token.certainty = Certainty::Incidental);
    }
    tokens.retain(|token| token.span.len() <= MAX_LENGTH);
    tokens
}

/// Returns whether `text` starts with a folder, and only its last word has a file's extension.
fn may_be_one_path(text: &str) -> bool {
    let mut words = text.split(' ');
    text.split(' ').next().is_some_and(|first| first.contains('/'))
        && words.next_back().and_then(classify_extension).is_some()
        && words.all(|word| classify_extension(word).is_none() && !word.starts_with('-'))
}

/// Reads a JSON string under a key such as `files`, if `find` would cut it at a space, a `#` or an
/// escaped character.
pub fn parse_json_path(text: &str) -> Option<Token> {
    let path: String = serde_json::from_str(&format!("\"{text}\"")).ok()?;
    let is_unusual = path.contains([' ', '#']) || !path.is_ascii();
    let is_whole =
        may_be_one_path(&path) || !path.contains(' ') && classify_extension(&path).is_some();
    let target = SymbolRef::Path(path.trim_start_matches("./").replace('\\', "/"));
    (is_unusual && is_whole && !is_unresolvable(&path) && text.len() <= MAX_LENGTH)
        .then(|| Token::new(target, 0..text.len(), true))
}

/// Returns whether prose has a call or a file's extension, without which it has no token.
pub fn may_be_in_prose(text: &str) -> bool {
    let mut pairs = text.as_bytes().windows(2);
    pairs.any(|pair| pair == b"()" || pair[0] == b'.' && pair[1].is_ascii_alphabetic())
}

fn parse_link(text: &str) -> Option<Token> {
    let found = regex!(r"^([^#?:/~$][^#?:]*)(?:(?::|#L)([0-9]+)|[#?]|$)").captures(text)?;
    let (written, decoded) = (found.get(1)?, links::decode_path(&found[1]));
    let path = decoded.trim_start_matches("./").trim_end_matches('/');
    let is_file = classify_extension(path) == Some(Extension::Certain);
    let mut token = Token::new(SymbolRef::Path(path.to_owned()), written.range(), is_file);
    token.line = found.get(2).and_then(parse_line_number);
    (path.contains(char::is_alphabetic) && !is_unresolvable(path)).then_some(token)
}

fn parse_line_number(number: regex::Match) -> Option<(usize, Span)> {
    Some((number.as_str().parse().ok()?, number.range()))
}

/// Returns the last two components of an absolute path in a home or workspace folder, because they
/// may match a file in this repository.
fn parse_absolute_suffix(text: &str, run: Span) -> Option<Token> {
    let pattern =
        regex!(r"^(?:/(?:Users|home|workspaces?)/[^/]+|~)(?:/[^./][^/]*)+/([^./][^/*{]*/[^/*{]+)$");
    let suffix = pattern.captures(text[run.clone()].trim_end_matches('.'))?.get(1)?;
    let (path, span) = (suffix.as_str(), shift_span(suffix.range(), run.start));
    let is_file = classify_extension(path) == Some(Extension::Certain);
    is_file.then(|| Token::new(SymbolRef::Path(path.to_owned()), span, false))
}

/// Finds the paths in `text`, and the names that are not part of a file path or a web address.
fn scan_text(text: &str, kind: TextKind) -> Vec<Token> {
    let runs = || {
        regex!(
            r#"(?x)(?<web>[a-z][a-z0-9+]*://\S*|[A-Za-z0-9._-]+@[A-Za-z0-9-]+\.\S+)
          | (?<run>(?:[A-Za-z]:\\)?(?:[A-Za-z0-9_.~@$%+/\\*{}<>…\u{c0}-\u{52f}-]|\[\.*[a-zA-Z]+\][/.]|\([a-z-]+\)/)+)
            (?:(?::|\#L)(?<line>[0-9]+))?"#
        )
    };
    let mut tokens = Vec::new();
    let mut names_from = 0;
    // Capturing groups is slow, so it is done only where there may be a path or an address.
    let may_be_path = |text: &str| {
        text.contains(['.', '/', '\\']) || kind == TextKind::CodeSpan && text.contains("file")
    };
    let matches = may_be_path(text).then(|| runs().find_iter(text)).into_iter().flatten();
    let matches = matches.filter(|found| may_be_path(found.as_str()));
    for found in matches.filter_map(|found| runs().captures_at(text, found.start())) {
        let path = found.name("run").and_then(|run| {
            parse_path(text, run.range(), kind).or_else(|| parse_absolute_suffix(text, run.range()))
        });
        let is_file = path.iter().any(|path| classify_extension(path.target.text()).is_some());
        let is_external = found.name("run").is_none_or(|run| is_unresolvable(run.as_str()));
        if is_file || is_external {
            let whole = found.get_match();
            tokens.extend(find_names(text, names_from..whole.start(), kind));
            names_from = whole.end();
        }
        if let Some(path) = path {
            tokens.push(Token { line: found.name("line").and_then(parse_line_number), ..path });
        }
    }
    tokens.extend(find_names(text, names_from..text.len(), kind));
    // In `file::name`, the name is claimed to be in that file.
    if let [file, name] = &mut tokens[..]
        && let (SymbolRef::Path(path), SymbolRef::Name(_)) = (&file.target, &name.target)
        && matches!(text.get(file.span.end..name.span.start), Some(":" | "::" | "#"))
    {
        name.file = Some(path.clone());
        name.certainty = file.certainty;
    }
    tokens
}

/// Returns whether `run` is an absolute path, a home path, a pattern or an abbreviated path.
fn is_unresolvable(run: &str) -> bool {
    let is_path = run.contains('/') || classify_extension(run).is_some();
    let is_rooted =
        run.starts_with(['/', '~', '$', '%', '@']) && run.len() > 2 && run.contains('/');
    let has_wildcard =
        run.contains(['*', '{', '}', '<', '…']) || run.contains("...") && !run.contains("[...");
    is_rooted || run.get(1..3) == Some(":\\") || (is_path && has_wildcard)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    /// The extension shows that the text names a file.
    Certain,
    /// The text could be a file name or a field access, as in `state.lock`.
    Ambiguous,
}

/// Returns `None` if `path` has no known extension.
fn classify_extension(path: &str) -> Option<Extension> {
    let (stem, extension) = path.rsplit_once('.')?;
    let is_in = |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
    let lower_case =
        extension.len() == 1 || extension == "Rmd" || extension == extension.to_lowercase();
    if stem.is_empty() || extension.is_empty() || !lower_case {
        return None;
    }
    if is_in(EXTENSIONS) {
        return Some(Extension::Certain);
    }
    let kind = if path.contains('/') { Extension::Certain } else { Extension::Ambiguous };
    is_in(AMBIGUOUS_EXTENSIONS).then_some(kind)
}

fn parse_path(text: &str, run: Span, kind: TextKind) -> Option<Token> {
    let written = text[run.clone()].trim_end_matches(['.', '>']);
    let span = run.start..run.start + written.len();
    if is_unresolvable(written)
        || text[span.end..].starts_with('(')
        || written.starts_with(['-', '_']) && !written.contains('.')
    {
        return None;
    }
    let extension = classify_extension(written);
    let slashed = match extension {
        Some(_) => written.replace("\\_", "_").replace('\\', "/"),
        None => written.into(),
    };
    let clean = slashed.trim_start_matches("./").trim_end_matches('/');
    let has_folder = slashed.contains('/');
    let rest = &text[span.end..];
    let is_alone = span.start == 0 && (rest.is_empty() || rest.starts_with([':', '#']));
    let is_library = !has_folder && clean.starts_with(char::is_uppercase) && clean.ends_with(".js");
    let is_site = regex!(r"^[a-z0-9.-]+\.(?:com|org|io|net|dev)/").is_match(clean);
    let is_plain_name = !is_library && !clean.starts_with(['.', '_', '-']);
    let is_certain = extension == Some(Extension::Certain) && (is_plain_name || has_folder);
    let (is_wanted, is_explicit) = match kind {
        TextKind::CodeSpan | TextKind::Link => {
            // A word with a dot, or one like `Makefile`, may name a file, and a lookup is cheap.
            let may_be_file = is_alone && (clean.contains('.') || clean.ends_with("file"));
            (extension.is_some() || has_folder || may_be_file, is_alone && is_certain)
        }
        TextKind::Fence => (extension.is_some() || has_folder, false),
        TextKind::Unmarked => (is_certain, has_folder),
        TextKind::Prose { in_list } => {
            (is_certain && (in_list || has_folder), in_list && has_folder)
        }
    };
    let is_valid = clean.contains(char::is_alphabetic) && !clean.contains("//") && !is_site;
    (is_wanted && is_valid)
        .then(|| Token::new(SymbolRef::Path(clean.to_owned()), span, is_explicit))
}

fn find_names(text: &str, part: Span, kind: TextKind) -> Vec<Token> {
    let chain = if kind == TextKind::CodeSpan { find_qualified_name(text) } else { None };
    let chain = chain.unwrap_or_default();
    let mut tokens = Vec::new();
    for span in words(&text[part.clone()]).map(|span| shift_span(span, part.start)) {
        let (word, before, after) = (&text[span.clone()], &text[..span.start], &text[span.end..]);
        let is_called = after.starts_with('(');
        let is_in_chain = chain.contains(&span.start);
        let is_wanted = match kind {
            TextKind::CodeSpan => {
                is_identifier_like(word) || is_in_chain || is_called || before.ends_with(['.', ':'])
            }
            TextKind::Fence | TextKind::Unmarked | TextKind::Link => is_identifier_like(word),
            TextKind::Prose { .. } => is_identifier_like(word) && after.starts_with("()"),
        };
        if is_wanted && is_whole_name(word, before, after) && !is_product_name(word) {
            let is_explicit = is_in_chain
                && (is_identifier_like(word) || is_called && chain == span)
                || kind == TextKind::Unmarked && is_called;
            // An exception is often not named in the file that raises it, so it is not explicit.
            let is_raised = ["Error", "Exception", "Warning"].iter().any(|end| word.ends_with(end));
            let target = SymbolRef::Name(word.to_owned());
            tokens.push(Token::new(target, span, is_explicit && !is_raised));
        }
    }
    // Lisps, style sheets and flags spell names with hyphens.
    let hyphenated = || regex!(r"^[-.#:(]{0,2}([a-z][a-z0-9]*(?:-[a-z0-9]+)+)[?!]?(?:$|[ )=])");
    if kind == TextKind::CodeSpan
        && text.contains('-')
        && let Some(name) = hyphenated().captures(text).and_then(|found| found.get(1))
        && part.start <= name.start()
        && name.end() <= part.end
    {
        tokens.retain(|token| token.span.start >= name.end());
        tokens.insert(0, Token::new(SymbolRef::Name(name.as_str().into()), name.range(), false));
    }
    tokens
}

/// Finds the name in a code span that is one name, with an optional qualifier, arguments or value.
fn find_qualified_name(text: &str) -> Option<Span> {
    if text.chars().all(is_word_char) {
        return Some(0..text.len());
    }
    let reference = regex!(
        r"(?x)^[.@$\#&:]{0,2}(?<dotted>[^\s().:<>\[\]=,'\x22{}/|*-]+(?:(?:\.|::|->|\#|\\)[^\s().:<>\[\]=,'\x22{}/|*-]+)*)
          (?:::)?(?:$|[(<\[]|\ ?[=:]\ )"
    );
    Some(reference.captures(text)?.name("dotted")?.range())
}

/// Returns whether `word` is a product name that only looks like an identifier.
fn is_product_name(word: &str) -> bool {
    let products = "macOS iPadOS watchOS tvOS iOS iPhone iPad iCloud GitHub GitLab JavaScript \
        TypeScript PowerShell PostgreSQL MySQL SQLite MongoDB GraphQL PyPI NumPy OpenAI OpenAPI \
        OpenGL WebGL WebGPU WebAssembly YouTube LinkedIn LaTeX OAuth gRPC VSCode";
    word.contains(char::is_uppercase) && products.split(' ').any(|product| product == word)
}

/// Rejects short words, numbers, commit ids, and parts of a pattern such as `test_*` or `on{A,B}`.
fn is_whole_name(word: &str, before: &str, after: &str) -> bool {
    let is_id = word.len() >= 7
        && word.bytes().all(|b| b.is_ascii_hexdigit())
        && word.contains(|c: char| c.is_ascii_digit());
    let is_fragment = word.ends_with('_')
        && !word.starts_with('_')
        && after.starts_with(['<', '$', '['])
        || after.starts_with(['{', '…'])
        || after.starts_with('*') && !after[1..].starts_with(char::is_alphanumeric)
        || after.starts_with("...")
        || word.starts_with('_') && before.ends_with(['*', '}', '>']) && !before.ends_with("->")
        || before.ends_with('…')
        || before.ends_with("...") && word.starts_with('_');
    word.chars().count() >= 3 && !word.starts_with(char::is_numeric) && !is_id && !is_fragment
}
