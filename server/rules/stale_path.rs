use super::{Rule, RuleContext, RuleInput, staleness};
use crate::{
    code::SymbolRef,
    edit::Splice,
    evidence::{GoneSymbol, Presence},
    model::{Finding, Level, Mention, Safety},
    parse::links,
    text::{path::RepoPath, regex},
};

pub static RULE: Rule = Rule {
    name: "stale-path",
    level: Level::Warning,
    input: RuleInput::History,
    summary: "A file was there when the handoff was written, and is gone.",
    explanation: "\
Paths count in code spans, links, lists, tables and code blocks. A partial path such as
`auth/store.rs` is there as long as any path ends that way. A file that git ignores, or that
lies in a submodule, is never reported. Levels are as for `stale-identifier`.

A committed `path:line` whose line has moved is info.

**Fix:** writes the new path, where the removing commit moved the file, or the new line
number. `--fix` is as careful as with a name, and also leaves to the editor a range of lines, a
moved file that is cited with a line, and a line in a file with uncommitted changes.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let paths = context
        .handoff
        .mentions
        .iter()
        .filter(|m| matches!(m.target, SymbolRef::Path(_)) && !m.reports_removal());
    let findings =
        paths.filter_map(|mention| match context.evidence.presence(&context.handoff, mention) {
            Presence::Stale { gone, .. } => Some(gone_file_finding(context, mention, gone)),
            Presence::LineMoved { from, to, is_committed } => {
                moved_line_finding(context, mention, (*from, *to), *is_committed)
            }
            _ => None,
        });
    findings.collect()
}

fn gone_file_finding(context: &RuleContext, mention: &Mention, gone: &GoneSymbol) -> Finding {
    let (finding, path) =
        (staleness::build_finding(&RULE, context, mention, &gone.removal), mention.target.text());
    let change = staleness::describe_removal(&gone.removal);
    let Some(renamed) = &gone.renamed else {
        return finding.with_message(
            format!("`{path}` is gone: {change} removed it"),
            "Update the line, or say that it was removed",
        );
    };
    let (written, to) = (context.handoff.text(&mention.location), RepoPath::new(&renamed.to));
    let before = &context.handoff.document(&mention.location).text[..mention.location.span.start];
    let is_link = before.ends_with("](") || before.ends_with("](<");
    let folder = mention.location.path.parent();
    let decoded = links::decode_path(written);
    let is_from_folder = folder.join(&decoded).is_some_and(|it| it.as_str() == renamed.from);
    // The new path is written the way that the old one was. A link is followed from its folder.
    let new = if is_link || written.starts_with("../") || is_from_folder && written.contains('/') {
        to.relative_to(&folder)
    } else if path != renamed.from && !path.contains('/') {
        to.file_name().to_owned()
    } else {
        to.to_string()
    };
    let keeps_dot = written.starts_with("./") && !new.starts_with("../");
    let new = if keeps_dot { format!("./{new}") } else { new };
    let finding = finding.with_message(
        format!("`{path}` is gone: {change} moved it"),
        format!("It is now `{to}`; use that path"),
    );
    let new = if is_link { links::encode_path(&new) } else { new };
    // A link that never led to the moved file may have meant another one.
    let is_doubtful_link = is_link && !is_from_folder && path != renamed.from;
    // A cited line may have moved with the file. A link's text changes only with its destination.
    let after = &context.handoff.document(&mention.location).text[mention.location.span.end..];
    let is_label_of_line = regex!(r"^[`*]*\]\([^)\s]*(?:#L|:)[0-9]").is_match(after);
    let safety = if mention.line.is_some() || is_label_of_line || is_doubtful_link {
        Safety::Suggested
    } else {
        staleness::rename_safety(context, mention)
    };
    // Of an absolute path, only the end is known.
    if before.ends_with(['/', '\\']) { finding } else { finding.with_replacement(&new, safety) }
}

