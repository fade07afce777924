//! The targets of the fuzzer in fuzz/. Each passes any text to one parser, and then to the code
//! that uses what it parsed.

use std::sync::LazyLock;

use jiff::civil::Date;

use crate::{
    actions::{ActionContext, Answers, Frontend, Request, briefing, options::BriefOptions},
    app::{self, Project},
    code::{definition, quote_match::StrippedCode, vocabulary::extract_names},
    edit,
    evidence::Evidence,
    ide,
    model::Document,
    parse,
    repo::CancelToken,
    sources::{gsd, openspec},
    text::{html, path::RepoPath, plain_text},
    transcript,
    workspace::{Buffers, Settings},
};

const TEMPLATE_PATHS: &[&str] = &[
    "plans/handoffs/HANDOFF_a_2026-01-05.md",
    "docs/handoffs/2026-01-05-09-00.md",
    "docs/handoffs/INDEX.md",
    "docs/handoffs/CURRENT",
    ".wai/projects/a/handoffs/2026-01-05-session-end.md",
    ".wai/projects/a/.pending-resume",
    "docs/project_notes/trunk/build_brief.md",
];
const JSON_PATHS: &[&str] = &[
    "handoff/execution-handoff.json",
    "docs/project_notes/.project-memory-state.json",
    ".planning/HANDOFF.json",
];

/// Each of these makes the rest of a transcript go to one agent's reader.
const CLAUDE_HEADER: &str = "{\"type\":\"file-history-snapshot\"}\n";
const CODEX_HEADER: &str = "{\"type\":\"session_meta\"}\n";
const GEMINI_HEADER: &str = "{\"projectHash\":\"0\"}\n";

/// Passes one input to a parser. The first byte of the input chooses among the parser's variants,
/// and the rest is the text.
///
/// # Panics
///
/// Panics if there is no parser of that name, or if the input finds a fault.
pub fn read(parser: &str, input: &[u8]) {
    let Some((&choice, bytes)) = input.split_first() else { return };
    let (choice, text) = (usize::from(choice), &*String::from_utf8_lossy(bytes));
    let read_as = |paths: &[&str]| read_handoff(paths[choice % paths.len()], text, choice / 16);
    // Without a header, the input can also be a transcript that is one JSON value.
    let read_after = |header: &str| {
        read_transcript([if choice % 2 == 0 { header.as_bytes() } else { &[] }, bytes].concat());
    };
    match parser {
        "markdown" => read_as(&["HANDOFF.md", ".planning/.continue-here.md"]),
        "log" => read_as(&["PROGRESS.md", "claude-progress.txt", "SESSION_HANDOFF.md"]),
        "yaml" => read_as(&["thoughts/shared/handoffs/a/2026-01-05_09-00_a.yaml"]),
        "templates" => read_as(TEMPLATE_PATHS),
        "json" => read_as(JSON_PATHS),
        "claude" => read_after(CLAUDE_HEADER),
        "codex" => read_after(CODEX_HEADER),
        "gemini" => read_after(GEMINI_HEADER),
        "shell" => read_command(text, choice),
        "code" => read_code(["a.rs", "a.py", "a.html", "a.lua", "a.unknown"][choice % 5], text),
        "settings" => read_settings(text),
        _ => panic!("there is no parser called {parser}"),
    }
}

