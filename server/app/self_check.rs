//! Checks the handoff that an action creates, with the rules that need no history.

use super::{Project, run_rules};
use crate::{
    actions::Plan,
    edit::Change,
    evidence::Evidence,
    model::{Handoff, Level, SectionContent},
};

/// Returns a summary of the findings in the plan's new handoff, and the zero-based line of the
/// first prompt that the author has to fill in. Returns `None` if the plan creates no handoff.
pub fn self_check(project: &Project, plan: &Plan) -> Option<(String, usize)> {
    let (path, text) = plan.new_handoff()?;
    let to_buffer = |change: &Change| Some((change.path().clone(), change.new_text()?.into()));
    let after = project.with_buffers(&plan.changes.iter().filter_map(to_buffer).collect());
    let entry = after.workspace.entry_for(path)?;
    let mut evidence = Evidence::default();
    evidence.set_session(&entry, plan.session.clone());
    let findings = run_rules(entry, true, &evidence);

    let passes = findings.iter().all(|finding| finding.level < Level::Warning);
    let mut summary = format!("Self-check: {}", if passes { "passed" } else { "not passed yet" });
    for finding in &findings {
        summary += &format!("\n  {}[{}]: {}", finding.level, finding.rule, finding.message());
    }
    summary.extend(plan.next_hint.filter(|_| passes).map(|hint| format!("\n{hint}")));
    let offset = first_prompt_offset(entry.handoff()).unwrap_or(0).min(text.len());
    Some((summary, entry.main_document().lines.line_of(offset)))
}

fn first_prompt_offset(handoff: &Handoff) -> Option<usize> {
    if let Some(prompt) = handoff.open_prompts.first() {
        return Some(prompt.location.span.start);
    }
    let mut from_template = handoff.sections.iter().filter(|section| section.spec.is_some());
    let section = from_template.find(|section| section.content == SectionContent::Placeholder)?;
    let comments = handoff.main_document().outline.comments_from(section.body.span.start);
    Some(comments.first()?.start)
}
