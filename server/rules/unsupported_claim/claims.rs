//! Finds the sentences of a handoff that say that the tests or the build pass.

use std::borrow::Cow;

use crate::{
    model::{Document, Handoff, Location, Role},
    text::{
        Span,
        markdown::{Block, BlockKind},
        regex, shift_span, trim_span,
    },
    transcript::{CheckKind, CommandRun},
};

pub struct Claim<'a> {
    pub kind: CheckKind,
    pub location: Location,
    /// The command that the sentence says was run.
    pub command: Option<&'a str>,
    /// Whether the claim is about all tests, and not only about some.
    pub is_general: bool,
    /// Whether the claim gives a number of tests, and so may be about one run among several.
    pub is_counted: bool,
}

#[derive(Default)]
pub struct Claims<'a> {
    pub claims: Vec<Claim<'a>>,
    /// Whether the handoff also says that some test fails.
    pub admits_failure: bool,
    /// Whether the handoff says that a failure has nothing to do with the work.
    pub excuses_failure: bool,
}

pub fn find_claims(handoff: &Handoff) -> Claims<'_> {
    let mut found = Claims::default();
    for document in &handoff.documents {
        for block in &document.outline.blocks {
            let location = document.location(block.span.clone());
            if handoff.is_in_old_entry(&location) {
                continue;
            }
            let is_statement = states_the_present(handoff, document, block);
            for span in sentences(document, &block.span) {
                let (text, commands) = simplify(document.slice(&span));
                if mentions_failure(&text) {
                    found.admits_failure |= text.contains("test") || text.contains("code fail");
                    found.excuses_failure |= regex!(r"pre-?existing|unrelated").is_match(&text);
                } else if is_statement {
                    found.claims.extend(claimed_kinds(&text).map(|kind| Claim {
                        kind,
                        location: document.location(span.clone()),
                        command: commands.iter().find(|it| it.0 == kind).map(|it| it.1),
                        is_general: is_general(&text),
                        is_counted: regex!(r"[0-9] (?:\w+ )?tests").is_match(&text),
                    }));
                }
            }
        }
    }
    found
}

/// Returns whether the author speaks in this block of how things are, and not of goals, plans, the
/// past or what someone else said.
fn states_the_present(handoff: &Handoff, document: &Document, block: &Block) -> bool {
    let location = document.location(block.span.clone());
    let mut sections = handoff.sections.iter().filter(|it| it.body.contains(&location));
    let is_elsewhere =
        sections.rfind(|it| it.role != Role::Other).is_some_and(|it| match it.role {
            Role::History => block.kind == BlockKind::TableRow,
            Role::State
            | Role::Evidence
            | Role::Verification
            | Role::Context
            | Role::Files
            | Role::Blockers => false,
            _ => true,
        });
    let is_open_box = document.slice(&block.span).trim_start().starts_with("[ ]")
        || document.line_prefix(block.span.start).contains("[ ]");
    !is_elsewhere
        && !block.inlines.first().is_some_and(|inline| inline.strikethrough)
        && !is_open_box
        && !matches!(block.kind, BlockKind::CodeBlock { .. } | BlockKind::TableHead)
        && !document.line_prefix(block.span.start).trim_start().starts_with('>')
}

