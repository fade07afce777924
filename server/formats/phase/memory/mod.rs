//! Maintains the project's memory: four append-only files that all contexts share.

mod record;
mod writer;

use anyhow::Result;
pub use record::{record_build, record_code_specs, record_discovery, record_plan, record_specs};
pub use writer::MemoryWriter;

use super::state::Context;
use crate::{actions::FileOverlay, text::regex};

const FACTS: &str = "key_facts.md";
pub const DECISIONS: &str = "decisions.md";
const ISSUES: &str = "issues.md";
const BUGS: &str = "bugs.md";

/// Returns the ADR headings, such as "ADR-001: Title (date)", in file order.
pub fn adr_titles(overlay: &FileOverlay, context: &Context) -> Result<Vec<String>> {
    let text = overlay.read(&context.notes_dir.child(DECISIONS))?.unwrap_or_default();
    let headings = regex!(r"(?mR)^#{2,4} +(ADR-[0-9]+.*)$").captures_iter(&text);
    Ok(headings.map(|found| found[1].trim().to_owned()).collect())
}
