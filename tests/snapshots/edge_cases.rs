//! Inputs on which different parts of the program may disagree: whether a step is done, whether
//! text says "None", which branch is the trunk, where front matter ends, and which paths are inside.

use serde_json::json;

use crate::{
    execution,
    fixtures::{
        TEAM_PATH, WAI_PATH, with_files, {self},
    },
    link::Link,
    sandbox::Sandbox,
    stream,
    transcript::Transcript,
};

const CHECK: &str = "check --output-format concise";
const ADVANCE: &str = "advance --dry-run";
const STREAM_STEPS: &str = "1. [x] Start a.\n2. [ ] Test a.\n3. [ ] Ship a.";

const STEPS: [&str; 9] = [
    "- [x] Ship\n- [ ] Measure\n- [ ] Document",
    "- ✅ Ship\n- Measure\n- Document",
    "1. ~~Ship~~\n2. Measure\n3. Document",
    "- DONE: Ship\n- Measure\n- Document",
    "1. Ship (done)\n2. Measure ✅\n3. [X] Review\n4. [-] Document",
    "- [x] Ship\n  - [ ] Tag\n- [ ] Measure\n  - [x] Warm up\n  - [ ] Time",
    "| Step | Status |\n|---|---|\n| Ship | done |\n| Review | ✅ |\n| Measure | open |",
    "### Done\n\n- Ship\n\n### Later\n\n- Measure",
    "- [x] Ship\n- ✅ Measure\n- ~~Document~~",
];

const NONES: [&str; 6] =
    ["None", "N/A", "none — first in chain", "None of the tests pass", "- None.", "Nothing yet"];

/// Writes the handoff at `path` once for each input, commits it, and runs `lines` on it.
fn assert_variants(
    name: &str,
    repo: &Sandbox,
    path: &str,
    inputs: &[&str],
    text: impl Fn(&str) -> String,
    lines: &[&str],
) {
    let mut transcript = Transcript::default();
    for input in inputs {
        transcript.heading(&format!("{input:?}"));
        // These scenarios are not about stale names, so the fixtures' claim is left out.
        repo.write(path, text(input).replace(fixtures::CLAIM, "Half done."));
        repo.commit("Hand off");
        transcript.run_all(repo, lines);
    }
    transcript.assert_snapshot(name);
}

fn one_stream() -> Sandbox {
    stream::repository("a", &[("a", "open", "open")])
}

#[test]
fn steps_in_a_chain() {
    let text = |steps: &str| {
        let link = Link::first().with_body("Where We're Going", steps);
        link.with_body("Quick Start for Next Session", "Read the plan.").text
    };
    let path = Link::first().path;
    assert_variants("steps_chain", &Sandbox::new(), &path, &STEPS, text, &["brief", ADVANCE]);
}

#[test]
fn steps_in_a_stream() {
    let text = |steps: &str| stream::text("a", "open").replace(STREAM_STEPS, steps);
    let lines = ["brief", ADVANCE, "advance --step 1 --dry-run"];
    assert_variants("steps_stream", &one_stream(), &stream::path("a"), &STEPS, text, &lines);
}

#[test]
fn steps_in_wai() {
    let (repo, lines) = (Sandbox::new(), ["brief", ADVANCE]);
    assert_variants("steps_wai", &repo, WAI_PATH, &STEPS, fixtures::wai_text, &lines);
}

#[test]
fn steps_in_a_team_template() {
    let (repo, lines) = (fixtures::team(), ["brief", ADVANCE]);
    assert_variants("steps_team", &repo, TEAM_PATH, &STEPS, fixtures::team_text, &lines);
}

#[test]
fn steps_in_a_plain_handoff() {
    let repo = Sandbox::new();
    assert_variants("steps_plain", &repo, "HANDOFF.md", &STEPS, fixtures::plain_text, &["brief"]);
}

#[test]
fn steps_that_the_code_has_overtaken() {
    let mut transcript = Transcript::default();
    for steps in STEPS {
        transcript.heading(&format!("{steps:?}"));
        let text = fixtures::plain_text(&steps.replace("Ship", "Add `read_tokens`"));
        let repo = with_files(&[("HANDOFF.md", &text.replace(fixtures::CLAIM, "Half done."))]);
        transcript.run_all(&repo, &[CHECK, "brief"]);
    }
    transcript.assert_snapshot("steps_overtaken");
}

#[test]
fn steps_in_an_execution_plan() {
    let inputs =
        ["Build", "✅ Build", "~~Build~~", "DONE: Build", "[x] Build", "status", "log", "state"];
    let text = |input: &str| {
        let mut handoff = execution::complete();
        match input {
            "status" => handoff["ordered_execution_plan"][1]["status"] = json!("done"),
            "log" => handoff["progress_log"][0]["item"] = json!("Build"),
            "state" => handoff["current_state"]["done"] = json!(["Measure", "Build"]),
            title => {
                handoff["ordered_execution_plan"][1]["title"] = json!(title);
                handoff["current_state"]["not_started"][0] = json!(title);
            }
        }
        format!("{handoff:#}\n")
    };
    let (repo, lines) = (Sandbox::new(), [CHECK, "brief", ADVANCE]);
    assert_variants("steps_execution", &repo, execution::PATH, &inputs, text, &lines);
}

