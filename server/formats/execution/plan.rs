//! The steps of the plan, and how far each has come.

use super::template::{LOG, PLAN, STATE};
use crate::{
    model::Marks,
    text::{json::Node, regex},
};

pub struct Step<'a> {
    pub node: &'a Node,
    pub id: String,
    pub title: &'a str,
}

impl<'a> Step<'a> {
    pub fn dependencies(&self) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
        self.node.get_array("depends_on").iter().filter_map(|node| Some((node.as_scalar()?, node)))
    }
}

/// A step without an id goes by its place in the order.
pub fn parse_steps(root: &Node) -> Vec<Step<'_>> {
    let step = |(number, node): (usize, _)| {
        let id = Node::get(node, "step_id")
            .and_then(Node::as_scalar)
            .map_or(number.to_string(), str::to_owned);
        Step { node, id, title: node.as_scalar().unwrap_or(node.get_str("title")) }
    };
    (1..).zip(root.get_array(PLAN)).map(step).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Done,
    Partial,
    Pending,
}

impl Progress {
    pub const ALL: [Self; 3] = [Self::Done, Self::Partial, Self::Pending];

    /// As the log has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Partial => "partial",
            Self::Pending => "pending",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|progress| {
            [progress.name(), progress.state_key()].iter().any(|own| own.eq_ignore_ascii_case(name))
        })
    }

    /// Its list in `current_state`.
    pub fn state_key(self) -> &'static str {
        if self == Self::Pending { "not_started" } else { self.name() }
    }
}

impl Step<'_> {
    /// Whether an item is this step's title, whatever its case and punctuation, with any remark.
    pub fn matches_title(&self, item: &str) -> bool {
        let bare = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let is_title = |text: &str| bare(text) == bare(self.title) && !bare(text).is_empty();
        let mut remarks = regex!(r": | [—–-] | \(").find_iter(item);
        item == self.title
            || is_title(item)
            || remarks.any(|remark| is_title(&item[..remark.start()]))
    }

    /// The last entry of the log that has its id, or no id and its title; else the list that it is
    /// in, else the marks in its title.
    pub fn progress(&self, root: &Node) -> Progress {
        let is_its = |entry: &&Node| {
            entry
                .get("step_id")
                .and_then(Node::as_scalar)
                .map_or_else(|| self.matches_title(entry.get_str("item")), |id| id == self.id)
        };
        let logged = root
            .get_array(LOG)
            .iter()
            .filter(is_its)
            .filter_map(|entry| Progress::parse(entry.get_str("status")))
            .next_back();
        // Of two steps with one title, a list cannot say which it means.
        let is_sole = || {
            root.get_array(PLAN)
                .iter()
                .filter(|other| {
                    self.matches_title(other.as_scalar().unwrap_or(other.get_str("title")))
                })
                .count()
                == 1
        };
        let lists_it = |progress: &Progress| {
            root.get(STATE).is_some_and(|state| {
                state
                    .get_array(progress.state_key())
                    .iter()
                    .filter_map(Node::as_scalar)
                    .any(|item| self.matches_title(item))
            })
        };
        logged.or_else(|| Progress::ALL.into_iter().find(lists_it).filter(|_| is_sole())).unwrap_or(
            if Marks::parse(self.title).is_done() { Progress::Done } else { Progress::Pending },
        )
    }

    /// The ids that it depends on and that are not done.
    pub fn unmet_dependencies(&self, root: &Node) -> Vec<&str> {
        let all = parse_steps(root);
        let is_done = |id: &&str| {
            all.iter().any(|other| other.id == *id && other.progress(root) == Progress::Done)
        };
        self.dependencies().map(|(id, _)| id).filter(|id| !is_done(id)).collect()
    }
}

/// The first step that is not done and waits for none.
pub fn next_step(root: &Node) -> Option<Step<'_>> {
    parse_steps(root).into_iter().find(|step| {
        step.progress(root) != Progress::Done && step.unmet_dependencies(root).is_empty()
    })
}

/// Why there is no next step.
pub fn no_step_reason(root: &Node) -> &'static str {
    match &parse_steps(root)[..] {
        [] => "The plan has no steps.",
        all if all.iter().all(|step| step.progress(root) == Progress::Done) => {
            "All steps are done."
        }
        _ => "Every open step waits for another; `handoff check` says why.",
    }
}
