//! Separates what the user typed from the text that Claude Code adds under the user's name.

use crate::{text::regex, transcript::MessageKind};

/// What the user typed, with the name of the slash command if there is one.
pub struct Typed<'a> {
    pub text: &'a str,
    pub kind: MessageKind,
    pub command: Option<&'a str>,
}

const PLAN_PREFIX: &str = "Implement the following plan:";

pub fn find_typed(text: &str) -> Option<Typed<'_>> {
    let text = strip_attachments(text);
    let typed = |text, kind| Some(Typed { text, kind, command: None });
    if text.starts_with("<command-") {
        let (text, command) =
            (tag_content(text, "command-args")?, tag_content(text, "command-name"));
        return Some(Typed { text, kind: MessageKind::SlashCommand, command });
    }
    if text.starts_with("<bash-input>") {
        return typed(tag_content(text, "bash-input")?, MessageKind::Shell);
    }
    if text.starts_with(PLAN_PREFIX) {
        return typed(text.rsplit_once("User feedback on this plan:")?.1, MessageKind::Prompt);
    }
    let notice = regex!(
        r#"(?x-u)^(?:
            <(?:[a-z-]+-(?:notification|message|hook)[\ >]|local-command-|bash-std|background-task|tick>
                |scheduled-task|fork-boilerplate|channel\ source=)
          | \[(?:Request\ interrupted|Image:\ (?:source|original)|SYSTEM\ NOTIFICATION)
          | \{"task_id":
          | [A-Z][A-Za-z]+(?::\w+)?\ hook\ (?:feedback|blocking\ error|additional\ context|success)
          | Operation\ stopped\ by\ hook | Unknown\ (?:skill|slash\ command|command):
          | This\ session\ is\ being\ continued\ from | Caveat:\ The\ messages\ below
          | Base\ directory\ for\ this\ skill: | Another\ Claude\ session\ sent\ a\ message
          | (?:Warmup|Tool\ loaded\.|Continue\ from\ where\ you\ left\ off\.)$ )"#
    );
    if notice.is_match(text) { None } else { typed(text, MessageKind::Prompt) }
}

/// Works like `find_typed` for a queued message, in which a slash command is still as it was typed.
pub fn find_queued(text: &str) -> Option<Typed<'_>> {
    if let Some(found) = regex!(r"(?-u)^(/[\w:-]+)(?:\s|$)").captures(text) {
        let (command, text) = text.split_at(found[1].len());
        return Some(Typed { text, kind: MessageKind::SlashCommand, command: Some(command) });
    }
    let typed = find_typed(text)?;
    Some(if typed.kind == MessageKind::Prompt {
        Typed { kind: MessageKind::Queued, ..typed }
    } else {
        typed
    })
}

/// Removes the blocks that the editor or the program puts before and after the user's words.
fn strip_attachments(text: &str) -> &str {
    let opening = regex!(r"(?-u)^<(?:(system[-_]\w+|ide_\w+)>|(context) ref=)");
    let mut text = text.trim();
    while let Some(tag) = opening.captures(text).and_then(|it| it.get(1).or(it.get(2))) {
        let rest = text.split_once(&format!("</{}>", tag.as_str()));
        text = rest.map_or("", |(_, rest)| rest.trim_start());
    }
    while text.ends_with("</system-reminder>")
        && let Some((before, _)) = text.rsplit_once("<system-reminder>")
    {
        text = before.trim_end();
    }
    text
}

pub fn tag_content<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0)
}

/// Returns the heading of a plan that the model wrote, and that starts a new session.
pub fn plan_title(text: &str) -> Option<&str> {
    let heading = text.strip_prefix(PLAN_PREFIX)?.trim_start().lines().next()?;
    Some(heading.strip_prefix("# ")?.trim_start_matches("Plan:").trim())
}

/// Returns whether a tool's result says that the user refused the call.
pub fn is_refusal(result: &str) -> bool {
    result.starts_with("The user doesn't want to") || result.starts_with("[Request interrupted")
}

/// Returns the words that the user gave with a refusal.
pub fn refusal_reason(result: &str) -> Option<&str> {
    let (_, reason) = result.split_once("the user said:")?;
    let reason = strip_attachments(reason.split("Note: The user's next message").next()?);
    let is_boilerplate = regex!(r"^The user (?:wants to clarify|has indicated)").is_match(reason);
    (!is_boilerplate).then_some(reason)
}
