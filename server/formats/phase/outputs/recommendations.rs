//! Parses a plan's Design Recommendations, which say what must be designed before engineering.

use itertools::Itertools;

use super::Plan;
use crate::{
    formats::phase::state::DesignItem,
    parse::passage::{Part, Passage, PassageKind},
    text::{Span, regex},
};

/// The most numbers taken from one range. A longer range is a typo, or is not a range of tasks.
const MAX_RANGE: usize = 1000;

/// Parses task numbers and ranges, such as `3`, `Tasks 3-8` or `2, 4 and 6 to 7`.
pub fn parse_task_numbers(text: &str) -> Vec<u32> {
    let range = regex!(
        r"(?i)([0-9]{1,6})(?:\.[0-9]+|[a-z]\b)?(?: *(?:[-–—]|to|through) *(?:task *|t)?([0-9]{1,6})(?:\.[0-9]+)?)?"
    );
    let ranges = range.captures_iter(text).filter_map(|found| {
        let first: u32 = found[1].parse().ok()?;
        let last = found.get(2).map_or(Ok(first), |last| last.as_str().parse()).ok()?;
        Some(first..=last.max(first))
    });
    ranges.flat_map(|range| range.take(MAX_RANGE)).unique().collect()
}

/// Finds a phrase that asks for design, such as "design required", and is not negated.
fn find_design_flag(text: &str) -> Option<Span> {
    let flag = regex!(
        r"(?ix)(?<no>(?:\b(?:no|not|without)|n['’]t)\ +(?:\w+\ +)?)?
        \[?(?:design\ (?:is\ )?(?:required|needed|recommended)|(?:needs?|requires?)\ (?:a\ |some\ )?design(?:\ pass)?)\]?
        (?<denied>[*_]*[:?][*_\ ]*(?:no|false)[*_]*(?:\ *[^\w\s]|\s*$))?"
    );
    let found = flag.captures_iter(text).find(|it| it.name("no").or(it.name("denied")).is_none());
    Some(found?.get_match().range())
}

fn has_design_flag(text: &str) -> bool {
    find_design_flag(text).is_some()
}

/// Returns whether a point asks for design, either itself or through the group that it is in.
fn needs_design(point: &Passage, is_group_flagged: bool) -> bool {
    if point.kind == PassageKind::Row
        && let Some(answer) = point.find_text(&["design required", "needs design"])
    {
        return regex!(r"(?i)^\W*(?:y|true|required)|[✅✓]").is_match(&answer);
    }
    match point.find_text(&["recommendation"]) {
        Some(recommendation) => has_design_flag(&recommendation),
        None => is_group_flagged || has_design_flag(&point.to_markdown()),
    }
}

/// Removes the punctuation and parentheses that are left when a part of `text` has been cut out.
fn trim_leftovers(text: &str) -> String {
    let text = regex!(r"\(\W*\)").replace_all(text, "");
    let text = text.trim_matches(|c: char| c.is_whitespace() || "*_:—–-·|".contains(c));
    regex!(r"^\(([^()]*)\)|\s*\($").replace(text, "$1").into_owned()
}

/// Parses a row, list item or subsection as a design item. Labelled fields are preferred. Without
/// them, the title runs to the first separator or design flag, and the reason follows.
fn parse_item(point: &Passage) -> Option<DesignItem> {
    let text = point.to_markdown();
    let task_list = regex!(
        r"(?i)\btasks? *#?[0-9]+(?:\.[0-9]+|[a-z]\b)?(?:(?: *[-–—,&] *| +(?:and|to) +|, and )(?:task )?[0-9]+(?:\.[0-9]+|[a-z]\b)?)*"
    );
    let tasks = point.find_text(&["tasks", "task"]).filter(|cell| regex!("[0-9]").is_match(cell));
    let tasks = tasks.or_else(|| Some(task_list.find(&text)?.as_str().to_owned()));

    let mut text = trim_leftovers(&task_list.replace(&text, ""));
    if let Some(Span { start: 0, end }) = find_design_flag(&text) {
        text = trim_leftovers(&text[end..]);
    }
    let separator = regex!(r"\*\*|: | [—–] |\n").find(&text).map_or(text.len(), |it| it.start());
    let flag = find_design_flag(&text).unwrap_or(separator..separator);
    let title = point.find_text(&["item name", "item", "name"]);
    let title = trim_leftovers(title.as_deref().unwrap_or(&text[..separator.min(flag.start)]));
    let title = if title.is_empty() { tasks.clone()? } else { title };
    let reason = point.find_text(&["rationale", "reason", "why"]);
    let reason = reason.unwrap_or_else(|| trim_leftovers(&text[flag.end..]));
    Some(DesignItem::new(&title, parse_task_numbers(&tasks.unwrap_or_default()), &reason))
}

