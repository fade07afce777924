//! Picks the names and paths out of a piece of text.

use crate::{
    code::SymbolRef,
    model::Certainty,
    parse::links,
    text::{
        Span, regex, shift_span,
        word::{is_identifier_like, words},
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    CodeSpan,
    Fence,
    /// Where a link leads.
    Link,
    /// Prose in which nobody sets code off, as in a JSON string.
    Unmarked,
    Prose {
        in_list: bool,
    },
}

pub struct Token {
    pub target: SymbolRef,
    pub span: Span,
    pub certainty: Certainty,
    pub line: Option<(usize, Span)>,
    /// The file of a `file::name`.
    pub file: Option<String>,
}

impl Token {
    fn new(target: SymbolRef, span: Span, deliberate: bool) -> Self {
        let certainty = if deliberate { Certainty::Explicit } else { Certainty::Incidental };
        Self { target, span, certainty, line: None, file: None }
    }
}

const EXTENSIONS: &str = "astro bash bat cc cfg cjs clj cljs cmake conf cpp cs csproj css csv cxx \
    dart docx el elm erl ex exs fs gd gif glsl gradle graphql groovy hcl hpp hs htm html ini ipynb \
    java jl jpeg jpg js json jsonc jsonl jsx kt kts less lua md mdx mjs ml mli mm mts nim nix pdf \
    php pl plist pm png prisma proto ps1 py pyi pyx qmd rb rmd rs rst sass scala scss sh sln sol sql \
    svelte svg swift tex tf toml ts tsv tsx txt typ vim vue wgsl xaml xlsx xml yaml yml zig zsh";

/// These also end member accesses, as in `point.c` and `state.lock`.
const AMBIGUOUS_EXTENSIONS: &str = "c env go h lock log m mod properties r v";

/// No name or path is longer, and the search for one that was would be slow.
const MAX_LENGTH: usize = 250;

pub fn find(text: &str, setting: TextKind) -> Vec<Token> {
    let mut tokens = if setting == TextKind::Link {
        parse_link(text).into_iter().collect()
    } else {
        scan_text(text, setting)
    };
    tokens.retain(|token| token.span.len() <= MAX_LENGTH);
    tokens
}

fn parse_link(text: &str) -> Option<Token> {
    let found = regex!(r"^([^#?:/~$][^#?:]*)(?:(?::|#L)([0-9]+)|[#?]|$)").captures(text)?;
    let (written, decoded) = (found.get(1)?, links::decode_path(&found[1]));
    let path = decoded.trim_start_matches("./").trim_end_matches('/');
    let token = Token::new(
        SymbolRef::Path(path.to_owned()),
        written.range(),
        classify_extension(path) == Some(true),
    );
    let line =
        found.get(2).and_then(|number| Some((number.as_str().parse().ok()?, number.range())));
    (path.contains(char::is_alphabetic) && !is_unresolvable(path))
        .then_some(Token { line, ..token })
}

/// Of a path through someone's home or work folder, the end may be the end of one of ours.
fn parse_absolute_suffix(text: &str, run: Span) -> Option<Token> {
    let written = text[run.clone()].trim_end_matches('.');
    let end =
        regex!(r"^(?:/(?:Users|home|workspaces?)/[^/]+|~)(?:/[^./][^/]*)+/([^./][^/*{]*/[^/*{]+)$")
            .captures(written)?
            .get(1)?;
    classify_extension(end.as_str())?.then(|| {
        Token::new(
            SymbolRef::Path(end.as_str().to_owned()),
            shift_span(end.range(), run.start),
            false,
        )
    })
}

fn scan_text(text: &str, setting: TextKind) -> Vec<Token> {
    let runs = regex!(
        r#"(?x)(?<web>[a-z][a-z0-9+]*://\S*|[A-Za-z0-9._-]+@[A-Za-z0-9-]+\.\S+)
          | (?<run>(?:[A-Za-z]:\\)?(?:[A-Za-z0-9_.~@$%+/\\*{}<>…\u{c0}-\u{52f}-]|\[\.*[a-zA-Z]+\][/.]|\([a-z-]+\)/)+)
            (?:(?::|\#L)(?<line>[0-9]+))?"#
    );
    let mut tokens = Vec::new();
    let mut names_from = 0;
    for found in runs.captures_iter(text) {
        let path = found.name("run").and_then(|run| {
            parse_path(text, run.range(), setting)
                .or_else(|| parse_absolute_suffix(text, run.range()))
        });
        let is_file =
            path.as_ref().is_some_and(|path| classify_extension(path.target.text()).is_some());
        let foreign = found.name("run").is_none_or(|run| is_unresolvable(run.as_str()));
        if is_file || foreign {
            let whole = found.get_match();
            tokens.extend(find_names(text, names_from..whole.start(), setting));
            names_from = whole.end();
        }
        if let Some(mut path) = path {
            path.line =
                found.name("line").and_then(|n| Some((n.as_str().parse().ok()?, n.range())));
            tokens.push(path);
        }
    }
    tokens.extend(find_names(text, names_from..text.len(), setting));
    if let [file, name] = &mut tokens[..]
        && let (SymbolRef::Path(path), SymbolRef::Name(_)) = (&file.target, &name.target)
        && matches!(text.get(file.span.end..name.span.start), Some(":" | "::" | "#"))
    {
        name.file = Some(path.clone());
        name.certainty = file.certainty;
    }
    tokens
}

/// An absolute path, a home path, a pattern or a path with a hole in it: nothing to look up.
fn is_unresolvable(run: &str) -> bool {
    let is_path = run.contains('/') || classify_extension(run).is_some();
    let rooted = run.starts_with(['/', '~', '$', '%', '@']) && run.len() > 2 && run.contains('/');
    let holed =
        run.contains(['*', '{', '}', '<', '…']) || run.contains("...") && !run.contains("[...");
    rooted || run.get(1..3) == Some(":\\") || (is_path && holed)
}

/// `Some(true)` for an extension that only a file has.
fn classify_extension(path: &str) -> Option<bool> {
    let (stem, extension) = path.rsplit_once('.')?;
    let is_in = |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
    let lower_case =
        extension.len() == 1 || extension == "Rmd" || extension == extension.to_lowercase();
    match () {
        () if stem.is_empty() || !lower_case => None,
        () if is_in(EXTENSIONS) => Some(true),
        () => is_in(AMBIGUOUS_EXTENSIONS).then_some(path.contains('/')),
    }
}

fn parse_path(text: &str, run: Span, setting: TextKind) -> Option<Token> {
    let written = text[run.clone()].trim_end_matches(['.', '>']);
    let span = run.start..run.start + written.len();
    if is_unresolvable(written)
        || text[span.end..].starts_with('(')
        || written.starts_with(['-', '_']) && !written.contains('.')
    {
        return None;
    }
    let extension = classify_extension(written);
    let slashed = if extension.is_some() {
        written.replace("\\_", "_").replace('\\', "/")
    } else {
        written.into()
    };
    let clean = slashed.trim_start_matches("./").trim_end_matches('/');
    let has_folder = slashed.contains('/');
    let rest = &text[span.end..];
    let alone = span.start == 0 && (rest.is_empty() || rest.starts_with([':', '#']));
    let is_library = !has_folder && clean.starts_with(char::is_uppercase) && clean.ends_with(".js");
    let is_site = regex!(r"^[a-z0-9.-]+\.(?:com|org|io|net|dev)/").is_match(clean);
    let plain_file = extension == Some(true) && !is_library && !clean.starts_with(['.', '_', '-']);
    let certain = plain_file || extension == Some(true) && has_folder;
    let (wanted, deliberate) = match setting {
        // Any dotted or capitalised word may be a file. It costs nothing to ask history.
        TextKind::CodeSpan | TextKind::Link => (
            extension.is_some()
                || has_folder
                || alone && (clean.contains('.') || clean.ends_with("file")),
            alone && certain,
        ),
        TextKind::Fence => (extension.is_some() || has_folder, false),
        TextKind::Unmarked => (certain, has_folder),
        TextKind::Prose { in_list: listed } => {
            (certain && (listed || has_folder), listed && has_folder)
        }
    };
    let sound = clean.contains(char::is_alphabetic) && !clean.contains("//") && !is_site;
    (wanted && sound).then(|| Token::new(SymbolRef::Path(clean.to_owned()), span, deliberate))
}

fn find_names(text: &str, part: Span, setting: TextKind) -> Vec<Token> {
    // The span is one name, perhaps qualified, perhaps with its arguments or its value.
    let reference = regex!(
        r"(?x)^[.@$\#&:]{0,2}(?<chain>[^\s().:<>\[\]=,'\x22{}/|*-]+(?:(?:\.|::|->|\#|\\)[^\s().:<>\[\]=,'\x22{}/|*-]+)*)
          (?:::)?(?:$|[(<\[]|\ ?[=:]\ )"
    );
    let chain = reference.captures(text).filter(|_| setting == TextKind::CodeSpan);
    let chain = chain.and_then(|found| Some(found.name("chain")?.range())).unwrap_or_default();
    let mut tokens = Vec::new();
    for span in words(&text[part.clone()]).map(|span| shift_span(span, part.start)) {
        let (word, before, after) = (&text[span.clone()], &text[..span.start], &text[span.end..]);
        let called = after.starts_with('(');
        let named = chain.contains(&span.start);
        let wanted = match setting {
            TextKind::CodeSpan => {
                is_identifier_like(word) || named || called || before.ends_with(['.', ':'])
            }
            TextKind::Fence | TextKind::Unmarked | TextKind::Link => is_identifier_like(word),
            TextKind::Prose { .. } => is_identifier_like(word) && after.starts_with("()"),
        };
        if wanted && is_whole_name(word, before, after) && !is_product_name(word) {
            let deliberate = named && (is_identifier_like(word) || called && chain == span)
                || setting == TextKind::Unmarked && called;
            // What is raised in a file is seldom written in it.
            let is_raised = ["Error", "Exception", "Warning"].iter().any(|end| word.ends_with(end));
            tokens.push(Token::new(
                SymbolRef::Name(word.to_owned()),
                span,
                deliberate && !is_raised,
            ));
        }
    }
    // Lisps, style sheets and flags spell names with hyphens.
    let hyphenated = regex!(r"^[-.#:(]{0,2}([a-z][a-z0-9]*(?:-[a-z0-9]+)+)[?!]?(?:$|[ )=])");
    if setting == TextKind::CodeSpan
        && let Some(name) = hyphenated.captures(text).and_then(|found| found.get(1))
        && part.start <= name.start()
        && name.end() <= part.end
    {
        tokens.retain(|token| token.span.start >= name.end());
        tokens
            .insert(0, Token::new(SymbolRef::Name(name.as_str().to_owned()), name.range(), false));
    }
    tokens
}

/// Prose spells these as code would.
fn is_product_name(word: &str) -> bool {
    let products = "macOS iPadOS watchOS tvOS iOS iPhone iPad iCloud GitHub GitLab JavaScript \
     TypeScript \
        PowerShell PostgreSQL MySQL SQLite MongoDB GraphQL PyPI NumPy OpenAI OpenAPI OpenGL WebGL WebGPU \
        WebAssembly YouTube LinkedIn LaTeX OAuth gRPC VSCode";
    products.split(' ').any(|product| product == word)
}

/// Not a number, a commit id, or a piece of a pattern such as `test_*` or `on{Open,Close}`.
fn is_whole_name(word: &str, before: &str, after: &str) -> bool {
    let is_id = word.len() >= 7
        && word.bytes().all(|b| b.is_ascii_hexdigit())
        && word.contains(|c: char| c.is_ascii_digit());
    let cut_short = word.ends_with('_')
        && !word.starts_with('_')
        && after.starts_with(['<', '$', '['])
        || after.starts_with(['{', '…'])
        || after.starts_with('*') && !after[1..].starts_with(char::is_alphanumeric)
        || after.starts_with("...")
        || word.starts_with('_') && before.ends_with(['*', '}', '>']) && !before.ends_with("->")
        || before.ends_with('…')
        || before.ends_with("...") && word.starts_with('_');
    word.chars().count() >= 3 && !word.starts_with(char::is_numeric) && !is_id && !cut_short
}
