//! Execution handoffs: one JSON file, with an ordered plan and a log of progress.

mod invalid_plan;
mod plan;
mod template;
mod workflow;

use std::sync::Arc;

use self::template::{DECISIONS, FILES, METADATA, PLAN, STATE, TEMPLATE};
use super::Format;
use crate::{
    model::{
        Anchor, Certainty, DeclaredStatus, Document, EndStatus, FileOrigin, Handoff, Mention,
        MentionIntent, Reader, Spanned,
    },
    parse::{self, lookalikes, uncommitted::parse_status_line},
    text::{self, date::find_date, json::Node, path::RepoPath, regex},
};

const NAME: &str = "execution";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 20,
    rules: &[&invalid_plan::RULE],
    reader: &Execution,
    workflow: &Execution,
    actions: &[],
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

    /// Recognizes a handoff by its keys, because other tools use the same file name. Invalid JSON
    /// at the usual path is accepted too, so that its syntax error is reported.
    fn matches_file(&self, path: &RepoPath, text: &str, origin: FileOrigin) -> bool {
        let has = |key: &str| text.contains(&format!("\"{key}\""));
        let has_unique_key =
            [PLAN, METADATA, "starter_prompt", "next_session_rules"].into_iter().any(has);
        if self.matches_path(path) {
            let has_common_keys = has("objective") && (has("summary") || has(STATE));
            return has_unique_key || has_common_keys || text::json::parse(text).is_err();
        }
        let has_all_common_keys = ["objective", "summary", STATE].into_iter().all(has);
        origin == FileOrigin::Explicit
            && path.extension() == "json"
            && (has_unique_key || has_all_common_keys)
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        let document = documents.remove(0);
        let mut handoff = parse::json::parse(NAME, TEMPLATE.clone(), document.clone());
        handoff.status = DeclaredStatus::Open;
        let Some(Ok(root)) = &document.outline.json else { return handoff };
        if let Some(metadata) = root.get(METADATA) {
            read_metadata(&mut handoff, metadata);
        }
        let next = plan::next_step(root).ok().filter(|step| !plan::is_placeholder(step.title));
        handoff.next_action = next.map(|step| Spanned {
            value: format!("Step {}: {}", step.id, step.title),
            location: document.location(step.node.span.clone()),
        });
        for step in plan::parse_steps(root) {
            let location = document.location(step.node.span.clone());
            handoff.logged_steps.push((location.clone(), step.is_done()));
            let files = step.node.get("files").filter(|_| step.is_done());
            handoff.finished_work.extend(files.map(|list| document.location(list.span.clone())));
            let Some(id) = step.node.get("step_id") else { continue };
            handoff.anchors.push(Anchor {
                id: Spanned { value: step.id, location: document.location(id.span.clone()) },
                title: step.title.to_owned(),
                location,
                reference_keys: &["depends_on", "step_id"],
                scope: root.span.clone(),
            });
        }
        let lists = [root.get_path(&[STATE, "done"]), root.get(FILES)].into_iter().flatten();
        handoff.finished_work.extend(lists.map(|list| document.location(list.span.clone())));
        if handoff.end_status == EndStatus::Ongoing && plan::is_complete(root) {
            handoff.end_status = EndStatus::Reported;
        }
        let decisions = root.get_array(DECISIONS).iter().filter(|it| plan::must_preserve(it));
        handoff.binding_items = decisions.map(|it| document.location(it.span.clone())).collect();
        classify_mentions(handoff.mentions_mut(), root);
        handoff
    }
}

fn read_metadata(handoff: &mut Handoff, metadata: &Node) {
    handoff.date = find_date(metadata.get_str("created_at")).ok();
    let branch = metadata.get_str("branch").trim();
    handoff.branch = (!branch.is_empty()).then(|| branch.to_owned());
    let commit = regex!(r"^[0-9a-f]{7,64}").find(metadata.get_str("last_commit"));
    handoff.commit = commit.map(|id| id.as_str().to_owned());
    let files = metadata.get_array("uncommitted_changes").iter().filter_map(Node::as_scalar);
    handoff.uncommitted_files = files.filter_map(parse_status_line).collect();
}

/// Marks the mentions that need not exist: deleted files, and names in work that is still to do.
fn classify_mentions(mentions: &mut [Mention], root: &Node) {
    let deletion = regex!(r"(?i)^(?:deleted|removed)(?:$|[^a-z ]| (?:it|the file|file))");
    let deleted =
        root.get_array(FILES).iter().filter(|it| deletion.is_match(it.get_str("changes")));
    let deleted: Vec<_> = deleted.map(|entry| entry.get("file")).collect();
    let future =
        [root.get(PLAN), root.get_path(&[STATE, "not_started"]), root.get("starter_prompt")];
    for mention in mentions {
        let contains_mention = |node: &&Node| node.span.contains(&mention.location.span.start);
        if deleted.iter().flatten().any(contains_mention) {
            mention.intent = MentionIntent::Removed;
        } else if mention.intent == MentionIntent::Existing
            && future.iter().flatten().any(contains_mention)
        {
            mention.certainty = Certainty::Incidental;
        }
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
    fn only_problems_with_required_keys_are_errors() {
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
    fn the_file_name_alone_does_not_make_a_handoff() {
        let repo = Sandbox::new();
        repo.write(execution::PATH, r#"{"summary": "another tool's", "orders": []}"#);
        assert!(repo.check().files.is_empty());
    }

    #[test]
    fn syntax_errors_and_repeated_keys_are_reported_at_their_position() {
        let whole = format!("{:#}", execution::complete());
        for (text, token, expected) in [
            (whole.replace("\"risks\": []", "\"risks\": [\"é\",]"), "]", "trailing comma"),
            ("{".to_owned(), "{", "EOF"),
            (format!("```json\n{whole}\n```"), "`", "code fence"),
            (whole.replace("\"risks\"", "\"summary\""), "\"summary\"", "repeated"),
        ] {
            let repo = Sandbox::new();
            repo.write(execution::PATH, &text);
            let finding = repo.single_finding("invalid-json");
            assert!(
                finding.message().contains(expected)
                    && &text[finding.location.span.clone()] == token,
                "{finding:?}"
            );
        }
    }

    #[test]
    fn stale_references_in_prose_and_paths_have_exact_spans() {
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
