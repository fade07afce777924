//! Finds the commands with which a handoff says that its work can be checked.

use itertools::Itertools;

use crate::{
    model::{Handoff, Role},
    text::{markdown::BlockKind, regex},
};

/// Stands in a Quick Start where the author has yet to give the command.
pub const COMMAND_PROMPT: &str = "#   (add the command that tests this work)";

/// Returns the commands under the "Verify" label of a Quick Start.
pub fn quick_start_commands(handoff: &Handoff) -> Vec<String> {
    let labelled = regex!(
        r"(?miR)^# *(?:verif|test|validat)[^\r\n]*\r?\n(?:#  [^\r\n]*\r?\n)*((?:[^#\s`~][^\r\n]*\r?\n)+)|^[-* ]*verify[^:\r\n]{0,20}:[* ]*`([^`\r\n]+)`"
    );
    let texts = handoff.outer_sections(Role::QuickStart).map(|section| handoff.text(&section.body));
    let found = texts.flat_map(|text| labelled.captures_iter(text));
    let lines = found.filter_map(|it| it.get(1).or(it.get(2))).flat_map(|it| it.as_str().lines());
    // This command prints the briefing, and tests nothing.
    lines.filter(|line| line.trim() != "handoff take-over").map(str::to_owned).collect()
}

/// Returns each command of the tables of commands and outcomes, with the last outcome given for it.
pub fn last_outcomes(handoff: &Handoff) -> Vec<(String, String)> {
    let head = regex!(r"(?i)^\|? *command *\| *(?:outcome|result)");
    let row = regex!(r"^\|? *((?:\\.|[^|\\])+?) *\| *((?:\\.|[^|\\])*?) *(?:\||$)");
    let (mut outcomes, mut is_in_table) = (Vec::new(), false);
    for document in &handoff.documents {
        for block in &document.outline.blocks {
            let line = document.line_at(block.span.start).trim();
            match block.kind {
                BlockKind::TableRow if is_in_table => {
                    outcomes.extend(row.captures(line).map(|cells| {
                        let outcome =
                            if cells[2].is_empty() { "no outcome given" } else { &cells[2] };
                        (cells[1].replace("\\|", "|"), outcome.replace("\\|", "|"))
                    }))
                }
                BlockKind::TableRow => {}
                _ => is_in_table = block.kind == BlockKind::TableHead && head.is_match(line),
            }
        }
    }
    outcomes.into_iter().rev().unique_by(|(command, _)| command.clone()).collect()
}

/// Returns whether the handoff gives any command that checks its work.
pub fn has_command(handoff: &Handoff) -> bool {
    let runner = regex!(
        r"(?m)(?:`|^[ $]*|&& )(?:[!-~]+=[!-~]+ )*(?:\./[!-~]|pytest|tox|jest|vitest|rspec|phpunit|ctest|(?:npm|pnpm|yarn|bun|npx|cargo|go|make|just|python3?|uv|poetry|mvn|gradle|dotnet|swift|xcodebuild|mix|bundle|deno|node|bash|sh|curl|docker) [-a-z])"
    );
    let mut sections = handoff
        .all_sections()
        .filter(|it| matches!(it.role, Role::QuickStart | Role::State | Role::Evidence));
    !quick_start_commands(handoff).is_empty()
        || !handoff.current_sections(Role::Verification).is_empty()
        || sections.any(|section| runner.is_match(handoff.text(&section.body)))
}
