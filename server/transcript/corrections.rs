//! Decides which of the user's messages are corrections, and which are too slight to quote.

use super::{Message, MessageKind};
use crate::text::regex;

/// A long message is a task or pasted output, so its later words do not make it a correction.
const SCANNED_BYTES: usize = 400;

impl Message {
    /// Returns whether the message says something that makes sense outside the conversation.
    pub fn is_worth_quoting(&self) -> bool {
        let routine = regex!(
            r"(?xi-u)^(?:(?:y|n|yes|yeah|yep|yup|no|nope|ok|okay|sure|great|good|nice|cool|perfect|thanks|thank\ you
              |hi|hello|hey|please|pls|now|and|then|it|this|that|them|all|the|changes|lgtm|approved?|sounds|looks
              |continue|resume|proceed|go|ahead|on|keep|going|carry|do|let'?s|can\ you|try|again|retry|next|done
              |commit|push|implement|proposed|plan|exit|quit|write|create|make|a|handoff|[0-9]{1,2})(?:[[:punct:]\s]+|$))*$"
        );
        let has_substance = match self.kind {
            MessageKind::Shell => false,
            MessageKind::Answer => true,
            _ => self.text.chars().count() > 4 && !routine.is_match(&self.text),
        };
        has_substance && !self.is_withdrawn
    }

    /// Returns whether the user objected to the agent's course, or set a limit on it.
    pub fn is_correction(&self) -> bool {
        let wording = regex!(
            r"(?xi-u)^[[:punct:]]?(?:no|nope|not|wait|stop|hold\ on|nein|non|nao|nee)\b
              |\b(?:don'?t|do\ not|never|always|instead|rather|actually|wrong|incorrect|revert|undo|roll\ ?back
                |should(?:n'?t|\ not)|must(?:n'?t|\ not)?|i\ (?:said|told|asked|meant|prefer|did\ not|didn'?t)
                |(?:that|this|it)(?:'s|\ is)\ not|not\ what|no\ need|avoid|only\ use|leave\ \w+\ alone|from\ now\ on
                |why\ (?:did|are|do)\ you|you\ (?:forgot|missed|broke)|remember|make\ sure|keep\ the|stop\ \w+ing
                |nicht|niemals|stattdessen|jamais|ne\ \w+\ pas|nunca|en\ (?:vez|lugar)\ de|em\ vez\ de)\b
              |,\ not\ "
        );
        const OTHER_SCRIPTS: [&str; 12] = [
            "不要",
            "不对",
            "不是",
            "而不",
            "じゃなく",
            "ではなく",
            "違う",
            "ないで",
            "말고",
            "하지 마",
            "не надо",
            "вместо",
        ];
        let start = &self.text[..self.text.floor_char_boundary(SCANNED_BYTES)];
        let start = start.replace('’', "'").replace('\u{a0}', " ");
        let start = regex!(r"(?i-u)\bi don'?t (?:mind|know|see|care|understand|remember)")
            .replace_all(&start, "");
        self.is_worth_quoting()
            && (self.kind == MessageKind::Refusal
                || self.follows_interruption
                || wording.is_match(&start)
                || OTHER_SCRIPTS.iter().any(|words| start.contains(words)))
    }
}