#[test]
fn none_in_fields() {
    let text = |none: &str| {
        let link = Link::first().with_field("Parent", none).with_field("Prior chain", none);
        link.replace("**Chain:**", &format!("**Branch:** {none}\n**Bead(s):** {none}\n**Chain:**"))
            .text
    };
    let lines = [CHECK, "list --json", ADVANCE];
    assert_variants("none_fields", &Sandbox::new(), &Link::first().path, &NONES, text, &lines);

    let text = |none: &str| {
        let fields = format!("Parent: {none}\nBranch: {none}\nCommit: {none}\nDate:");
        fixtures::plain_text(none).replace("Date:", &fields)
    };
    let lines = [CHECK, "brief", "diff"];
    assert_variants("none_plain", &Sandbox::new(), "HANDOFF.md", &NONES, text, &lines);
}

#[test]
fn none_in_a_chain() {
    let titles = [
        "Key Decisions",
        "User Feedback & Preferences",
        "Where We're Going",
        "Risks & Blockers",
        "Open Questions",
    ];
    let text =
        |none: &str| titles.iter().fold(Link::first(), |link, it| link.with_body(it, none)).text;
    let lines = [CHECK, "brief", ADVANCE];
    assert_variants("none_chain", &Sandbox::new(), &Link::first().path, &NONES, text, &lines);
}

#[test]
fn none_in_a_stream() {
    let text = |none: &str| {
        stream::text("a", "open")
            .replace("source_handoff:", &format!("source_handoff: {none}"))
            .replace("Half done.", &format!("{none}\n\n## Errors Encountered\n\n{none}"))
            .replace("- Keep it small.", none)
    };
    let lines = [CHECK, "brief", "advance --note Halfway --error Timeout --dry-run"];
    assert_variants("none_stream", &one_stream(), &stream::path("a"), &NONES, text, &lines);
}

#[test]
fn none_in_wai() {
    let text = |none: &str| fixtures::wai_text(none).replace("- How large may it grow?", none);
    assert_variants("none_wai", &Sandbox::new(), WAI_PATH, &NONES, text, &["brief", ADVANCE]);
}

#[test]
fn trunks() {
    let text = |branch: &str| format!("# Cache\n\n{branch}\n\n## Next steps\n\n1. Measure.\n");
    let mut transcript = Transcript::default();
    for (trunk, has_origin_head) in [
        ("main", false),
        ("master", false),
        ("trunk", false),
        ("develop", false),
        ("release", false),
        ("release", true),
        ("develop", true),
    ] {
        transcript.heading(&format!("On {trunk}, with origin/HEAD: {has_origin_head}"));
        let repo = Sandbox::without_git();
        repo.git(&["init", "-b", trunk]);
        repo.write("a/HANDOFF.md", text("Date: 2026-01-05"));
        repo.write("b/HANDOFF.md", text("Date: 2026-01-05\nBranch: feature"));
        repo.commit("Hand off");
        repo.git(&["branch", "feature"]);
        if has_origin_head {
            let remote = format!("refs/remotes/origin/{trunk}");
            repo.git(&["branch", "main"]);
            repo.git(&["update-ref", &remote, "HEAD"]);
            repo.git(&["symbolic-ref", "refs/remotes/origin/HEAD", &remote]);
        }
        transcript.run_all(&repo, &["list", "brief", CHECK]);

        transcript.heading("On a topic branch that has its own handoff");
        repo.git(&["switch", "-c", "topic"]);
        repo.write("c/HANDOFF.md", text("Date: 2026-01-05"));
        repo.commit("Hand off the topic");
        transcript.run_all(&repo, &["list", "brief"]);

        transcript.heading("After the merge, with a handoff that names main");
        repo.write("c/HANDOFF.md", text("Date: 2026-01-05\nBranch: topic"));
        repo.write("a/HANDOFF.md", text("Date: 2026-01-05\nBranch: main"));
        repo.commit("Name the branches");
        repo.git(&["switch", trunk]);
        repo.git(&["merge", "--no-ff", "-m", "Merge the topic", "topic"]);
        transcript.run_all(&repo, &["list", "brief", CHECK]);
    }
    transcript.assert_snapshot("trunks");
}

const FRONT_MATTER: [&str; 7] =
    ["usual", "dots", "trailing spaces", "CRLF", "byte order mark", "blank first line", "unclosed"];

