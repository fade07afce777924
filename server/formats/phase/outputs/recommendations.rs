//! Which of its tasks a plan wants designed first.

use super::Plan;
use crate::{
    actions::file_names,
    formats::phase::state::DesignItem,
    parse::passage::{Passage, PassageKind},
    text::{Span, phrase::collapse_whitespace, regex},
};

/// A longer range is a slip, or no range of tasks.
const MAX_RANGE: usize = 1000;

/// Of `3`, `Tasks 3-8` and `2, 4 and 6 to 7`.
pub fn parse_task_numbers(text: &str) -> Vec<u32> {
    let range = regex!(
        r"(?i)([0-9]{1,6})(?:\.[0-9]+)?(?: *(?:[-–—]|to|through) *(?:task *|t)?([0-9]{1,6}))?"
    );
    let ends = range.captures_iter(text).filter_map(|found| {
        let first: u32 = found[1].parse().ok()?;
        Some(first..=found.get(2).map_or(Ok(first), |last| last.as_str().parse()).ok()?.max(first))
    });
    ends.flat_map(|range| range.take(MAX_RANGE)).collect()
}

pub fn new_item(title: &str, tasks: Vec<u32>, reason: &str) -> DesignItem {
    let name =
        file_names::slugify(title, usize::MAX).map_or("item".to_owned(), |it| it.replace('-', "_"));
    DesignItem {
        name,
        display_name: collapse_whitespace(title),
        tasks,
        reason: collapse_whitespace(reason),
        ..DesignItem::default()
    }
}

/// Where `text` asks for design.
fn find_design_flag(text: &str) -> Option<Span> {
    let flag = regex!(
        r"(?ix)(?<no>(?:\b(?:no|not|without)|n['’]t)\ +(?:\w+\ +)?)?
        \[?(?:design\ (?:is\ )?(?:required|needed|recommended)|(?:needs?|requires?)\ (?:a\ |some\ )?design(?:\ pass)?)\]?
        (?<denied>[*_]*[:?][*_\ ]*(?:no|false)[*_]*(?:\ *[^\w\s]|\s*$))?"
    );
    let found =
        flag.captures(text).filter(|found| found.name("no").or(found.name("denied")).is_none());
    Some(found?.get_match().range())
}

/// The item of a row, a list item or a subsection. `is_flagged` is set below a title that asks for
/// design.
fn parse_flagged_item(point: &Passage, is_flagged: bool) -> Option<DesignItem> {
    let whole = point.to_markdown();
    let wanted = match (
        point.find_text(&["design required", "needs design"]),
        point.find_text(&["recommendation"]),
    ) {
        (Some(answer), _) if point.kind == PassageKind::Row => {
            regex!(r"(?i)^\W*(?:y|true|required)|[✅✓]").is_match(&answer)
        }
        (_, Some(verdict)) => find_design_flag(&verdict).is_some(),
        _ => is_flagged || find_design_flag(&whole).is_some(),
    };
    let cited =
        regex!(r"(?i)\btasks? *#?[0-9]+(?:(?: *[-–—,&] *| +(?:and|to) +|, and )(?:task )?[0-9]+)*");
    let tasks =
        point.find_text(&["tasks", "task"]).filter(|it| it.contains(|c: char| c.is_ascii_digit()));
    let tasks = tasks.or(cited.find(&whole).map(|it| it.as_str().to_owned()));
    let bare = |text: &str| {
        let text = regex!(r"\(\W*\)").replace_all(text, "");
        let text = text.trim_matches(|c: char| c.is_whitespace() || "*_:—–-·|".contains(c));
        regex!(r"^\(([^()]*)\)|\s*\($").replace(text, "$1").into_owned()
    };
    let uncited = bare(&cited.replace(&whole, ""));
    let leading = find_design_flag(&uncited).filter(|span| span.start == 0);
    let uncited = leading.map_or(uncited.clone(), |span| bare(&uncited[span.end..]));
    let end = find_design_flag(&uncited)
        .into_iter()
        .chain(regex!(r"\*\*|: | [—–] |\n").find(&uncited).map(|it| it.range()));
    let end = end.map(|span| span.start).min().unwrap_or(uncited.len());
    let title =
        point.find_text(&["item name", "item", "name"]).unwrap_or(uncited[..end].to_owned());
    let title = Some(bare(&title)).filter(|title| !title.is_empty()).or(tasks.clone())?;
    let rest = || bare(&uncited[find_design_flag(&uncited).map_or(end, |span| span.end)..]);
    let reason = point.find_text(&["rationale", "reason", "why"]).unwrap_or_else(rest);
    wanted.then(|| new_item(&title, parse_task_numbers(&tasks.unwrap_or_default()), &reason))
}

