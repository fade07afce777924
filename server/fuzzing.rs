//! The target of the fuzzer in fuzz/. It passes any text to every reader, rule and editor feature.

use std::sync::LazyLock;

use jiff::civil::Date;

use crate::{
    actions::{ActionContext, Answers, Request, briefing, options::BriefOptions},
    app::{self, Project},
    code::quote_match::StrippedCode,
    edit,
    evidence::Evidence,
    ide,
    repo::CancelToken,
    text::path::RepoPath,
    transcript,
    workspace::{Buffers, Settings},
};

/// Each of these paths selects a different parser.
const PATHS: [&str; 12] = [
    "HANDOFF.md",
    "plans/handoffs/HANDOFF_a_2026-01-05.md",
    "docs/handoffs/2026-01-05-09-00.md",
    "docs/handoffs/INDEX.md",
    "docs/handoffs/CURRENT",
    "handoff/execution-handoff.json",
    ".wai/projects/a/handoffs/2026-01-05-session-end.md",
    ".wai/projects/a/.pending-resume",
    "docs/project_notes/.project-memory-state.json",
    "docs/project_notes/trunk/build_brief.md",
    ".planning/.continue-here.md",
    ".planning/HANDOFF.json",
];
const CODE_PATHS: [&str; 4] = ["a.rs", "a.py", "a.html", "a.unknown"];

/// Processes one input. Its first byte selects the file, and the rest is the text of that file.
pub fn read(input: &[u8]) {
    static EMPTY: LazyLock<Project> = LazyLock::new(|| {
        let nowhere = std::env::temp_dir().join("handoff-fuzzing-absent");
        Project::open(&nowhere, &Buffers::new(), &[], None, None)
    });
    let Some((&choice, bytes)) = input.split_first() else { return };
    let Ok(text) = str::from_utf8(bytes) else { return };
    let Some(path) = PATHS.get(usize::from(choice % 16)).map(|path| RepoPath::new(path)) else {
        return fuzz_other_parsers(choice, text);
    };
    let workspace = EMPTY.with_buffers(&Buffers::from([(path.clone(), text.into())])).workspace;
    let Some(handoff) = workspace.entry_for(&path) else { return };
    for finding in app::run_rules(handoff, true, &Evidence::default()) {
        handoff.text(&finding.location);
        let edits =
            finding.fixes.iter().flat_map(|fix| &fix.edits).filter(|(file, _)| *file == path);
        edits.for_each(|(_, splices)| drop(edit::apply(text, splices)));
    }
    for mention in &handoff.mentions {
        handoff.text(&mention.location);
    }
    let request = Request::Brief(BriefOptions { is_automatic: true, ..BriefOptions::default() });
    let answers = Answers::new();
    let ctx = ActionContext::new(&workspace, &request, &answers, &[]);
    drop(briefing::brief(&ctx, "", handoff, None));
    let offset = text.floor_char_boundary(text.len() * usize::from(choice / 16 + 1) / 16);
    let cancel = CancelToken::default();
    let cursor = ide::Cursor { handoff, document: handoff.main_document(), offset };
    ide::hover(cursor, &cancel);
    ide::complete(cursor, Date::MAX);
    ide::outline(handoff, handoff.main_document());
    ide::document_links(handoff, &path, &cancel);
    ide::code_lenses(handoff, None);
    app::editor_actions(handoff, offset);
}

/// Parses `text` as settings, as an author's prose, as a transcript, as a shell command, and as a
/// quotation followed by source code.
fn fuzz_other_parsers(choice: u8, text: &str) {
    Settings::parse(text, &app::rule_names());
    crate::actions::prose::sanitize_body(text);
    if let Ok(session) = transcript::read_bytes(text) {
        app::session_report::render(&session);
    }
    transcript::CommandRun::new(text);
    let (quoted, source) = text.split_once('\n').unwrap_or((text, text));
    let document = crate::model::Document::new(RepoPath::new(PATHS[0]), quoted.to_owned());
    let code = StrippedCode::new(&RepoPath::new(CODE_PATHS[usize::from(choice % 4)]), source);
    for snippet in
        crate::parse::parse_markdown("plain", Default::default(), vec![document.into()]).snippets
    {
        code.definitely_matches(&snippet.quote);
        code.may_match(&snippet.quote);
        code.closest_match(&snippet.quote, quoted);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn saved_fuzzer_inputs_do_not_panic() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/found");
        let files: Vec<_> =
            std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
        assert!(!files.is_empty());
        files.iter().for_each(|file| super::read(&std::fs::read(file).unwrap()));
    }
}
