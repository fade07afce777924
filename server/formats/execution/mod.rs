//! Execution handoffs: one JSON file, with an ordered plan and a log of progress.

mod invalid_plan;
mod plan;
mod template;
mod workflow;

use std::sync::Arc;

use self::template::{METADATA, PLAN, STATE, TEMPLATE};
use super::Format;
use crate::{
    actions::Action,
    model::{
        Anchor, Certainty, DeclaredStatus, Document, FileOrigin, Handoff, MentionIntent, Reader,
        Spanned,
    },
    parse::{self, lookalikes},
    text::{self, date::find_date, json::Node, path::RepoPath, regex},
};

const NAME: &str = "execution";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 20,
    rules: &[&invalid_plan::RULE],
    reader: &Execution,
    workflow: &Execution,
    actions: &[Action::Generate, Action::TakeOver, Action::Advance],
    implied_by: &[],
};

struct Execution;

impl Reader for Execution {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        "handoff/execution-handoff.json"
    }

    fn folders(&self) -> &'static [&'static str] {
        &["handoff", "archive"]
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        path.file_name().starts_with("execution-handoff")
            && path.extension() == "json"
            && path.folder_names().any(|name| name == "handoff")
            && !lookalikes::matches_path(path)
    }

    /// By its keys, since other tools use the name. A file of that name that does not parse has none.
    fn matches_file(&self, path: &RepoPath, text: &str, claim: FileOrigin) -> bool {
        let has = |key: &&&str| text.contains(&format!("\"{key}\""));
        let own =
            [PLAN, METADATA, "starter_prompt", "next_session_rules"].iter().filter(has).count();
        let common = ["objective", "summary", STATE].iter().filter(has).count();
        let is_offered =
            self.matches_path(path) || claim == FileOrigin::Explicit && path.extension() == "json";
        let is_broken = || self.matches_path(path) && text::json::parse(text).is_err();
        is_offered
            && (is_broken()
                || own > 0
                || common == 3
                || common == 2 && self.matches_path(path) && has(&&"objective"))
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        let document = documents.remove(0);
        let mut handoff = parse::json::parse(NAME, TEMPLATE.clone(), document.clone());
        handoff.status = DeclaredStatus::Open;
        let Some(Ok(root)) = &document.outline.json else { return handoff };
        if let Some(metadata) = root.get(METADATA) {
            handoff.date = find_date(metadata.get_str("created_at")).ok();
            handoff.branch = Some(metadata.get_str("branch").trim().to_owned())
                .filter(|branch| !branch.is_empty());
            handoff.commit = regex!(r"^[0-9a-f]{7,64}")
                .find(metadata.get_str("last_commit"))
                .map(|id| id.as_str().to_owned());
            let files =
                metadata.get_array("uncommitted_changes").iter().filter_map(Node::as_scalar);
            handoff.uncommitted_files =
                files.filter_map(parse::uncommitted::parse_status_line).collect();
        }
        let next = plan::next_step(root).filter(|step| !step.title.starts_with("<!--"));
        handoff.next_action = next.map(|step| format!("Step {}: {}", step.id, step.title));
        for step in plan::parse_steps(root) {
            let is_done = step.progress(root) == plan::Progress::Done;
            handoff.logged_steps.push((document.location(step.node.span.clone()), is_done));
        }
        handoff.anchors.extend(plan::parse_steps(root).into_iter().filter_map(|step| {
            let location = document.location(step.node.get("step_id")?.span.clone());
            Some(Anchor {
                id: Spanned { value: step.id, location },
                title: step.title.to_owned(),
                location: document.location(step.node.span.clone()),
                reference_keys: &["depends_on", "step_id"],
                scope: root.span.clone(),
            })
        }));
        let is_deleted = |file: &&Node| {
            regex!(r"(?i)^(?:deleted|removed)(?:$|[^a-z ]| (?:it|the file|file))")
                .is_match(file.get_str("changes"))
        };
        for file in root
            .get_array("modified_files")
            .iter()
            .filter(is_deleted)
            .filter_map(|file| file.get("file"))
        {
            let mentions = handoff
                .mentions
                .iter_mut()
                .filter(|mention| file.span.contains(&mention.location.span.start));
            mentions.for_each(|mention| mention.intent = MentionIntent::Removed);
        }
        // What is yet to be done may name what is yet to be made.
        let ahead = [
            root.get(PLAN),
            root.get(STATE).and_then(|state| state.get("not_started")),
            root.get("starter_prompt"),
        ];
        for mention in &mut handoff.mentions {
            if ahead.iter().flatten().any(|node| node.span.contains(&mention.location.span.start))
                && mention.intent == MentionIntent::Existing
            {
                mention.certainty = Certainty::Incidental;
            }
        }
        handoff
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::testing::{Sandbox, execution};

    fn findings_after(change: impl FnOnce(&mut serde_json::Value)) -> Vec<String> {
        let (repo, mut handoff) = (Sandbox::new(), execution::complete());
        change(&mut handoff);
        repo.write(execution::PATH, format!("{handoff:#}"));
        repo.check()
            .findings
            .iter()
            .map(|f| format!("{} {} {}", f.level, f.rule, f.subject))
            .collect()
    }

    #[test]
    fn only_the_four_fields_that_loading_needs_are_errors() {
        let without = |key: &'static str| {
            findings_after(|handoff| drop(handoff.as_object_mut().unwrap().remove(key)))
        };
        assert_eq!(findings_after(|handoff| handoff["mine"] = json!(1)), [""; 0]);
        assert_eq!(without("summary"), ["error missing-field summary"]);
        assert_eq!(without("risks"), ["info missing-field risks"]);
        assert_eq!(
            findings_after(|handoff| handoff["objective"] = json!([])),
            ["error invalid-field objective"]
        );
        assert_eq!(
            findings_after(|handoff| handoff["objective"] = json!(" ")),
            ["warning empty-section objective"]
        );
        assert_eq!(
            findings_after(|handoff| handoff["progress_log"][0]["status"] = json!("ok")),
            ["warning invalid-field progress_log[0].status"]
        );
    }

    #[test]
    fn the_name_alone_is_not_enough() {
        let repo = Sandbox::new();
        repo.write(execution::PATH, r#"{"summary": "another tool's", "orders": []}"#);
        assert!(repo.check().files.is_empty());
    }

    #[test]
    fn syntax_errors_and_repeated_keys_have_their_place() {
        let whole = format!("{:#}", execution::complete());
        for (text, at, says) in [
            (whole.replace("\"risks\": []", "\"risks\": [\"é\",]"), "]", "trailing comma"),
            ("{".to_owned(), "{", "EOF"),
            (format!("```json\n{whole}\n```"), "`", "code fence"),
            (whole.replace("\"risks\"", "\"summary\""), "\"summary\"", "repeated"),
        ] {
            let repo = Sandbox::new();
            repo.write(execution::PATH, &text);
            let finding = repo.single_finding("invalid-json");
            assert!(
                finding.message().contains(says) && &text[finding.location.span.clone()] == at,
                "{finding:?}"
            );
        }
    }

    #[test]
    fn prose_and_path_fields_go_stale_at_their_exact_place() {
        let (repo, mut handoff) = (Sandbox::new(), execution::complete());
        handoff["summary"] = json!("Said \"é\":\nwarm_up works.");
        handoff["modified_files"] =
            json!([{"file": "src/cache.py", "changes": "added `cool_down`"}]);
        handoff["ordered_execution_plan"][1]["files"] = json!(["src/planned.py"]);
        let text = format!("{handoff:#}");
        repo.write(execution::PATH, &text);
        repo.write("src/cache.py", "def warm_up(): cool_down()\n");
        repo.commit("Hand off");
        assert!(repo.check().findings.is_empty());
        repo.remove("src/cache.py");
        let locations: Vec<_> =
            repo.check().findings.into_iter().map(|finding| &text[finding.location.span]).collect();
        assert_eq!(locations, ["warm_up", "src/cache.py", "cool_down"]);
    }
}
