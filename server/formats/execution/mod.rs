//! Execution handoffs: one JSON file, with an ordered plan and a log of progress.

mod invalid_plan;
mod plan;
mod template;
mod workflow;

use std::sync::Arc;

use self::template::{METADATA, PLAN, STATE, TEMPLATE};
use crate::{
    model::{Anchor, Certainty, Claim, Document, Format, Handoff, Stance, Standing, Stated},
    reading::{self, lookalikes},
    rules::Rule,
    text::{self, date::find_date, json::Node, path::RepoPath, regex},
};

pub struct Execution;

pub const RULES: &[&Rule] = &[&invalid_plan::RULE];

const NAME: &str = "execution";

impl Format for Execution {
    fn name(&self) -> &'static str {
        NAME
    }

    fn whereabouts(&self) -> &'static str {
        "handoff/execution-handoff.json"
    }

    fn folders(&self) -> &'static [&'static str] {
        &["handoff", "archive"]
    }

    fn expects(&self, path: &RepoPath) -> bool {
        path.file_name().starts_with("execution-handoff")
            && path.extension() == "json"
            && path.folder_names().any(|name| name == "handoff")
            && !lookalikes::by_path(path)
    }

    /// By its keys, since other tools use the name. A file of that name that does not parse has none.
    fn claims(&self, path: &RepoPath, text: &str, claim: Claim) -> bool {
        let has = |key: &&&str| text.contains(&format!("\"{key}\""));
        let own =
            [PLAN, METADATA, "starter_prompt", "next_session_rules"].iter().filter(has).count();
        let common = ["objective", "summary", STATE].iter().filter(has).count();
        let is_offered = self.expects(path) || claim == Claim::Named && path.extension() == "json";
        let is_broken = || self.expects(path) && text::json::parse(text).is_err();
        is_offered
            && (is_broken()
                || own > 0
                || common == 3
                || common == 2 && self.expects(path) && has(&&"objective"))
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        let document = documents.remove(0);
        let mut handoff = reading::json::read(NAME, TEMPLATE.clone(), document.clone());
        handoff.standing = Standing::Open;
        let Some(Ok(root)) = &document.outline.json else { return handoff };
        if let Some(metadata) = root.get(METADATA) {
            handoff.date = find_date(metadata.text("created_at")).ok();
            handoff.branch =
                Some(metadata.text("branch").trim().to_owned()).filter(|branch| !branch.is_empty());
            handoff.commit = regex!(r"^[0-9a-f]{7,64}")
                .find(metadata.text("last_commit"))
                .map(|id| id.as_str().to_owned());
            let files = metadata.list("uncommitted_changes").iter().filter_map(Node::scalar);
            handoff.uncommitted = files.filter_map(reading::uncommitted::path_of).collect();
        }
        let next = plan::next(root).filter(|step| !step.title.starts_with("<!--"));
        handoff.next_action = next.map(|step| format!("Step {}: {}", step.id, step.title));
        let finished = plan::steps(root)
            .into_iter()
            .filter(|step| step.progress(root) == plan::Progress::Done);
        handoff.finished = finished.map(|step| document.place(step.node.span.clone())).collect();
        handoff.anchors.extend(plan::steps(root).into_iter().filter_map(|step| {
            let place = document.place(step.node.get("step_id")?.span.clone());
            Some(Anchor {
                id: Stated { value: step.id, place },
                title: step.title.to_owned(),
                whole: document.place(step.node.span.clone()),
                cited_under: &["depends_on", "step_id"],
                scope: root.span.clone(),
            })
        }));
        let is_deleted = |file: &&Node| {
            regex!(r"(?i)^(?:deleted|removed)(?:$|[^a-z ]| (?:it|the file|file))")
                .is_match(file.text("changes"))
        };
        for file in root
            .list("modified_files")
            .iter()
            .filter(is_deleted)
            .filter_map(|file| file.get("file"))
        {
            let mentions = handoff
                .mentions
                .iter_mut()
                .filter(|mention| file.span.contains(&mention.place.span.start));
            mentions.for_each(|mention| mention.stance = Stance::ReportsRemoval);
        }
        // What is yet to be done may name what is yet to be made.
        let ahead = [
            root.get(PLAN),
            root.get(STATE).and_then(|state| state.get("not_started")),
            root.get("starter_prompt"),
        ];
        for mention in &mut handoff.mentions {
            if ahead.iter().flatten().any(|node| node.span.contains(&mention.place.span.start))
                && mention.stance == Stance::Asserts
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

    fn findings(change: impl FnOnce(&mut serde_json::Value)) -> Vec<String> {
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
            findings(|handoff| drop(handoff.as_object_mut().unwrap().remove(key)))
        };
        assert_eq!(findings(|handoff| handoff["mine"] = json!(1)), [""; 0]);
        assert_eq!(without("summary"), ["error missing-field summary"]);
        assert_eq!(without("risks"), ["info missing-field risks"]);
        assert_eq!(
            findings(|handoff| handoff["objective"] = json!([])),
            ["error invalid-field objective"]
        );
        assert_eq!(
            findings(|handoff| handoff["objective"] = json!(" ")),
            ["warning empty-section objective"]
        );
        assert_eq!(
            findings(|handoff| handoff["progress_log"][0]["status"] = json!("ok")),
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
            let finding = repo.only("invalid-json");
            assert!(
                finding.message().contains(says) && &text[finding.place.span.clone()] == at,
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
        let places: Vec<_> =
            repo.check().findings.into_iter().map(|finding| &text[finding.place.span]).collect();
        assert_eq!(places, ["warm_up", "src/cache.py", "cool_down"]);
    }
}