/// Runs the rules, the briefing, `advance` and the editor's features. The cursor is at the end of
/// the text's `sixteenth`.
fn read_handoff(path: &str, text: &str, sixteenth: usize) {
    static EMPTY: LazyLock<Project> = LazyLock::new(|| {
        let nowhere = std::env::temp_dir().join("handoff-fuzzing-absent");
        Project::open(&nowhere, &Buffers::new(), &[], None, None)
    });
    let path = RepoPath::new(path);
    let workspace = EMPTY.with_buffers(&Buffers::from([(path.clone(), text.into())])).workspace;
    let Some(handoff) = workspace.entry_for(&path) else { return };
    for finding in app::run_rules(handoff, true, &Evidence::default()) {
        handoff.text(&finding.location);
        let edits =
            finding.fixes.iter().flat_map(|fix| &fix.edits).filter(|(file, _)| *file == path);
        edits.for_each(|(_, splices)| drop(edit::apply(text, splices)));
    }
    for mention in handoff.mentions() {
        handoff.text(&mention.location);
    }
    let request = Request::Brief(BriefOptions { is_automatic: true, ..BriefOptions::default() });
    let answers = Answers::new();
    let ctx = ActionContext::new(&workspace, &request, &answers, Frontend::default());
    drop(briefing::brief(&ctx, "", handoff, None));
    let request = Request::Advance(Default::default());
    drop(app::plan_action(&ActionContext::new(
        &workspace,
        &request,
        &answers,
        Frontend::default(),
    )));

    let offset = text.floor_char_boundary(text.len() * (sixteenth + 1) / 16);
    let cancel = CancelToken::default();
    let cursor = ide::Cursor { handoff, document: handoff.main_document(), offset };
    ide::hover(cursor, || Some(app::assess(handoff, &cancel).into()), &cancel);
    ide::complete(cursor, Date::MAX);
    ide::outline(handoff, handoff.main_document());
    ide::document_links(handoff, &path, &cancel);
    ide::code_lenses(handoff, None);
    app::editor_actions(handoff, offset);
}

fn read_transcript(bytes: Vec<u8>) {
    if let Ok(session) = transcript::read_bytes(bytes) {
        app::session_report::render(&session);
        app::session_report::to_json(&session);
    }
}

/// Reads the text before a form feed as a command, and the rest as its output.
fn read_command(text: &str, choice: usize) {
    let (command, output) = text.split_once('\u{c}').unwrap_or((text, ""));
    transcript::CommandRun::finished(command, choice as i64 % 3, output).essence();
}

/// Reads the first line as a handoff that quotes code, and the rest as source code.
fn read_code(path: &str, text: &str) {
    let (path, (quoted, source)) =
        (RepoPath::new(path), text.split_once('\n').unwrap_or((text, text)));
    extract_names(&path, source);
    definition::defined_names(source).for_each(drop);
    definition::is_stub(definition::definition_at(source, 0));
    definition::is_empty_file(&path, source);
    let code = StrippedCode::new(&path, source);
    let document = Document::new(RepoPath::new("HANDOFF.md"), quoted.to_owned());
    let handoff = parse::parse_markdown("plain", Default::default(), vec![document.into()]);
    for snippet in handoff.snippets() {
        code.definitely_matches(&snippet.quote);
        code.may_match(&snippet.quote);
        code.closest_match(&snippet.quote, quoted);
    }
    for script in parse::references::find_scripts(&handoff) {
        script.value.is_defined_in(source);
    }
}

/// Reads the text as each of the small inputs: settings, an author's prose and other tools' records.
fn read_settings(text: &str) {
    Settings::parse(text, &app::rule_names());
    crate::actions::prose::sanitize_body(text);
    openspec::parse_tasks_glob(text);
    gsd::Target::parse(text);
    html::render(text, &[html::Anchor { span: 3..text.len() / 2, is_passage: false }]);
    plain_text::from_markdown(text);
}

#[cfg(test)]
mod tests {
    use walkdir::WalkDir;

    #[test]
    fn saved_fuzzer_inputs_do_not_panic() {
        let saved = WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/found")).min_depth(2);
        let files: Vec<_> = saved.into_iter().map(|it| it.unwrap().into_path()).collect();
        assert!(!files.is_empty());
        for file in files {
            let parser = file.parent().unwrap().file_name().unwrap().to_str().unwrap();
            super::read(parser, &std::fs::read(&file).unwrap());
        }
    }
}
