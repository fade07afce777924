//! Works out a mention's intent: whether the words around it say that the code exists, was removed
//! or is planned. In languages other than English, only common words for a removal are recognized.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use itertools::Itertools;

use crate::{
    model::{Certainty, Document, Mention, MentionIntent, Role},
    text::{
        Span,
        markdown::{Block, InlineKind},
        regex,
    },
};

/// The byte that stands in for each byte of quoted code, so that code is never read as English.
const CODE_MASK: u8 = 1;
/// The number of bytes on each side of a mention that are searched for its sentence.
const CONTEXT_BYTES: usize = 240;

/// The stems of words for removing, renaming and replacing, and for saying that a thing is absent.
#[rustfmt::skip]
const NON_ENGLISH_REMOVALS: &[&str] = &[
    "удал", "убра", "убир", "переимен", "замен", "выпил", "больше нет", "entfernt", "gelöscht",
    "umbenannt", "ersetzt", "eliminad", "eliminó", "borrad", "renombr", "reemplaz", "supprim",
    "renommé", "remplacé", "removid", "renomead", "substituíd", "rimoss", "rinominat", "usunię",
    "删除", "移除", "重命名", "改名", "替换", "削除", "廃止", "リネーム", "삭제", "제거", "폐기",
    "取代", "不存在", "置き換", "存在しない", "대체", "존재하지 않",
];

/// A block's text in lower case, with code masked and markup blanked, at the same offsets.
pub struct Prose {
    text: String,
    start: usize,
}

/// What a lead-in (a heading or an introductory line) says about the code that is named below it.
#[derive(Clone, Copy, Default)]
pub struct LeadIn {
    pub lists_removals: bool,
    pub near_removal: bool,
    /// The text is a plan, a denial or an example, so the code that it names may not exist.
    pub is_hedged: bool,
}

impl LeadIn {
    pub fn merge(self, other: Self) -> Self {
        Self {
            lists_removals: self.lists_removals || other.lists_removals,
            near_removal: self.near_removal || other.near_removal,
            is_hedged: self.is_hedged || other.is_hedged,
        }
    }
}

impl Prose {
    pub fn new(document: &Document, block: &Block) -> Self {
        let start = block.span.start;
        let mut bytes = document.slice(&block.span).to_ascii_lowercase().into_bytes();
        for byte in bytes.iter_mut().filter(|byte| b"*`~[]\t\r\n".contains(byte)) {
            *byte = b' ';
        }
        for inline in block.inlines.iter().filter(|inline| inline.kind != InlineKind::Text) {
            let span = inline.span.start.saturating_sub(start)..inline.span.end - start;
            bytes.get_mut(span).unwrap_or_default().fill(CODE_MASK);
        }
        Self { text: String::from_utf8(bytes).unwrap_or_default(), start }
    }

    /// Returns the text between two document offsets. Runs of spaces or `CODE_MASK` become one.
    fn slice(&self, from: usize, to: usize) -> String {
        let boundary =
            |offset: usize| self.text.floor_char_boundary(offset.saturating_sub(self.start));
        let words = self.text.get(boundary(from)..boundary(to)).unwrap_or("").split(' ');
        let mut text = String::with_capacity(to.saturating_sub(from));
        for word in words.filter(|word| !word.is_empty()) {
            text.extend((!text.is_empty()).then_some(' '));
            text.extend(word.chars().dedup_by(|a, b| *a == '\x01' && *b == '\x01'));
        }
        text
    }

    /// Returns whether the word "branch" comes directly before `offset`.
    pub fn follows_branch_label(&self, offset: usize) -> bool {
        let end = self.text.floor_char_boundary(offset.saturating_sub(self.start));
        self.text[..end].trim_end_matches([':', ' ']).ends_with("branch")
    }