/// Splits a block into sentences. A code span, a quotation or a comment never ends one.
fn sentences(document: &Document, block: &Span) -> Vec<Span> {
    let text = document.slice(block);
    let tokens = regex!(r#"(?s)`[^`]*`|"[^"]*"|<!--.*?-->|(?<end>[.;!?](?:\s+|$)|\\n|\n\s*\*\*)"#);
    let ends = tokens.captures_iter(text).filter_map(|it| it.name("end")).map(|it| it.range());
    let (mut spans, mut start) = (Vec::new(), 0);
    for end in ends.chain(std::iter::once(text.len()..text.len())) {
        let stop = end.start + usize::from(text[end.start..].starts_with('?'));
        spans.push(trim_span(&document.text, shift_span(start..stop, block.start)));
        start = end.end;
    }
    spans.retain(|span| !span.is_empty());
    spans
}

/// Returns the sentence in lower case, without markup, quotations and comments. A command becomes
/// the word "tests" or "build", and is returned too.
fn simplify(sentence: &str) -> (String, Vec<(CheckKind, &str)>) {
    let mut commands = Vec::new();
    let markup = regex!(r#"(?s)`([^`]*)`|\\?"[^"]*"|“[^”]*”|<!--.*?-->|~~.*?~~|[*_]"#);
    let text = markup.replace_all(sentence, |found: &regex::Captures| -> Cow<str> {
        let Some(code) = found.get(1) else { return "".into() };
        let is_command =
            code.as_str().contains(' ') || ["pytest", "tsc", "make"].contains(&code.as_str());
        let run = is_command.then(|| CommandRun::new(code.as_str()));
        let kinds = [(CheckKind::Tests, "tests"), (CheckKind::Build, "build")];
        match run.and_then(|run| kinds.into_iter().find(|it| run.outcome_of(it.0).is_some())) {
            Some((kind, word)) => {
                commands.push((kind, &sentence[code.range()]));
                word.into()
            }
            None if regex!(r"^[0-9]+ [a-z]+").is_match(code.as_str()) => {
                code.as_str().to_owned().into()
            }
            None => "code".into(),
        }
    });
    (text.to_lowercase().replace(['\n', '\r'], " ").replace('’', "'"), commands)
}

fn mentions_failure(text: &str) -> bool {
    let denial = regex!(r"\b(?:0|no|zero|without)(?: \w+)? (?:fail\w*|errors?)|fail\w*[:=] ?0\b");
    let fractions = regex!(r"\b([0-9]+) ?(?:/|of|out of) ?([0-9]+)\b");
    regex!(r"\b(?:fail\w*|broken|red|flaky|[1-9][0-9]* errors?)\b|❌")
        .is_match(&denial.replace_all(text, ""))
        || (text.contains("pass") || text.contains("tests:"))
            && fractions.captures_iter(text).any(|it| it[1] != it[2])
}

/// With a number or an adjective, as in "all 9 parser tests", a claim is only about some tests.
fn is_general(text: &str) -> bool {
    regex!(r"\b(?:all (?:the )?tests|every test|(?:full|whole|entire) (?:test )?suite)\b")
        .is_match(text)
        && !text.contains(|c: char| c.is_ascii_digit())
}

/// Returns what a sentence that mentions no failure claims to pass.
fn claimed_kinds(text: &str) -> impl Iterator<Item = CheckKind> {
    let tests = regex!(
        r"(?x)\b(?:tests|specs|test\ suites?|(?:full|whole|the)\ suite|(?:npm|cargo|go|make|bun|pnpm|yarn|mix|run)\ test|pytest|jest|vitest|rspec)\b
            (?:\ ?\([^)]*\)|[\ :|,→=>—–/+&-]|[0-9]|\b(?:all|are|is|now|still|also|both|and|the|continue|to|remain|currently|fully|tests|build|lint|linter|clippy|typecheck|checks?|status|in|for|code)\b)*
            (?:\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|ok)\b|✅|✓)
          | \bpass(?:es|ed|ing)?\ (?:all\ |the\ |its\ )+(?:\w+\ )?(?:tests|test\ suite)\b
          | \b(?:all\ (?:[0-9]+\ )?|[0-9]+\ )passing\ tests\b | \bevery\ test\ passes\b | \ball\ [0-9]+\ (?:\w+\ )?test\ cases\ pass
          | \bno\ (?:test\ failures|failing\ tests)\b | \beverything\ (?:passes|is\ (?:green|passing))\b
          | ^\W*all\ passing$ | ^\W*tests:\ *[0-9]+/[0-9]+$"
    );
    let build = regex!(
        r"(?x)\b(?:build|builds|compilation|type[\ -]?check(?:s|ing)?|tsc|cargo\ check)\b
            (?:\ ?\([^)]*\)|[\ :|,→=>—–/+&-]|\b(?:all|are|is|now|still|also|both|and|the|remains|tests|lint|linter|clippy|status)\b)*
            (?:\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?|clean(?:ly)?|ok|fine|works)\b|✅|✓)
          | \b(?:compiles|builds)\ (?:clean(?:ly)?|successfully|fine|without\ |with\ no\ )
          | \b(?:it|everything|code|project|crate|workspace)\ (?:now\ |still\ )?(?:compiles|builds)(?:$|[,)]|\ and\ )"
    );
    let is_claimed = move |pattern: &regex::Regex| {
        pattern
            .find(text)
            .is_some_and(|it| is_assertion(&text[..it.start()], it.as_str(), &text[it.end()..]))
    };
    let kinds = [(CheckKind::Tests, tests), (CheckKind::Build, build)].into_iter();
    kinds.filter(move |(_, pattern)| is_claimed(pattern)).map(|(kind, _)| kind)
}

/// Tells a statement from a wish, a condition, a denial, or a report of another time or place.
fn is_assertion(before: &str, claim: &str, after: &str) -> bool {
    let hedge = regex!(
        r"(?x)n't\b|\b(?:should|must|until|once|if|when|whether|unless|ensur\w+|make|making|verify|confirm|check\ that
          |needs?|expect\w*|will|would|may|might|get|keep\w*|so\ (?:that|the)|not|never|no|none|unverified|untested|assum\w+|probably
          |previous\w*|earlier|before|originally|initially|baseline|criteria|why|while|smoke|means|most|some|zero|only|goal|todo|claim\w*|says?|said)\b"
    );
    let elsewhere = regex!(
        r"\b(?:ci|github\ actions|pipeline|jenkins|circleci|buildkite|gitlab|vercel|yesterday|manual\w*|on\ (?:main|master)|(?:last|previous|prior)\ session)\b"
    );
    // In "the tests pass a mock", the word is an ordinary verb.
    let sequel = regex!(
        r"^ (?:a|an|the|their|it|them|code|through|only|except|if|once|unless)\b|^\W*(?:no|false)\W*$|\?|\b(?:edited after|before|earlier|previously|not re-?run)\b|\bbut\b.*(?:\bnot\b|n't).*\b(?:run|ran|tested|verified)\b"
    );
    let is_instruction = regex!(r"^\W*(?:re-?run|run|check|then)\b").is_match(before);
    let is_time = before.ends_with("after ");
    let is_purpose = claim.contains(" to ") && !claim.contains("continue");
    !hedge.is_match(before)
        && !is_instruction
        && !is_purpose
        && !is_time
        && !sequel.is_match(after)
        && (after.contains("local") || !elsewhere.is_match(before) && !elsewhere.is_match(after))
}
