//! The format of handoffs in wai projects, which the `wai` tool also reads and writes.

mod template;
mod workflow;

use std::sync::Arc;

use self::template::TEMPLATE;
use super::Format;
use crate::{
    model::{Document, FileOrigin, Handoff, Reader},
    parse::{self, lookalikes, pointer},
    text::{path::RepoPath, regex},
};

const NAME: &str = "wai";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 30,
    rules: &[],
    reader: &Wai,
    workflow: &Wai,
    actions: &[],
    implied_by: &["--project"],
};

struct Wai;

const POINTER_FILE: &str = ".pending-resume";

impl Reader for Wai {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        ".wai/projects/*/handoffs/*.md"
    }

    fn folders(&self) -> &'static [&'static str] {
        &[".wai"]
    }

    fn should_search(&self, folder: &RepoPath) -> bool {
        folder.folder_names().any(|name| name == ".wai")
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        let location = regex!(
            r"(?:^|/)\.wai/(?:projects|archives)/[^/]+/(?:handoffs/(?:\.?archive/)?[^/]+\.md|\.pending-resume)$"
        );
        let Some((above, _)) = path.as_str().split_once(".wai/") else { return false };
        location.is_match(path.as_str())
            && path.file_stem() != "README"
            && !lookalikes::matches_path(&RepoPath::new(&format!("{above}.wai")))
    }

    fn matches_file(&self, path: &RepoPath, _text: &str, _origin: FileOrigin) -> bool {
        self.matches_path(path)
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        let path = documents[0].path.clone();
        if path.file_name() == POINTER_FILE {
            return pointer::parse(NAME, documents.remove(0), &path.parent());
        }
        let mut handoff = parse::parse_markdown(NAME, TEMPLATE.clone(), documents);
        // The second file of a day ends in `_2`, or in `-1` if an older version of wai wrote it.
        let counter =
            regex!(r"[a-z](?:-([0-9]{1,4})|(?:_9)?_([0-9]{1,4}))$").captures(path.file_stem());
        let number = |group| counter.as_ref()?.get(group)?.as_str().parse::<u32>().ok();
        handoff.order_in_day = number(1).map(|n| n + 1).or(number(2)).unwrap_or(0);
        handoff.continues_previous = true;
        handoff
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    const FOLDER: &str = ".wai/projects/app/handoffs";

    fn handoff_text(body: &str) -> String {
        let sections = [
            "What Was Done",
            "Key Decisions",
            "Gotchas & Surprises",
            "Open Questions",
            "Next Steps",
        ];
        let sections: String = sections.map(|title| format!("## {title}\n\n{body}\n\n")).concat();
        format!(
            "---\ndate: 2026-01-05\nproject: app\nphase: plan\n---\n\n# Session \
             Handoff\n\n{sections}## Context\n\n<!-- none -->\n\n`in_a_listing`\n"
        )
    }

    #[test]
    fn an_untouched_template_is_reported_once() {
        let repo = Sandbox::new();
        repo.write(&format!("{FOLDER}/2026-01-05-session-end.md"), handoff_text("<!-- ? -->"));
        assert_eq!(
            repo.check().findings.iter().map(|f| f.rule).collect::<Vec<_>>(),
            ["empty-section"]
        );
    }

    #[test]
    fn the_latest_handoff_and_the_pointer_target_are_live() {
        let repo = Sandbox::new();
        for suffix in ["", "-1", "_3", "_10"] {
            repo.write(
                &format!("{FOLDER}/2026-01-05-session-end{suffix}.md"),
                handoff_text("None"),
            );
        }
        repo.write(".wai/archives/old/handoffs/2026-02-01-session-end.md", handoff_text("None"));
        repo.write(".wai/projects/app/.pending-resume", "handoffs/2026-01-05-session-end-1.md");
        repo.commit("Hand off");
        let report = repo.check();
        let live: Vec<_> = report
            .files
            .iter()
            .map(|file| file.path.file_stem().trim_start_matches("2026-01-05-session-end"))
            .collect();
        assert_eq!((live, report.findings.len()), (vec!["-1", "_10"], 0));
    }

    #[test]
    fn the_fix_adds_the_project_and_unquotes_the_date() {
        let (repo, path) = (Sandbox::new(), format!("{FOLDER}/2026-01-05-session-end.md"));
        repo.write(
            &path,
            handoff_text("None")
                .replace("project: app\n", "")
                .replace("2026-01-05", "\"2026-01-05\""),
        );
        assert_eq!(repo.finding_summaries("invalid-field"), ["error date"]);
        repo.fix();
        assert_eq!(repo.read(&path), handoff_text("None"));
    }
}
