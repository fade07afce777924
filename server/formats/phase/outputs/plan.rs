//! The plan: its tasks, and which of them it wants designed first.

use anyhow::Result;

use super::{
    super::{
        stage::PLAN,
        state::{Context, Item},
    },
    Output,
};
use crate::{
    actions::{Desk, naming},
    reading::passage::Passage,
    repo,
    text::{phrase::unwrapped, regex},
};

/// A longer range is a slip, or no range of tasks.
const MAX_RANGE: usize = 1000;

pub struct Plan {
    pub output: Output,
    pub tasks: Vec<Task>,
}

pub struct Task {
    /// As written: `3`, `3a` or `3.1`.
    pub id: String,
    pub number: u32,
    pub title: String,
    pub body: Passage,
}

impl Task {
    pub fn of(passage: &Passage) -> Option<Self> {
        let heading = regex!(
            r"(?i)^\W*(?:[0-9.]+ +)?task *#?(([0-9]{1,6})(?:[a-z]|\.[0-9]+)?)\b[*:.—– -]*(.*)$"
        );
        let found = heading.captures(&passage.title)?;
        let flag = regex!(r"(?i)[*_ —-]*[(\[]?design required[)\]]?[*_]*|\*\*$");
        Some(Self {
            id: found[1].to_owned(),
            number: found[2].parse().ok()?,
            title: flag.replace_all(&found[3], "").trim().to_owned(),
            body: passage.clone(),
        })
    }

    pub fn label(&self) -> String {
        format!("Task {}: {}", self.id, self.title).trim_end_matches([':', ' ']).to_owned()
    }

    /// What it is, or else how its text begins.
    pub fn description(&self) -> Option<String> {
        let first = || Some(self.body.points().first()?.whole());
        self.body.field(&["description", "approach"]).or_else(first)
    }

    pub fn as_item(&self) -> Item {
        let title = if self.title.is_empty() { self.label() } else { self.title.clone() };
        item(&title, vec![self.number], "Chosen by the user.")
    }
}

/// Of `3`, `Tasks 3-8` and `2, 4 and 6 to 7`.
pub fn task_numbers(text: &str) -> Vec<u32> {
    let range = regex!(
        r"(?i)([0-9]{1,6})(?:\.[0-9]+)?(?: *(?:[-–—]|to|through) *(?:task *|t)?([0-9]{1,6}))?"
    );
    let ends = range.captures_iter(text).filter_map(|found| {
        let first: u32 = found[1].parse().ok()?;
        Some(first..=found.get(2).map_or(Ok(first), |last| last.as_str().parse()).ok()?.max(first))
    });
    ends.flat_map(|range| range.take(MAX_RANGE)).collect()
}

fn item(title: &str, tasks: Vec<u32>, reason: &str) -> Item {
    let name = naming::slug(title, usize::MAX).map_or("item".to_owned(), |it| it.replace('-', "_"));
    Item {
        name,
        display_name: unwrapped(title),
        tasks,
        reason: unwrapped(reason),
        ..Item::default()
    }
}

/// `None` for a row or a list item that does not ask for design.
fn flagged(point: &Passage) -> Option<Item> {
    let flag = regex!(
        r"(?i)(?<no>\b(?:no|not|without) +(?:\w+ +)?)?[*_]*(?:design (?:is )?(?:required|needed)|(?:needs?|requires?) design)[*_]*"
    );
    let whole = point.whole();
    let verdict = point.field(&["recommendation"]).unwrap_or(whole.clone());
    let found = flag.captures(&verdict).filter(|found| found.name("no").is_none())?;
    let cited =
        regex!(r"(?i)\btasks? *#?[0-9]+(?:(?: *[-–—,&] *| +(?:and|to) +|, and )(?:task )?[0-9]+)*");
    let tasks =
        point.field(&["tasks", "task"]).or(cited.find(&whole).map(|it| it.as_str().to_owned()));
    let bare = |text: &str| {
        text.trim_matches(|c: char| c.is_whitespace() || "*_:—–-·|".contains(c)).replace("()", "")
    };
    let lead = whole.split(found.get_match().as_str()).next().unwrap_or_default();
    let title =
        point.field(&["item name", "item", "name"]).unwrap_or(cited.replace(lead, "").into_owned());
    let reason = point.field(&["rationale", "reason", "why"]);
    let title = Some(bare(&bare(&title))).filter(|title| !title.is_empty()).or(tasks.clone())?;
    Some(item(
        &title,
        task_numbers(&tasks.unwrap_or_default()),
        &reason.unwrap_or_else(|| bare(&verdict[found.get_match().end()..])),
    ))
}

impl Plan {
    pub fn read(desk: &Desk, context: &Context) -> Result<Self> {
        let output = Output::read(desk, context.file(PLAN))?;
        Ok(Self { tasks: output.tasks(), output })
    }

    pub fn digest(&self) -> String {
        repo::digest(&self.output.body.text)
    }

    pub fn objective(&self) -> Option<String> {
        self.output.body.field(&["objective", "objectives", "goal"])
    }

    pub fn decisions(&self) -> Vec<Passage> {
        self.output.all(&["decisions"])
    }

    pub fn tasks_of<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Task> {
        self.tasks.iter().filter(|task| item.tasks.contains(&task.number))
    }

    /// The items that it flags for design. `None` where it does not say.
    pub fn recommendations(&self) -> Option<Vec<Item>> {
        let section =
            self.output.body.part(&["design recommendations", "design recommendation"])?;
        let points = section.points();
        // A remark below a table speaks of its rows.
        let has_rows = points.iter().any(Passage::is_row);
        let items: Vec<_> =
            points.iter().filter(|it| it.is_row() == has_rows).filter_map(flagged).collect();
        let says_no = regex!(r"(?i)\b(?:ready|none|no)\b").is_match(&section.text);
        (says_no || !items.is_empty()).then(|| distinct(items))
    }
}

/// Items of one name are one item.
pub fn distinct(items: Vec<Item>) -> Vec<Item> {
    let mut all: Vec<Item> = Vec::new();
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
    use super::*;

    #[test]
    fn a_flag_in_a_row_or_a_list_item() {
        let head = "| Task(s) | Item Name | Recommendation | Rationale |\n|-|-|-|-|\n";
        let found = |text: &str| {
            let items =
                Passage::new("", text).points().iter().filter_map(flagged).collect::<Vec<_>>();
            items.into_iter().map(|it| (it.name, it.tasks, it.reason)).collect::<Vec<_>>()
        };
        for text in [
            &format!("{head}| Tasks 3-4, 7 | Sync & Merge | **DESIGN REQUIRED** | Unclear |"),
            "- **Sync & Merge** (Tasks 3, 4 and 7): DESIGN REQUIRED — Unclear",
            "- Tasks 3–4, 7: Sync & Merge — design required: Unclear",
        ] {
            assert_eq!(
                found(text),
                [("sync_merge".into(), vec![3, 4, 7], "Unclear".into())],
                "{text}"
            );
        }
        assert_eq!(
            found(&format!(
                "{head}| 1 | A | Ready | Design required later |\n| 2 | B | No design required | - |"
            )),
            []
        );
    }
}