/// Returns the points that could be design items, at any depth, and whether each needs design.
fn collect_candidates(section: &Passage, is_flagged: bool) -> Vec<(Passage, bool)> {
    let parts = section.parts();
    // A line such as "The following items need design:" flags the whole list below it.
    let intro = section.text.lines().next().unwrap_or_default();
    let is_flagged = is_flagged
        || intro.starts_with(char::is_alphabetic)
            && intro.ends_with(':')
            && has_design_flag(intro)
            && parts.iter().all(|part| part.passage.kind == PassageKind::Item);
    let labels = parts.iter().map(|it| &it.passage).filter(|it| it.kind == PassageKind::Paragraph);
    let flagged_labels = labels.filter(|label| has_design_flag(&label.title));
    let flagged_points: Vec<_> = flagged_labels.flat_map(Passage::items).collect();

    let mut candidates = Vec::new();
    for point in section.items() {
        if is_group(&point) {
            candidates.extend(collect_candidates(&point, has_design_flag(&point.title)));
        } else if point.kind != PassageKind::Paragraph || !point.title.is_empty() {
            let is_wanted = needs_design(&point, is_flagged || flagged_points.contains(&point));
            candidates.push((point, is_wanted));
        }
    }
    candidates
}

/// Returns whether a point groups several candidates, rather than being a candidate itself.
fn is_group(point: &Passage) -> bool {
    let is_flagged_list = point.text.starts_with(['-', '*', '1']) && has_design_flag(&point.title);
    let is_item_field = |part: &Part| part.passage.title_matches(&["recommendation", "rationale"]);
    (point.kind == PassageKind::Section || point.kind == PassageKind::Item && is_flagged_list)
        && !point.parts().iter().any(is_item_field)
        && point.items().iter().any(|inner| inner.kind != PassageKind::Paragraph)
}

impl Plan {
    /// Returns the items that are flagged for design, or `None` if the plan does not clearly say.
    pub fn recommendations(&self) -> Option<Vec<DesignItem>> {
        let section =
            self.output.body.find_part(&["design recommendations", "design recommendation"])?;
        let mut points = collect_candidates(&section, false);
        // If there is a table, any other text is only a remark about its rows.
        let has_rows = points.iter().any(|(point, _)| point.kind == PassageKind::Row);
        points.retain(|(point, _)| (point.kind == PassageKind::Row) == has_rows);
        let wanted = points.iter().filter(|(_, is_wanted)| *is_wanted);
        let items: Vec<_> = wanted.filter_map(|(point, _)| parse_item(point)).collect();
        let says_no = |text: &str| regex!(r"(?i)\b(?:ready|none|no)\b|n['’]t\b").is_match(text);
        let needs_none = says_no(&section.text)
            && (has_rows || !has_design_flag(&section.text))
            && points.iter().all(|(point, _)| says_no(&point.to_markdown()));
        (needs_none || !items.is_empty()).then(|| merge_duplicates(items))
    }
}