    /// Marks `mention` as removed, planned or uncertain, based on its sentence and on `lead_in`.
    pub fn classify_mention(
        &self,
        mention: &mut Mention,
        span: &Span,
        is_struck: bool,
        lead_in: LeadIn,
    ) {
        let before = self.slice(span.start.saturating_sub(CONTEXT_BYTES), span.start);
        let after = self.slice(span.end, span.end + CONTEXT_BYTES);
        // Cut both sides down to the sentence that contains the mention.
        let stop = regex!(r"[a-z0-9\x01)]{2} ?[.!] |\x01 [.!] |。");
        let before =
            stop.find_iter(&before).last().map_or(&*before, |found| &before[found.end()..]);
        // The next sentence may say that the change was undone, as in "Added `x`. Reverted."
        let is_undone =
            regex!(r"[.!] (?:removed|reverted|deleted|dropped)(?: it| again)?(?:[.!]|$)")
                .is_match(&after);
        let after = stop.find(&after).map_or(&*after, |found| &after[..found.end()]);
        let sentence = format!("{before} \x01 {after}");
        let is_listed = lead_in.lists_removals && !before.contains(char::is_alphabetic);
        let is_path = !mention.target.is_name();
        mention.intent = if is_struck || is_listed || reports_removal(before, after, is_path) {
            MentionIntent::Removed
        } else if is_proposal(before, after) {
            MentionIntent::Proposed
        } else {
            MentionIntent::Existing
        };
        let hedge_after =
            regex!(r"^[^a-z]*(?:will|would|should|could|is not|does not|doesn't|isn't|not )");
        mention.near_removal = lead_in.near_removal || is_undone || has_removal_word(&sentence);
        let is_hedged = has_hedge(before) || after.contains('?') || hedge_after.is_match(after);
        // A next step in another language may be only a plan, in words that are not recognized.
        let may_be_plan = mention.role == Role::NextSteps
            && sentence.contains(|c: char| c.is_alphabetic() && !c.is_ascii());
        if lead_in.is_hedged || is_hedged || may_be_plan {
            mention.certainty = Certainty::Incidental;
        }
    }

    /// Returns whether this paragraph looks like an introduction to the blocks below it.
    pub fn is_lead_in(&self) -> bool {
        self.text.trim_end().ends_with(':') || self.text.len() < 40
    }

    pub fn to_lead_in(&self) -> LeadIn {
        let text = self.slice(self.start, self.start + CONTEXT_BYTES);
        let label = regex!(
            r"(?x)^[^a-z\x01]*(?:[a-z]+\ ){0,2}
              (?<verb>removed|deleted|dropped|renamed|renames|removals|deletions|old\ names?)
              (?:\ (?:(?:file|function|method|name|test|type|helper|module|symbol|item|api|flag
                    |field|constant|identifier|script|export|component)s|classes
                  |code|this\ session|the\ following[a-z\ ]*|\([^)]*\)))?
              [^a-z\x01]*$"
        );
        LeadIn {
            lists_removals: label.captures(&text).is_some_and(|found| !is_negated(&text, &found))
                || text.len() < 40 && has_non_english_removal(&text),
            near_removal: has_removal_word(&text)
                || regex!(r"(?-u:\b)before(?-u:\b)").is_match(&text),
            is_hedged: has_hedge(&text),
        }
    }

    /// Returns whether the words between a name and a file say that the name is in that file.
    pub fn links_name_to_file(&self, name: &Span, file: &Span) -> bool {
        if name.end <= file.start {
            let link = regex!(
                r"(?x)^(?:(?:function|method|class|struct|type|constant|helper|test)\ )?[(—,-]?\ ?
                  (?:(?:is|was|now|lives|sits|defined|declared|implemented|added)\ )*(?:in|at|inside
                  |to)$"
            );
            let between = self.slice(name.end, file.start);
            link.is_match(&between) && (!between.ends_with("to") || between.ends_with("added to"))
                || between == "to"
                    && self.slice(name.start.saturating_sub(12), name.start).ends_with("added")
        } else {
            let link = regex!(
                r"(?x)^(?:[:—–|-]\ ?(?:added|adds|new)|(?:[:—–|-]\ ?)?(?:now\ )?(?:defines|declares
                    |exports|contains|has|holds|implements))
                  (?:\ (?:a|the|new|function|method|class|struct|helper))*$"
            );
            link.is_match(&self.slice(file.end, name.start))
        }
    }
}