fn moved_line_finding(
    context: &RuleContext,
    mention: &Mention,
    (from, to): (usize, usize),
    is_committed: bool,
) -> Option<Finding> {
    let line = mention.line.as_ref().filter(|line| line.value == from)?;
    let document = context.handoff.document(&line.location);
    let location = document.location(mention.location.span.start..line.location.span.end);
    let finding =
        RULE.finding(&location, mention.target.text()).with_level(Level::Info).with_message(
            format!("Line {from} of `{}` has moved since this was written", mention.target.text()),
            format!("It is now line {to}"),
        );
    // Where a range now ends is a guess, and the other numbers of a list have not been followed.
    let more = regex!(r"^(?:(?<dash>[-–]L?)(?<end>[0-9]{1,9})|, ?[0-9]|\.\.[0-9])")
        .captures(&document.text[line.location.span.end..]);
    let safety = if more.is_some() || !is_committed {
        Safety::Suggested
    } else {
        staleness::fix_safety(context, mention)
    };
    let end = more.and_then(|more| Some((more.name("end")?.as_str().parse::<usize>().ok()?, more)));
    let (length, text) = match end {
        Some((end, range)) => {
            (range[0].len(), format!("{to}{}{}", &range["dash"], (end + to).saturating_sub(from)))
        }
        None => (0, to.to_string()),
    };
    Some(finding.with_fix(
        format!("Change to line {text}"),
        safety,
        Splice::replace(line.location.span.start..line.location.span.end + length, text),
    ))
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    const CODE: &str = "import os\n\ndef one():\n    return 1\n\ndef two():\n    return 2\n";

    fn repo_with_handoff(text: &str) -> Sandbox {
        let repo = Sandbox::new();
        repo.write("app/auth/store.py", CODE);
        repo.write("docs/HANDOFF.md", text);
        repo.commit("Start");
        repo
    }

    #[test]
    fn the_new_path_is_written_as_the_old_one_was() {
        let repo = repo_with_handoff(
            "- `app/auth/store.py`, `store.py`, `./app/auth/store.py` and \
             [it](../app/auth/store.py)\n",
        );
        repo.git(&["mv", "app/auth/store.py", "app/vault.py"]);
        repo.commit("Move the store");
        assert_eq!(repo.finding_summaries("stale-path").len(), 4);
        repo.fix();
        assert_eq!(
            repo.read("docs/HANDOFF.md"),
            "- `app/vault.py`, `vault.py`, `./app/vault.py` and [it](../app/vault.py)\n"
        );
    }

    #[test]
    fn a_fixed_link_leads_from_the_handoffs_folder_and_an_order_is_not_fixed() {
        let text = |a: &str, b: &str| {
            format!("- See [one]({a}).\n- See [two](<{b}>).\n- Bin [the guide](guide/a.md).\n")
        };
        let repo = repo_with_handoff(&text("guide/a.md", "./guide/a.md"));
        repo.write("docs/guide/a.md", CODE);
        repo.commit("Add the guide");
        repo.git(&["mv", "docs/guide", "docs/manual"]);
        repo.commit("Call it a manual");
        repo.fix();
        assert_eq!(repo.read("docs/HANDOFF.md"), text("manual/a.md", "./manual/a.md"));
    }

    #[test]
    fn the_text_of_a_link_is_not_fixed_without_its_destination() {
        let text = "See [`app/auth/store.py`](../app/auth/store.py#L3).\n";
        let repo = repo_with_handoff(text);
        repo.git(&["mv", "app/auth/store.py", "app/vault.py"]);
        repo.commit("Move the store");
        repo.fix();
        assert_eq!(repo.read("docs/HANDOFF.md"), text);
    }

    #[test]
    fn a_partial_path_is_there_while_any_path_ends_that_way() {
        let repo = repo_with_handoff("See `auth/store.py` and `app/auth/`.\n");
        repo.git(&["mv", "app", "lib"]);
        assert_eq!(repo.finding_summaries("stale-path"), ["warning app/auth"]);
    }

    #[test]
    fn a_file_that_git_was_told_to_ignore_is_not_gone() {
        let repo = repo_with_handoff("See `app/auth/store.py`.\n");
        repo.write(".gitignore", "auth/\n");
        repo.git(&["rm", "-r", "app/auth"]);
        repo.commit("Keep it local");
        assert_eq!(repo.finding_summaries("stale-path"), [""; 0]);
    }

    #[test]
    fn a_number_that_becomes_anothers_is_moved_once() {
        let repo = repo_with_handoff("- `store.py:3`\n- `store.py:6`\n");
        repo.write("app/auth/store.py", format!("a = 1\nb = 2\nc = 3\n{CODE}"));
        repo.commit("Add three lines");
        repo.fix();
        repo.commit("Follow them");
        repo.fix();
        assert_eq!(repo.read("docs/HANDOFF.md"), "- `store.py:6`\n- `store.py:9`\n");
    }

    #[test]
    fn a_link_is_decoded_and_encoded_and_an_absolute_path_counts_by_its_end() {
        let repo = repo_with_handoff(
            "[it](../app/auth/store%2Epy)\n\nSee `/home/dev/shop/app/auth/store.py`.\n",
        );
        assert!(repo.check().findings.is_empty());
        repo.git(&["mv", "app/auth/store.py", "app/the (new).py"]);
        assert_eq!(repo.finding_summaries("stale-path").len(), 2);
        repo.fix();
        assert!(repo.read("docs/HANDOFF.md").starts_with(
            "[it](../app/the%20%28new%29.py)\n\nSee `/home/dev/shop/app/auth/store.py`"
        ));
    }

    #[test]
    fn a_moved_line_is_info_and_its_fix_settles() {
        let repo = repo_with_handoff("See `store.py:6` and `store.py:1`.\n");
        repo.write(
            "app/auth/store.py",
            CODE.replace("\ndef one", "import re\nimport sys\n\ndef one"),
        );
        assert!(repo.single_finding("stale-path").safe_fix().is_none(), "the code may yet change");
        repo.commit("Import");
        assert_eq!(repo.finding_summaries("stale-path"), ["info store.py"]);
        repo.fix();
        assert_eq!(repo.read("docs/HANDOFF.md"), "See `store.py:8` and `store.py:1`.\n");
        repo.commit("Import more");
        assert_eq!(repo.finding_summaries("stale-path"), [""; 0]);
    }
}
