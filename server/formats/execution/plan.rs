//! Reads the steps of an execution plan, and works out the progress of each.

use strum::{Display, EnumString, IntoStaticStr};

use super::template::{LOG, PLAN, STATE};
use crate::{
    model::Marks,
    text::{json, json::Node, keywords, regex},
};

pub struct Step<'a> {
    /// The whole handoff, because its log and `current_state` record the step's progress.
    root: &'a Node,
    pub node: &'a Node,
    /// The `step_id`, or the step's position in the plan if it has none.
    pub id: String,
    pub title: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Progress {
    Done,
    Partial,
    #[strum(to_string = "pending", serialize = "not_started")]
    Pending,
}

/// A step's entry in one of the lists of `current_state`.
pub struct StateEntry<'a> {
    pub list: Progress,
    pub index: usize,
    pub text: &'a str,
}

impl Progress {
    pub const ALL: [Self; 3] = [Self::Done, Self::Partial, Self::Pending];

    /// Returns the key of the list in `current_state` for items with this progress.
    pub fn state_key(self) -> &'static str {
        if self == Self::Pending { "not_started" } else { self.into() }
    }

    pub fn state_items(self, root: &Node) -> &[Node] {
        root.get_path(&[STATE, self.state_key()]).map_or(&[], Node::items)
    }
}

pub fn is_placeholder(text: &str) -> bool {
    text.starts_with("<!--")
}

/// Returns `entry[key]`, or `entry` itself if it is a scalar instead of an object.
pub fn entry_text<'a>(entry: &'a Node, key: &str) -> &'a str {
    entry.as_scalar().unwrap_or(entry.get_str(key))
}

fn step_id(node: &Node) -> Option<&str> {
    node.get("step_id")?.as_scalar()
}

pub fn parse_steps(root: &Node) -> Vec<Step<'_>> {
    let to_step = |(number, node): (usize, _)| {
        let id = step_id(node).map_or(number.to_string(), str::to_owned);
        Step { root, node, id, title: entry_text(node, "title") }
    };
    (1..).zip(root.get_array(PLAN)).map(to_step).collect()
}