/// Returns whether the text around a mention says that its target was removed or renamed.
fn reports_removal(before: &str, after: &str, is_path: bool) -> bool {
    let verb_first = regex!(
        r"(?x)(?:(?-u:\b)|^|\ )
          (?<verb>removed|removing|removal\ of|deleted|deleting|dropped|dropping|rid\ of|retired
            |eliminated|pruned|purged|scrapped|killed|axed|nuked|(?:ripped|backed|stripped)\ out
            |renamed|renaming|renamed\ from|replaced|replaces|replacing|superseded|supersedes
            |inlined|reverted|formerly|previously|previously\ (?:named|called)
            |used\ to\ be(?:\ called)?|the\ old|the\ former|old\ name|\(was|was:|no\ more
            |no\ longer\ (?:has|have|an?)|there\ is\ no|moved|moved\ from|split)
          (?:[\ :,/+()\x01]|(?-u:\b)
            (?:the|an?|and|or|both|all|its|now|unused|dead|obsolete|legacy|old|stale|duplicate
              |custom|redundant|deprecated|broken|original
              |temporary|private|helper|wrapper|function|method|constant|class|struct|type|field
              |flag|test|file|folder|module|script)s?(?-u:\b))*$"
    );
    let verb_after = regex!(
        r"(?x)^(?:[\ ,/+\x01]|(?:and|or)\ )*(?:\([^()]*\)\ ?)?(?:
            (?:[a-z]+\ ){0,2}?(?:was|were|is|are|has\ been|have\ been|had\ been|got|is\ being)
              (?:\ (?:now|also|all|both|since|then|later|[a-z]+ly))*
              \ (?<verb>removed|deleted|dropped|renamed|replaced|superseded|inlined|retired|gone
                |eliminated|pruned|purged|scrapped|axed|reverted(?:\ to\ )?|no\ more|obsolete
                |moved|split|now\ (?:called|named))
          | [—–:(|,\ -]*(?:(?:now|since|file|later|it|which|was|is)\ )*
              (?<label>removed|deleted|dropped|renamed|replaced|superseded|gone|obsolete|moved)
              (?:\ ?(?:$|[.,;:)|—–(-])
                |\ (?:by|in|this|since|as|because|to|into|with|after|from\ the\ code|entirely
                  |completely|on|at)(?-u:\b))
          | [—–:(|,\ -]*(?:(?:it|which|that|[a-z]+)\ )?(?:(?:is|are|was)\ )?
              (?:no\ longer\ (?:exists?|there|present|defined|in\ the)|(?:does|do)(?:\ not
              |n't)\ exist
                |not\ found\ in|went\ away|became\ \x01|gave\ way\ to))"
    );
    // "Moved" and "split" report a removal only for a path, because a moved name still exists.
    let is_removal = |found: regex::Captures| {
        let verb = found.name("verb").or(found.name("label")).map_or("", |verb| verb.as_str());
        verb != "reverted to " && (is_path || !(verb.starts_with("moved") || verb == "split"))
    };
    let arrow = after.starts_with(['→', '⇒']) || after.starts_with("->");
    let next_words = after.split(' ').take(3).join(" ");
    let last_word =
        before.rsplit(' ').find(|word| word.contains(char::is_alphabetic)).unwrap_or("");
    // "Replaced `f`" without a named replacement means that `f` was rewritten and still exists.
    let is_rewrite = |found: &regex::Captures| {
        &found["verb"] == "replaced" && !regex!(r"(?-u:\b(?:with|by)\b)|→|->").is_match(after)
    };
    let verb_before = verb_first.captures(before);
    verb_before.is_some_and(|found| {
        !is_rewrite(&found) && !is_negated(before, &found) && is_removal(found)
    }) || verb_after.captures(after).is_some_and(is_removal)
        || arrow && (before.contains("renam") || after.contains("renam"))
        || has_non_english_removal(&next_words)
        || has_non_english_removal(last_word)
}

/// Returns whether the `verb` group of a match in `text` is negated, as in "not yet removed".
fn is_negated(text: &str, found: &regex::Captures) -> bool {
    let negation = regex!(r"(?:(?-u:\b)(?:not|never|without)|n['’]t)(?: yet| been)* $");
    // In "use `new`, not the old `x`", "not" does not negate "the old", so `x` counts as removed.
    let verb = found.name("verb").filter(|verb| !verb.as_str().starts_with("the "));
    verb.is_some_and(|verb| negation.is_match(&text[..verb.start()]))
}

/// Returns whether the text around a mention says that its target is yet to be created.
fn is_proposal(before: &str, after: &str) -> bool {
    let creation_verb = regex!(
        r"(?x)(?-u:\b)(?:(?:add|create|introduce|implement|write|define|extract|restore|bring\ back
            |reintroduce)
              (?:\ (?:an?|the|new))*(?:\ (?:function|method|class|struct|type|helper|test|file
              |module|constant|flag|field)s?)?
            | (?:rename|move|extract|split)\ .*\ (?:to|into|as)(?:\ an?)?(?:\ new)?
            | call\ it|name\ it)
          (?:[\ :,/\x01]|and\ )*$"
    );
    creation_verb.is_match(before)
        || regex!(r"^[(—–:| -]*(?:to be (?:created|written|added)|planned|proposed|not yet|todo)")
            .is_match(after)
        || ["作成予定", "未作成", "待创建", "생성 예정"].iter().any(|words| after.contains(words))
}

/// Returns whether `text` has a word that marks a plan, a possibility, a denial or an example.
fn has_hedge(text: &str) -> bool {
    regex!(
        r"(?x-u)\b(?:add|create|introduce|implement|write|define|extract|build|make|expose|consider
            |considered
            |propos[a-z]+|recommend[a-z]*|suggest[a-z]*|plans?|planned|future|later|todo|option
            |options|alternatives?|candidates?|ideas?
            |would|could|should|might|will|may|maybe|if|whether|e\.g|example|such\ as|like
            |reject[a-z]*|instead\ of|rather\ than|no|not|never|without|nor|lacks?|missing|needs?
            |tried|temporary|scratch)\b|n't"
    )
    .is_match(text)
}

