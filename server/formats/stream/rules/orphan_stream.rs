use super::{set_status_fix, status_location};
use crate::{
    formats::stream::{
        NAME,
        status::Status,
        streams::{Streams, add_index_row},
    },
    model::{Finding, Fix, HandoffKind, Level, Safety},
    rules::{Rule, RuleContext, RuleInput},
};

pub static RULE: Rule = Rule {
    name: "orphan-stream",
    level: Level::Info,
    input: RuleInput::Workspace,
    summary: "An unfinished stream that nobody is keeping track of.",
    explanation: "\
Its status is `orphan`, or neither the pointer nor the index knows of it, so its next steps will
never be taken.

**Fix:** the editor offers to add its row, or to mark it paused or superseded. `handoff
take-over` also offers to merge it into the active stream.",
    check: |context| check(context).into_iter().collect(),
};

fn check(context: &RuleContext) -> Option<Finding> {
    let (stream, streams) = (context.handoff, Streams(context.handoff.workspace));
    if stream.format != NAME || stream.kind != HandoffKind::Regular || stream.is_archived() {
        return None;
    }
    let finding = RULE.finding(&status_location(stream), stream.path().as_str());
    if streams.is_unlisted(stream) {
        let index = streams.index_of(stream.path())?;
        let fix = Fix::new(
            "Add it to the index",
            Safety::Suggested,
            index.path(),
            vec![add_index_row(index.main_document(), &stream)?],
        );
        let problem = format!("This stream is unfinished, and {} does not list it", index.path());
        return Some(Finding { fixes: vec![fix], ..finding.with_message(problem, "Add its row") });
    }
    let fixes =
        [Status::Paused, Status::Superseded].map(|status| set_status_fix(stream, status)).into();
    let finding = finding.with_message(
        "This stream is marked as an orphan",
        "Pause it, supersede it, or merge it into the active stream",
    );
    (streams.status(&stream) == Status::Orphan).then_some(Finding { fixes, ..finding })
}