impl<'a> Step<'a> {
    pub fn dependencies(&self) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
        self.node.get_array("depends_on").iter().filter_map(|node| Some((node.as_scalar()?, node)))
    }

    pub fn files(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.node.get_array("files").iter().filter_map(Node::as_scalar)
    }

    /// Returns whether `item` is this step's title, ignoring case, punctuation and a remark after
    /// the title, as in "Add tests (half done)".
    pub fn matches_title(&self, item: &str) -> bool {
        let normalize =
            |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let is_title =
            |text: &str| normalize(text) == normalize(self.title) && !normalize(text).is_empty();
        let mut remarks = regex!(r": | [—–-] | \(").find_iter(item);
        item == self.title || is_title(item) || remarks.any(|at| is_title(&item[..at.start()]))
    }

    /// Returns whether an item of `current_state` stands for this step, perhaps in other words. It
    /// must resemble this step more than any other.
    pub fn is_meant_by(&self, item: &str) -> bool {
        let words = keywords::extract_set(item);
        let similarity = |step: &Step| {
            let title = keywords::extract_set(step.title);
            let shared = title.intersection(&words).count();
            let is_close = shared * 2 >= title.len().max(words.len())
                && (shared == title.len().min(words.len()) || shared > 2);
            match step.matches_title(item) {
                true => usize::MAX,
                false if is_close => 100 * shared / title.union(&words).count().max(1),
                false => 0,
            }
        };
        let (own, steps) = (similarity(self), parse_steps(self.root));
        let mut others = steps.iter().filter(|other| other.node.span != self.node.span);
        own == usize::MAX || own > 0 && others.all(|other| similarity(other) < own)
    }

    /// Returns the progress from the log, or else from `current_state`, or else from the title.
    pub fn progress(&self) -> Progress {
        let from_title =
            if Marks::parse(self.title).is_done() { Progress::Done } else { Progress::Pending };
        self.logged_progress().or_else(|| self.listed_progress()).unwrap_or(from_title)
    }

    fn logged_progress(&self) -> Option<Progress> {
        let entries = self.root.get_array(LOG).iter().filter(|entry| match step_id(entry) {
            Some(id) => id == self.id,
            None => self.matches_title(entry.get_str("item")),
        });
        entries.rev().find_map(|entry| entry.get_str("status").parse().ok())
    }

    /// Returns the progress that the lists in `current_state` give for this step. Returns `None` if
    /// several steps share its title, because the lists name steps by title only.
    fn listed_progress(&self) -> Option<Progress> {
        let entry = Progress::ALL.into_iter().find_map(|list| self.find_in(list))?;
        let titles = self.root.get_array(PLAN).iter().map(|step| entry_text(step, "title"));
        (titles.filter(|title| self.matches_title(title)).count() == 1).then_some(entry.list)
    }

    pub fn find_in(&self, list: Progress) -> Option<StateEntry<'a>> {
        self.entries(list).find(|entry| self.matches_title(entry.text))
    }

    pub fn find_reworded(&self, list: Progress) -> Option<StateEntry<'a>> {
        self.entries(list).find(|entry| self.is_meant_by(entry.text))
    }

    fn entries(&self, list: Progress) -> impl Iterator<Item = StateEntry<'a>> {
        let items = list.state_items(self.root).iter().enumerate();
        items.filter_map(move |(index, item)| {
            Some(StateEntry { list, index, text: item.as_scalar()? })
        })
    }

    pub fn is_done(&self) -> bool {
        self.progress() == Progress::Done
    }

    pub fn unmet_dependencies(&self) -> Vec<&str> {
        let steps = parse_steps(self.root);
        let is_done = |id: &&str| steps.iter().any(|other| other.id == *id && other.is_done());
        self.dependencies().map(|(id, _)| id).filter(|id| !is_done(id)).collect()
    }
}

/// Returns the first open step whose dependencies are done, or a message that says why none is.
pub fn next_step(root: &Node) -> Result<Step<'_>, &'static str> {
    next_step_after(root, |_| false)
}

/// Works like `next_step`, and also takes the steps that `looks_done` accepts as done.
pub fn next_step_after(
    root: &Node,
    looks_done: impl Fn(&Step) -> bool,
) -> Result<Step<'_>, &'static str> {
    let mut reason = "All steps are done.";
    let skipped: Vec<_> =
        parse_steps(root).into_iter().filter(&looks_done).map(|step| step.id).collect();
    for step in parse_steps(root).into_iter().filter(|step| !step.is_done() && !looks_done(step)) {
        if step.unmet_dependencies().iter().all(|id| skipped.iter().any(|done| done == id)) {
            return Ok(step);
        }
        reason = "Every open step has an unfinished dependency; run `handoff check` for details.";
    }
    Err(if root.get_array(PLAN).is_empty() { "The plan has no steps." } else { reason })
}

/// Returns whether every step is done, and `current_state` lists no other work.
pub fn is_complete(root: &Node) -> bool {
    let steps = parse_steps(root);
    !steps.is_empty() && steps.iter().all(Step::is_done) && unplanned_items(root).is_empty()
}

/// Returns the unfinished items of `current_state` that stand for no step of the plan.
pub fn unplanned_items(root: &Node) -> Vec<&str> {
    let steps = parse_steps(root);
    let lists = [Progress::Partial, Progress::Pending].into_iter();
    let items = lists.flat_map(|list| list.state_items(root)).filter_map(Node::as_scalar);
    items.filter(|item| !steps.iter().any(|step| step.is_meant_by(item))).collect()
}

pub fn must_preserve(decision: &Node) -> bool {
    matches!(decision.get("must_preserve").map(|it| &it.value), Some(json::Value::Bool(true)))
}
