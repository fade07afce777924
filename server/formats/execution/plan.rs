//! The steps of the plan, and how far each has come.

use super::template::PLAN;
use crate::text::json::Node;

pub struct Step<'a> {
    pub node: &'a Node,
    pub id: String,
    pub title: &'a str,
}

impl<'a> Step<'a> {
    pub fn dependencies(&self) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
        self.node.list("depends_on").iter().filter_map(|node| Some((node.scalar()?, node)))
    }
}

/// A step without an id goes by its place in the order.
pub fn steps(root: &Node) -> Vec<Step<'_>> {
    let step = |(number, node): (usize, _)| {
        let id = Node::get(node, "step_id")
            .and_then(Node::scalar)
            .map_or(number.to_string(), str::to_owned);
        Step { node, id, title: node.scalar().unwrap_or(node.text("title")) }
    };
    (1..).zip(root.list(PLAN)).map(step).collect()
}
