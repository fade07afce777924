//! The project's memory: four files that every context shares. Entries are appended, once.

mod book;
mod learning;

use anyhow::Result;
pub use book::Memory;
pub use learning::{from_build, from_code_specs, from_discovery, from_plan, from_spec};

use super::state::Context;
use crate::{actions::Desk, text::regex};

const FACTS: &str = "key_facts.md";
pub const DECISIONS: &str = "decisions.md";
const ISSUES: &str = "issues.md";
const BUGS: &str = "bugs.md";

/// "ADR-001: Title (date)", in the order of the file.
pub fn adr_titles(desk: &Desk, context: &Context) -> Result<Vec<String>> {
    let text = desk.read(&context.notes.child(DECISIONS))?.unwrap_or_default();
    let headings = regex!(r"(?mR)^#{2,4} +(ADR-[0-9]+.*)$").captures_iter(&text);
    Ok(headings.map(|found| found[1].trim().to_owned()).collect())
}