fn with_front_matter(text: &str, variant: &str) -> String {
    match variant {
        "dots" => text.replacen("\n---\n", "\n...\n", 1),
        "trailing spaces" => text.replacen("---\n", "---  \n", 2),
        "CRLF" => text.replace('\n', "\r\n"),
        "byte order mark" => format!("\u{feff}{text}"),
        "blank first line" => format!("\n{text}"),
        "unclosed" => text.replacen("\n---\n", "\n", 1),
        _ => text.to_owned(),
    }
}

#[test]
fn front_matter_in_a_stream() {
    let text = |variant: &str| with_front_matter(&stream::text("a", "open"), variant);
    let (path, lines) = (stream::path("a"), [CHECK, "list", "take-over --dry-run", ADVANCE]);
    assert_variants("front_matter_stream", &one_stream(), &path, &FRONT_MATTER, text, &lines);
}

#[test]
fn front_matter_in_wai() {
    let text = |variant: &str| with_front_matter(&fixtures::wai_text("1. Measure."), variant);
    let (repo, lines) = (Sandbox::new(), [CHECK, "list", "brief"]);
    assert_variants("front_matter_wai", &repo, WAI_PATH, &FRONT_MATTER, text, &lines);
}

#[test]
fn front_matter_in_a_plain_handoff() {
    let mut transcript = Transcript::default();
    for variant in FRONT_MATTER {
        transcript.heading(variant);
        let text = format!("---\nbranch: cache\n---\n\n{}", fixtures::plain_text("1. Measure."));
        let skill = "---\nname: handoff\ndescription: Writes a handoff.\n---\n\n# Handoff\n";
        let repo = with_files(&[
            ("HANDOFF.md", &with_front_matter(&text, variant)),
            ("prompts/handoff.md", &with_front_matter(skill, variant)),
        ]);
        // An edit to the front matter alone does not bring the handoff up to date.
        repo.write("HANDOFF.md", repo.read("HANDOFF.md").replace("branch: cache", "branch: main"));
        repo.commit("Correct the branch");
        transcript.run_all(&repo, &[CHECK, "list", "brief"]);
    }
    transcript.assert_snapshot("front_matter_plain");
}

/// Puts a handoff beside the repository and one in `.git`, with a symbolic link to each folder.
fn with_outside_files(repo: Sandbox) -> Sandbox {
    for (folder, link) in [("../outside", "linked"), (".git/inside", "linked-git")] {
        repo.write(&format!("{folder}/HANDOFF.md"), stream::text("x", "open"));
        std::os::unix::fs::symlink(folder, repo.root.join(link)).unwrap();
    }
    repo
}

const PATHS: [&str; 7] = [
    "../outside/HANDOFF.md",
    "../outside/absent.md",
    ".git/inside/HANDOFF.md",
    ".git/absent.md",
    "linked/HANDOFF.md",
    "linked-git/HANDOFF.md",
    "absent/../absent.md",
];

#[test]
fn paths_as_arguments() {
    let repo = with_outside_files(fixtures::chain());
    let mut transcript = Transcript::default();
    for path in PATHS {
        transcript.heading(path);
        for command in [CHECK, "brief", ADVANCE, "generate Eviction --dry-run --parent"] {
            transcript.run(&repo, &format!("{command} {path}"));
        }
    }
    transcript.assert_snapshot("paths_arguments");
}

#[test]
fn paths_in_a_stream_pointer() {
    let (repo, lines) = (with_outside_files(one_stream()), [CHECK, "take-over --dry-run"]);
    let text = |path: &str| format!("{path}\n");
    assert_variants("paths_stream_pointer", &repo, "docs/handoffs/CURRENT", &PATHS, text, &lines);
}

#[test]
fn paths_in_wai() {
    let (repo, lines) = (with_outside_files(fixtures::wai()), [CHECK, "take-over --dry-run"]);
    let (pointer, text) =
        (".wai/projects/app/.pending-resume", |it: &str| format!("../../../{it}"));
    assert_variants("paths_wai_pointer", &repo, pointer, &PATHS, text, &lines);

    let mut transcript = Transcript::default();
    for project in ["../../../outside", "../../.git", ".git", "a/b"] {
        transcript.run(&repo, &format!("generate --project {project} --dry-run"));
    }
    transcript.assert_snapshot("paths_wai_project");
}

#[test]
fn paths_of_new_files() {
    let mut transcript = Transcript::default();
    let repo = with_outside_files(with_files(&[]));
    for folder in ["../outside", ".git/inside", "linked", "linked-git"] {
        transcript.heading(&format!("A template that writes to {folder}"));
        let settings = format!(
            "[template]\npaths = ['{folder}/']\nfile = '{folder}/{{slug}}.md'\n\
             sections = [{{title = 'State'}}]\n"
        );
        repo.write("handoff.toml", settings);
        transcript.run(&repo, "generate Eviction --format team --dry-run");
    }
    transcript.assert_snapshot("paths_new_files");
}
