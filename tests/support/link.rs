//! Builds a valid chain handoff, into which a test can introduce one problem.

use std::ops::Range;

/// One handoff of a chain.
#[derive(Clone, Debug)]
pub struct Link {
    pub path: String,
    pub text: String,
    seq: u32,
}

fn file_name(seq: u32) -> String {
    format!("HANDOFF_cache_step-{seq}_2026-01-{:02}.md", seq + 4)
}

impl Link {
    pub fn first() -> Self {
        Self::at(1)
    }

    /// Returns the next handoff of the chain. It does not inherit any edits to this one.
    pub fn next(&self) -> Self {
        Self::at(self.seq + 1)
    }

    fn at(seq: u32) -> Self {
        let none = "none — first in chain".to_owned();
        let ancestors: String =
            (1..seq).map(|earlier| format!("`{}` > ", file_name(earlier))).collect();
        let (parent, prior_chain, since_section) = match seq {
            1 => (none.clone(), none, ""),
            _ => (
                format!("`{}`", file_name(seq - 1)),
                ancestors + "this",
                "## Since Last Handoff\n\n- The plan held.\n\n",
            ),
        };
        let points: String =
            (1..=10).map(|n| format!("- Shard {n} passes `make check`.\n")).collect();
        let text = format!(
            "# Cache, step {seq}\n\n**Date:** 2026-01-{:02}\n**Status:** IN PROGRESS\n\
             **Chain:** `cache` seq `{seq}`\n**Parent:** {parent}\n**Prior chain:** {prior_chain}\n\n{since_section}\
             ## The Goal\n\nMake reads fast.\n\n\
             ## Where We Are\n\n{points}\n\
             ## What We Tried\n\n- A lock.\n- A queue.\n- Both.\n\n\
             ## Key Decisions\n\n- Keep the queue, not the lock.\n- Keep it small.\n\n\
             ## Evidence & Data\n\n- Reads take 4 ms.\n\n\
             ## Files Changed\n\n- Only the cache.\n\n\
             ## User Feedback & Preferences\n\n- Be brief.\n- Ask first.\n\n\
             ## Where We're Going\n\n1. Measure eviction.\n\n\
             ## Risks & Blockers\n\nNone\n\n\
             ## Open Questions\n\nNone\n\n\
             ## Quick Start for Next Session\n\nNext action: time the eviction test.\n",
            seq + 4
        );
        Self { path: format!("plans/handoffs/{}", file_name(seq)), text, seq }.of_length(170)
    }

    pub fn name(&self) -> String {
        self.path.rsplit('/').next().unwrap().to_owned()
    }

    /// Changes the file name.
    pub fn named(self, name: &str) -> Self {
        Self { path: format!("plans/handoffs/{name}"), ..self }
    }

    /// Pads the "Evidence & Data" section so that the handoff has this many lines.
    pub fn of_length(self, lines: usize) -> Self {
        let bare = self.with_body("Evidence & Data", "- Reads take 4 ms.");
        let runs: Vec<_> = (bare.text.lines().count()..=lines)
            .map(|n| format!("- Run {n} took 4 ms in all."))
            .collect();
        bare.with_body("Evidence & Data", &runs.join("\n"))
    }

    pub fn replace(self, old: &str, new: &str) -> Self {
        assert!(self.text.contains(old), "{old}");
        Self { text: self.text.replacen(old, new, 1), ..self }
    }

    fn section(&self, title: &str) -> Range<usize> {
        let start = self.text.find(&format!("## {title}\n")).unwrap();
        start..self.text[start..].find("\n## ").map_or(self.text.len(), |end| start + end + 1)
    }

    /// Removes a section.
    pub fn without(mut self, title: &str) -> Self {
        self.text.replace_range(self.section(title), "");
        self
    }

    pub fn with_body(mut self, title: &str, body: &str) -> Self {
        self.text.replace_range(self.section(title), &format!("## {title}\n\n{body}\n\n"));
        self
    }

    /// Adds a line at the top of a section.
    pub fn with_line(self, title: &str, line: &str) -> Self {
        self.replace(&format!("## {title}\n\n"), &format!("## {title}\n\n{line}\n"))
    }

    fn field(&self, name: &str) -> String {
        format!(
            "{}\n",
            self.text.lines().find(|line| line.starts_with(&format!("**{name}:**"))).unwrap()
        )
    }

    pub fn with_field(self, name: &str, value: &str) -> Self {
        let old = self.field(name);
        self.replace(&old, &format!("**{name}:** {value}\n"))
    }

    pub fn without_field(self, name: &str) -> Self {
        let old = self.field(name);
        self.replace(&old, "")
    }
}
