//! Checks the handoff that an action creates, with the rules that need no history.

use super::{Project, run_rules};
use crate::{
    actions::{Plan, Selection},
    edit::Change,
    evidence::Evidence,
    model::Level,
};

/// Returns a summary of the findings in the plan's new handoff, and the first prompt that the
/// author has to fill in. Returns `None` if the plan creates no handoff.
pub fn self_check(project: &Project, plan: &Plan) -> Option<(String, Selection)> {
    let (path, _) = plan.new_handoff()?;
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
    Some((summary, Selection::first_prompt(&entry)))
}
