//! A repository in each format, whose handoff names a function and a file that were later renamed.

use regex::Regex;
use serde_json::json;

use crate::{execution, link::Link, sandbox::Sandbox, stream, transcript::execute};

pub const CLAIM: &str = "`load_tokens` works, and `src/legacy.rs` calls it.";
pub const WAI_PATH: &str = ".wai/projects/app/handoffs/2026-01-05-session-end_2.md";
pub const TEAM_PATH: &str = "notes/2026-01-05-cache.md";

/// Commits the code with whatever else was written, and renames parts of it on the next day.
pub fn with_drift(repo: Sandbox) -> Sandbox {
    repo.write("src/store.rs", "pub fn load_tokens() {}\n");
    repo.write("src/legacy.rs", "pub fn start_session() {}\n");
    repo.commit("Add the store");
    repo.day.set(repo.day.get() + 1);
    repo.write("src/store.rs", "pub fn read_tokens() {}\n");
    repo.git(&["mv", "src/legacy.rs", "src/session.rs"]);
    repo.commit("Rename the loader and its caller");
    repo
}

pub fn with_files(files: &[(&str, &str)]) -> Sandbox {
    let repo = Sandbox::new();
    for (path, text) in files {
        repo.write(path, text);
    }
    with_drift(repo)
}

/// The second link of a chain. It is short, to keep the transcripts readable.
pub fn second_link() -> Link {
    let link = Link::first().next().of_length(70);
    link.with_line("Where We Are", &format!("- {CLAIM}")).without("Open Questions")
}

pub fn chain() -> Sandbox {
    let repo = Sandbox::new().with(&Link::first());
    repo.commit("Start the chain");
    repo.day.set(6);
    with_drift(repo.with(&second_link()))
}

pub fn stream() -> Sandbox {
    let repo = stream::repository("a", &[("a", "open", "open"), ("b", "paused", "paused")]);
    let text = stream::text("a", "open")
        .replace("Half done.", CLAIM)
        .replace("## Decisions Made\n\n- Keep it small.\n\n", "");
    repo.write(&stream::path("a"), text);
    with_drift(repo)
}

pub fn execution() -> Sandbox {
    let mut handoff = execution::complete();
    handoff["summary"] = json!(CLAIM);
    handoff.as_object_mut().unwrap().shift_remove("risks");
    with_files(&[(execution::PATH, &format!("{handoff:#}\n"))])
}

pub fn wai_text(steps: &str) -> String {
    format!(
        "---\ndate: 2026-01-05\nproject: app\nphase: implement\n---\n\n# Session Handoff\n\n\
         ## What Was Done\n\n- {CLAIM}\n\n## Open Questions\n\n- How large may it grow?\n\n\
         ## Next Steps\n\n{steps}\n"
    )
}

pub fn wai() -> Sandbox {
    with_files(&[
        (WAI_PATH, &wai_text("1. Measure eviction.")),
        (".wai/projects/app/.pending-resume", "handoffs/2026-01-05-session-end_2.md"),
    ])
}

pub fn plain_text(steps: &str) -> String {
    format!(
        "# Cache\n\nDate: 2026-01-05\n\n## Goal\n\nMake reads fast.\n\n## State\n\n- {CLAIM}\n\n\
         ## Next steps\n\n{steps}\n"
    )
}

pub fn plain() -> Sandbox {
    with_files(&[("HANDOFF.md", &plain_text("1. Measure eviction."))])
}

pub fn team_text(steps: &str) -> String {
    format!(
        "# Cache\n\n**Date:** 2026-01-05\n\n## Why\n\nMake reads fast.\n\n## Now\n\n{CLAIM}\n\n\
         ## Then\n\n{steps}\n"
    )
}

pub fn team() -> Sandbox {
    let settings = r#"[template]
paths = ["notes/*.md"]
parent-field = "Follows"
sections = [
  { title = "Why", role = "goal", prompt = "What is this work for?" },
  { title = "Now", role = "state" },
  { title = "Limits", role = "constraints" },
  { title = "Then", role = "next-steps" },
  { title = "Links", required = false },
]
"#;
    with_files(&[("handoff.toml", settings), (TEAM_PATH, &team_text("1. Measure eviction."))])
}

/// Runs an action that prepares a scenario, and moves the times that it wrote to January 2026.
/// The digest of a phase brief covers its date, so that is replaced too.
pub fn prepare(repo: &Sandbox, line: &str) {
    let output = execute(repo, line, "");
    assert!(output.status.success(), "{line}: {output:?}");
    let date = Regex::new(r"\d{4}-\d\d-\d\d").unwrap();
    let time = Regex::new(r"T\d\d:\d\d:\d\d").unwrap();
    let digest = Regex::new("<!-- handoff [0-9a-f]{12} -->").unwrap();
    for (path, text) in repo.files() {
        let dated = date.replace_all(&text, "2026-01-05");
        let timed = time.replace_all(&dated, "T09:00:00");
        let fixed = digest.replace_all(&timed, "<!-- handoff 000000000000 -->");
        if fixed != text {
            repo.write(&path, fixed.as_ref());
        }
    }
}

/// A phase workflow that has reached planning.
pub fn phase() -> Sandbox {
    let repo = Sandbox::new();
    prepare(&repo, "generate --format phase");
    repo.write_output("discovery_brief.md");
    prepare(&repo, "advance");
    let path = repo.context_path("planning_brief.md");
    let heading = "## Problem Statement\n";
    let text = repo.read(&path).replace(heading, &format!("{heading}\n{CLAIM}\n"));
    repo.write(&path, text.replace("## Key Constraints", "## Remarks"));
    with_drift(repo)
}