/// Returns whether `text` mentions any removal or rename, whatever its subject is.
pub fn has_removal_word(text: &str) -> bool {
    regex!(
        r"(?xi)(?-u:\b)(?:(?:remov|delet|renam|eliminat|prun|purg|nuk|deprecat)(?:e|ed|es|ing|al
            |ion)
            |dropp(?:ed|ing)|replac(?:ed|es|ing|ement)|supersede[ds]|revert(?:ed)?|retired
            |scrapped|killed|axed|(?:ripped|backed|stripped|phased)\ out|took\ .*\ out|cleaned\ up
            |no\ longer|any\ ?more|gone|former(?:ly)?|previous(?:ly)?|prior|original(?:ly)?
            |used\ to|old|obsolete|unused|dead|instead\ of|in\ favou?r\ of|became|moved|inlined
            |(?:merged|split|folded|consolidated|collapsed|absorbed)\ (?:.*\ )?into
            |switched|migrated|swapped|changed\ \x01\ to|is\ now|no\ matches|not\ found)(?-u:\b)
          |\x01\ ?(?:→|⇒|->)|,\ not\ +\x01|❌"
    )
    .is_match(text)
        || has_non_english_removal(text)
}

/// Returns whether a comment such as `// Before` labels a code block as old code.
pub fn is_old_code_block(code: &str) -> bool {
    regex!(r"(?im-u)^\s*(?://|#|--|/\*)\s*(?:before|old|was|removed|previous)").is_match(code)
}

fn has_non_english_removal(text: &str) -> bool {
    static STEMS: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(NON_ENGLISH_REMOVALS).expect("a short list"));
    STEMS.is_match(&text.to_lowercase())
}