/// Merges the items that have the same title, and adds a number to any other duplicate `name`.
pub fn merge_duplicates(items: Vec<DesignItem>) -> Vec<DesignItem> {
    let mut merged: Vec<DesignItem> = Vec::new();
    for mut item in items {
        if let Some(same) = merged.iter_mut().find(|it| it.display_name == item.display_name) {
            same.tasks.extend(item.tasks);
            if same.reason != item.reason {
                same.reason += &format!(" {}", item.reason);
            }
            continue;
        }
        while merged.iter().any(|other| other.name == item.name) {
            item.name = format!("{}_{}", item.name, merged.len() + 1);
        }
        merged.push(item);
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::phase::outputs::Output;

    const TABLE_HEADER: &str = "| Task(s) | Item Name | Recommendation | Rationale |\n|-|-|-|-|\n";

    fn parse_items(text: &str) -> Option<Vec<String>> {
        let body = Passage::new("", &format!("## 6.5 Design Recommendations\n\n{text}"));
        let plan = Plan {
            output: Output { path: Default::default(), exists: true, body },
            tasks: Vec::new(),
        };
        let describe =
            |item: &DesignItem| format!("{} {:?} {}", item.name, item.tasks, item.reason);
        Some(plan.recommendations()?.iter().map(describe).collect())
    }

    #[test]
    fn an_item_is_parsed_from_every_layout() {
        for text in [
            &format!(
                "{TABLE_HEADER}| Tasks 3-4, 7 | Sync & Merge | **DESIGN REQUIRED** | Unclear |\n\n**Note:** design required first."
            ),
            &format!(
                "### Design Recommendations\n{TABLE_HEADER}| 3, 4, 7 | Sync & Merge | Design recommended | Unclear |\n| 1 | UI | Ready | x |"
            ),
            "| Task | Item | Design Required | Why |\n|-|-|-|-|\n| 3-4, 7 | Sync & Merge | Yes | Unclear |\n| 1 | UI | No | x |",
            "- **Sync & Merge** (Tasks 3, 4 and 7): DESIGN REQUIRED — Unclear\n- Task 1 doesn't need design.",
            "- Tasks 3–4, 7: Sync & Merge — design required: Unclear\n\nThose marked DESIGN REQUIRED go first.",
            "**DESIGN REQUIRED:**\n- Sync & Merge (Tasks 3-4, 7): Unclear\n\n**Ready for execution:**\n- UI",
            "- **DESIGN REQUIRED**\n  - Sync & Merge (Tasks 3-4, 7): Unclear\n- **Ready**\n  - UI",
            "- Tasks 3-4, 7 (Sync & Merge): needs a design pass — Unclear\n- UI — Design required: No",
            "- [DESIGN REQUIRED] Sync & Merge (Tasks 3-4, 7): Unclear",
            "- **DESIGN REQUIRED**: Sync & Merge (Tasks 3-4, 7) — Unclear",
            "The following items need design:\n- Sync & Merge (Tasks 3-4, 7): Unclear",
            "### Design Required\n- Tasks 3-4, 7: Sync & Merge — Unclear\n### Ready\n- UI",
            "### Sync & Merge\n- **Tasks**: 3-4, 7\n- **Recommendation**: DESIGN REQUIRED\n- **Rationale**: Unclear",
        ] {
            assert_eq!(
                parse_items(text),
                Some(vec!["sync_merge [3, 4, 7] Unclear".into()]),
                "{text}"
            );
        }
    }

    #[test]
    fn nothing_is_skipped_unless_the_plan_says_so() {
        let ready = format!(
            "{TABLE_HEADER}| 1 | A | Ready | Design required later |\n| 2 | B | No design required | - |"
        );
        assert_eq!((parse_items(&ready), parse_items("None.")), (Some(vec![]), Some(vec![])));
        assert_eq!(parse_items(&format!("{ready}\n| 3 | C | Think first | x |")), None);
        assert_eq!(parse_items("The cache needs design, and no other part does."), None);
    }

    #[test]
    fn a_subtask_counts_as_its_task() {
        assert_eq!(parse_task_numbers("Tasks 3.1-3.4, 3.6 and 5a-7"), [3, 5, 6, 7]);
        let items = parse_items("- Tasks 3.1-3.4, 5a: Sync — design required: Unclear");
        assert_eq!(items, Some(vec!["sync [3, 5] Unclear".into()]));
    }

    #[test]
    fn numbered_names_are_unique() {
        let items = ["A", "A 3", "a!"].map(|title| DesignItem::new(title, Vec::new(), ""));
        assert!(merge_duplicates(items.into()).iter().map(|item| &item.name).all_unique());
    }

    #[test]
    fn a_negated_flag_does_not_hide_a_later_flag() {
        assert_eq!(parse_items("No design is needed for the UI. The cache needs design."), None);
    }
}
