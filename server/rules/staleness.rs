//! What the rules about stale code word and weigh alike.

use super::{Rule, RuleContext, plain_statement::is_plain_statement};
use crate::{
    code::Quote,
    evidence::Presence,
    git::Commit,
    model::{Finding, Handoff, Level, Mention, Role, Safety, Snippet},
    repo::{QuoteChange, Removal},
    text::{markdown::BlockKind, phrase::truncate, regex},
};

/// "commit 1a2b3c4 (2026-01-05, "Subject")", or "an uncommitted change".
pub fn describe_removal(removal: &Removal) -> String {
    describe_commit(removal.commit.as_deref())
}

/// As `change`.
pub fn describe_commit(commit: Option<&Commit>) -> String {
    commit.map_or("an uncommitted change".to_owned(), |commit| {
        format!(
            "commit {} ({}, \"{}\")",
            commit.short_id(),
            commit.author_date,
            truncate(&commit.subject, 72)
        )
    })
}

/// What became of a quotation, and what the code has today.
pub fn describe_snippet(
    handoff: &Handoff,
    snippet: &Snippet,
    changed: &QuoteChange,
) -> (String, Option<String>) {
    let quoted = match &snippet.quote {
        Quote::Value { name, literal }
            if !handoff.text(&snippet.mention.location).contains(['=', ':']) =>
        {
            format!("{name} = {literal}")
        }
        _ => handoff.text(&snippet.mention.location).to_owned(),
    };
    let verb = if matches!(snippet.quote, Quote::Member { .. }) { "moved" } else { "changed" };
    let problem = format!(
        "`{}` no longer matches the code: {} {verb} it",
        truncate(&quoted, 100),
        describe_removal(&changed.removal)
    );
    let today = changed
        .closest_match
        .as_ref()
        .map(|it| format!("Now {}:{} has `{}`", it.path, it.line, truncate(&it.text, 200)));
    (problem, today)
}

pub fn commit_id(removal: &Removal) -> Option<String> {
    removal.commit.as_ref().map(|commit| commit.id.to_string())
}

/// Whether someone is going to act on this line.
fn is_actionable(context: &RuleContext, mention: &Mention) -> bool {
    context.is_live && mention.role != Role::History
}

pub fn build_finding(
    rule: &Rule,
    context: &RuleContext,
    mention: &Mention,
    removal: &Removal,
) -> Finding {
    let level = if is_actionable(context, mention) { rule.level } else { Level::Info };
    Finding {
        commit: commit_id(removal),
        ..rule.finding(&mention.location, mention.target.text()).with_level(level)
    }
}

/// Whether `--fix` may write a new name or path: only into a sentence that is known to keep its
/// meaning.
pub fn rename_safety(context: &RuleContext, mention: &Mention) -> Safety {
    let is_safe = fix_safety(context, mention) == Safety::Safe;
    Safety::safe_if(is_safe && is_plain_statement(&context.handoff, mention))
}

/// A record of the past is right to use the names of its day, so only its author may change them.
/// So it is with a line that may be about the change itself.
pub fn fix_safety(context: &RuleContext, mention: &Mention) -> Safety {
    let handoff = context.handoff;
    let is_about_change = match context.evidence.presence(&handoff, mention) {
        Presence::Stale { gone, since_written } => {
            let line = handoff.document(&mention.location).context_text(&mention.location.span);
            !since_written
                || gone.renamed.as_ref().is_none_or(|new| !new.is_certain || new.is_named_in(line))
        }
        _ => false,
    };
    let is_record = handoff.children().next().is_some() || is_quoted(&handoff, mention);
    Safety::safe_if(
        is_actionable(context, mention) && !is_record && !is_about_change && !mention.near_removal,
    )
}

/// Someone's words, a program's output, or a command that is pinned to a commit.
fn is_quoted(handoff: &Handoff, mention: &Mention) -> bool {
    let (document, start) = (handoff.document(&mention.location), mention.location.span.start);
    let before = &document.text[document.lines.span_at(start).start..start];
    let block = document.outline.blocks_in(&(0..start + 1)).last().map(|block| &block.kind);
    let is_marked = match block {
        Some(BlockKind::Fence { language }) => {
            mention.role != Role::QuickStart
                && matches!(language.trim(), "" | "text" | "txt" | "log" | "console" | "output")
        }
        Some(BlockKind::JsonString) => false,
        _ => {
            before.trim_start().starts_with('>')
                || before.matches(['"', '“', '”', '«', '»']).count() % 2 == 1
        }
    };
    is_marked
        || matches!(mention.role, Role::Preferences | Role::Constraints | Role::Evidence)
        || regex!(r"(?:[0-9a-f]{7}|[~^][0-9]*):$").is_match(before)
}
