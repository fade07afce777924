//! Reports files that are gone, and cited lines that have moved, since the handoff was written.

use super::{Rule, RuleContext, RuleInput, staleness};
use crate::{
    code::SymbolRef,
    edit::Splice,
    evidence::{GoneSymbol, LineMove, Presence},
    model::{Finding, Level, Mention, Safety},
    parse::links,
    text::{path::RepoPath, regex},
};

pub static RULE: Rule = Rule {
    name: "stale-path",
    level: Level::Warning,
    input: RuleInput::History,
    summary: "A file existed when the handoff was written, and has since been moved or deleted.",
    explanation: "\
Paths are checked in code spans, links, lists, tables and code blocks. A partial path such as
`auth/store.rs` is valid as long as some file's path ends with it. Files that git ignores, and files
in submodules, are never reported. The finding's level is only info in a section about past work,
and in a handoff that is unlikely to be resumed.

If a committed handoff cites `path:line` and that line has moved, the finding's level is info.

**Fix:** writes the new path of a moved file, or the new line number. `--fix` changes a path only in
a plain statement whose meaning stays the same, and only when the move is certain. Only the editor
offers to fix a range of lines, a moved file that is cited with a line number, or a line in a file
with uncommitted changes.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let is_checked = |mention: &&Mention| {
        matches!(mention.target, SymbolRef::Path(_)) && !mention.reports_removal()
    };
    let findings = context.handoff.mentions().iter().filter(is_checked).filter_map(|mention| {
        match context.evidence.presence(&context.handoff, mention) {
            Presence::Stale { gone, .. } => Some(gone_file_finding(context, mention, gone)),
            Presence::Present { moved } => moved_line_finding(context, mention, (*moved)?),
            _ => None,
        }
    });
    findings.collect()
}

fn gone_file_finding(context: &RuleContext, mention: &Mention, gone: &GoneSymbol) -> Finding {
    let (path, location) = (mention.target.text(), &mention.location);
    let finding = staleness::build_finding(&RULE, context, mention, &gone.removal);
    let problem = format!("`{path}` is gone: {}", staleness::describe_removal(&gone.removal));
    let Some(renamed) = &gone.renamed else {
        return finding.with_message(problem + " removed it", staleness::REMOVED_ADVICE);
    };
    let to = RepoPath::new(&renamed.to);
    let finding =
        finding.with_message(problem + " moved it", format!("It is now `{to}`; use that path"));
    let text = &context.handoff.document(location).text;
    let (before, after) = (&text[..location.span.start], &text[location.span.end..]);
    // Offer no fix if the mention is the end of an absolute path: the full new path is unknown.
    if before.ends_with(['/', '\\']) {
        return finding;
    }

    // Write the new path in the style of the old path. A link is relative to the handoff's folder.
    let (written, folder) = (context.handoff.text(location), location.path.parent());
    let is_link = before.ends_with("](") || before.ends_with("](<");
    let resolved = folder.join(&links::decode_path(written));
    let is_relative = resolved.is_some_and(|resolved| resolved.as_str() == renamed.from);
    let new = if is_link || written.starts_with("../") || is_relative && written.contains('/') {
        to.relative_to(&folder)
    } else if path != renamed.from && !path.contains('/') {
        to.file_name().to_owned()
    } else {
        to.to_string()
    };
    let keeps_dot = written.starts_with("./") && !new.starts_with("../");
    let new = if keeps_dot { format!("./{new}") } else { new };
    let new = if is_link { links::encode_path(&new) } else { new };

    // A link whose destination is not exactly the file's old path may have meant another file.
    let is_ambiguous_link = is_link && !is_relative && path != renamed.from;
    // A cited line may have moved too. This includes a link whose destination has a line number.
    let cites_line =
        mention.line.is_some() || regex!(r"^[`*]*\]\([^)\s]*(?:#L|:)[0-9]").is_match(after);
    if cites_line || is_ambiguous_link {
        return finding.with_replacement(&new, Safety::Suggested);
    }
    finding.with_replacement(&new, staleness::rename_safety(context, mention))
}

fn moved_line_finding(
    context: &RuleContext,
    mention: &Mention,
    LineMove { from, to, is_committed }: LineMove,
) -> Option<Finding> {
    let line = mention.line.as_ref().filter(|line| line.value == from)?;
    let (document, path) = (context.handoff.document(&line.location), mention.target.text());
    let mut span = line.location.span.clone();
    let problem = format!("Line {from} of `{path}` has moved since the handoff was written");
    let finding = RULE
        .finding(&document.location(mention.location.span.start..span.end), path)
        .with_level(Level::Info)
        .with_message(problem, format!("It is now line {to}"));
    // In `a.rs:10-20` or `a.rs:10, 20`, only line 10 is tracked, so `--fix` must not change them.
    let more_numbers = regex!(r"^(?:(?<dash>[-–]L?)(?<end>[0-9]{1,9})|, ?[0-9]|\.\.[0-9])")
        .captures(&document.text[span.end..]);
    let is_certain = is_committed && more_numbers.is_none();
    let safety =
        if is_certain { staleness::fix_safety(context, mention) } else { Safety::Suggested };
    let mut text = to.to_string();
    if let Some(range) = more_numbers
        && let Some(end) = range.name("end").and_then(|end| end.as_str().parse::<usize>().ok())
    {
        span.end += range[0].len();
        text = format!("{to}{}{}", &range["dash"], (end + to).saturating_sub(from));
    }
    Some(finding.with_fix(format!("Change to line {text}"), safety, Splice::replace(span, text)))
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
    fn the_new_path_keeps_the_style_of_the_old_path() {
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
    fn a_fixed_link_is_relative_to_the_handoff_and_an_instruction_is_not_fixed() {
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
    fn a_partial_path_is_valid_while_some_path_ends_with_it() {
        let repo = repo_with_handoff("See `auth/store.py` and `app/auth/`.\n");
        repo.git(&["mv", "app", "lib"]);
        assert_eq!(repo.finding_summaries("stale-path"), ["warning app/auth"]);
    }

    #[test]
    fn a_newly_ignored_file_is_not_reported() {
        let repo = repo_with_handoff("See `app/auth/store.py`.\n");
        repo.write(".gitignore", "auth/\n");
        repo.git(&["rm", "-r", "app/auth"]);
        repo.commit("Keep it local");
        assert_eq!(repo.finding_summaries("stale-path"), [""; 0]);
    }

    #[test]
    fn a_line_number_is_not_moved_twice() {
        let repo = repo_with_handoff("- `store.py:3`\n- `store.py:6`\n");
        repo.write("app/auth/store.py", format!("a = 1\nb = 2\nc = 3\n{CODE}"));
        repo.commit("Add three lines");
        repo.fix();
        repo.commit("Follow them");
        repo.fix();
        assert_eq!(repo.read("docs/HANDOFF.md"), "- `store.py:6`\n- `store.py:9`\n");
    }

    #[test]
    fn links_are_percent_encoded_and_absolute_paths_match_by_suffix() {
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
    fn a_moved_line_is_info_and_is_not_reported_after_the_fix() {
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