/// Each point that could be an item, however they are grouped, and whether its group asks for design.
fn collect_candidates(section: &Passage, is_flagged: bool) -> Vec<(Passage, bool)> {
    let groups =
        section.parts().into_iter().filter(|part| part.passage.kind == PassageKind::Paragraph);
    let flagged: Vec<_> = groups
        .filter(|it| find_design_flag(&it.passage.title).is_some())
        .flat_map(|it| it.passage.items())
        .collect();
    let is_flagged = is_flagged
        || section.text.lines().next().is_some_and(|it| {
            it.starts_with(char::is_alphabetic)
                && it.ends_with(':')
                && find_design_flag(it).is_some()
                && section.parts().iter().all(|part| part.passage.kind == PassageKind::Item)
        });
    let each = section.items().into_iter().flat_map(|point| {
        let is_group = point
            .parts()
            .iter()
            .all(|part| !part.passage.title_matches(&["recommendation", "rationale"]))
            && point.items().iter().any(|inner| inner.kind != PassageKind::Paragraph);
        match point.kind {
            PassageKind::Section if is_group => {
                collect_candidates(&point, find_design_flag(&point.title).is_some())
            }
            PassageKind::Item
                if is_group
                    && point.text.starts_with(['-', '*', '1'])
                    && find_design_flag(&point.title).is_some() =>
            {
                collect_candidates(&point, true)
            }
            PassageKind::Paragraph if point.title.is_empty() => Vec::new(),
            _ => vec![(point.clone(), is_flagged || flagged.contains(&point))],
        }
    });
    each.collect()
}

impl Plan {
    /// The items that it flags for design. `None` where it does not say.
    pub fn recommendations(&self) -> Option<Vec<DesignItem>> {
        let section =
            self.output.body.find_part(&["design recommendations", "design recommendation"])?;
        let mut points = collect_candidates(&section, false);
        // A remark below a table speaks of its rows.
        let has_rows = points.iter().any(|(point, _)| point.kind == PassageKind::Row);
        points.retain(|(point, _)| (point.kind == PassageKind::Row) == has_rows);
        let items: Vec<_> = points
            .iter()
            .filter_map(|(point, is_flagged)| parse_flagged_item(point, *is_flagged))
            .collect();
        let says_no = |text: &str| regex!(r"(?i)\b(?:ready|none|no)\b|n['’]t\b").is_match(text);
        let is_clear = says_no(&section.text)
            && find_design_flag(&section.text).is_none_or(|_| has_rows)
            && points.iter().all(|(point, _)| says_no(&point.to_markdown()));
        (is_clear || !items.is_empty()).then(|| merge_duplicates(items))
    }
}

/// Items of one name are one item.
pub fn merge_duplicates(items: Vec<DesignItem>) -> Vec<DesignItem> {
    let mut all: Vec<DesignItem> = Vec::new();
    for mut item in items {
        if let Some(same) = all.iter_mut().find(|other| other.display_name == item.display_name) {
            same.tasks.extend(item.tasks);
            if same.reason != item.reason {
                same.reason += &format!(" {}", item.reason);
            }
            continue;
        }
        if all.iter().any(|other| other.name == item.name) {
            item.name = format!("{}_{}", item.name, all.len() + 1);
        }
        all.push(item);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::{super::Output, *};

    const TABLE_HEADER: &str = "| Task(s) | Item Name | Recommendation | Rationale |\n|-|-|-|-|\n";

    fn parse_items(text: &str) -> Option<Vec<String>> {
        let body = Passage::new("", &format!("## 6.5 Design Recommendations\n\n{text}"));
        let plan = Plan {
            output: Output { path: Default::default(), exists: true, body },
            tasks: Vec::new(),
        };
        Some(
            plan.recommendations()?
                .iter()
                .map(|it| format!("{} {:?} {}", it.name, it.tasks, it.reason))
                .collect(),
        )
    }

    #[test]
    fn one_item_in_every_shape() {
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
}
