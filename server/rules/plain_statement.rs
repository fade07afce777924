//! Whether a mention stands in a plain statement, which stays true under the thing's new name.
//!
//! "`load` reads the file" does. "Stop calling `load`" and "`load` is a bad name" do not, and no
//! list of such wordings could be complete. So this accepts a few English sentence patterns under
//! neutral headings, and nothing else.

use crate::{
    code::SymbolRef,
    edit::{Splice, apply},
    model::{Document, Handoff, Mention, Role},
    parse::sections::title_key,
    text::{
        Span,
        markdown::{Block, BlockKind},
        phrase::collapse_whitespace,
        regex,
    },
};

/// Stands for a name, a path or a link in the text that the patterns read.
const CODE_MASK: &str = "§";

/// A heading or an introduction that is made of these words says nothing against what follows it.
const NEUTRAL_WORDS: &str = "a and are architecture analysis background change changed changes code \
    components context current details documents docs executive file files for goal handoff how \
    implementation important it key layout links location main map modified modules next notes of \
    overview path purpose reference references related relevant see session situation stand state \
    status structure summary technical the things touched we what where working works";

/// Verbs that say what code does, whatever it is called.
const VERBS: &str = "accept add build cache call check compute contain convert count create decode define \
    describe encode fetch filter find format generate handle hold implement list load log map merge \
    open parse print read refresh render renew retry return run save scan send sort start store take \
    test update validate verify write";

/// The words of English that start another clause, deny, compare, or place a statement in a time
/// or somewhere else. Unlike verbs and nouns they are a closed set. A few words about names follow.
const QUALIFYING_WORDS: &str = "after against although another anymore as at because before better but \
    can cannot could despite elsewhere except however if in instead later less like may might more must \
    neither never no nor not on once only or other otherwise own rather shall should since so than then \
    there though till too under unless until versus when whereas whether while will without worse would \
    that which who whose yet alias backward compatibility deprecated deprecation legacy name named \
    names obsolete old spelling";

/// With one of these, a paragraph may be about the statement above it.
const REFERRING_WORDS: &str = "above all both each it its that their them these they this those";

pub fn is_plain_statement(handoff: &Handoff, mention: &Mention) -> bool {
    let document = handoff.document(&mention.location);
    let blocks = &document.outline.blocks;
    let position = blocks.partition_point(|block| block.span.start <= mention.location.span.start);
    let Some((block, earlier)) = blocks[..position].split_last() else { return false };
    let reader = StatementChecker { handoff, document };
    let text = reader.mask_block(block);
    // A path by itself points to a file. A name by itself could be on any kind of list.
    let may_stand_alone = matches!(mention.target, SymbolRef::Path(_));
    match block.kind {
        BlockKind::JsonString => {
            is_plain(&text, may_stand_alone && mention.role == Role::Files)
                && reader.has_neutral_headings(mention)
        }
        BlockKind::Paragraph | BlockKind::Item { depth: 1 } | BlockKind::TableRow => {
            let mut nested = blocks[position..].iter().take_while(|it| is_nested(document, it));
            is_plain(&text, may_stand_alone)
                && nested.all(|it| is_plain(&reader.mask_block(it), false))
                && reader.has_neutral_lead_in(earlier)
                && reader.has_neutral_follow_up(&blocks[position..])
                && reader.has_neutral_headings(mention)
        }
        _ => false,
    }
}

struct StatementChecker<'a> {
    handoff: &'a Handoff,
    document: &'a Document,
}

impl StatementChecker<'_> {
    /// The block in lower case on one line, with `CODE` for code and links, and without emphasis.
    fn mask_block(&self, block: &Block) -> String {
        let start = block.span.start;
        let mentions = &self.handoff.mentions;
        let inside = mentions.iter().map(|it| &it.location).filter(|location| {
            location.path == self.document.path
                && start <= location.span.start
                && location.span.end <= block.span.end
        });
        let mut spans: Vec<Span> =
            inside.map(|it| it.span.start - start..it.span.end - start).collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, kept| later.start < kept.end);
        let splices: Vec<_> =
            spans.into_iter().map(|span| Splice::replace(span, CODE_MASK)).collect();
        let text = apply(self.document.slice(&block.span), &splices).to_lowercase();
        let text = regex!(r"`[^`]*`|§(?:\(\)|:[0-9]+)").replace_all(&text, CODE_MASK);
        let text = regex!(r"\[([^\]]*)\]\([^)]*\)").replace_all(&text, |link: &regex::Captures| {
            if is_description(&link[1]) { CODE_MASK } else { "?" }
        });
        // These marks say that all is well. Any other symbol may mean the opposite.
        let text = text.replace(['*', '✅', '✓', '🟢', '🙂', '👍'], "");
        collapse_whitespace(&text.trim_matches(['|', ' ']).replace('|', " — "))
    }

    /// Looks at the paragraph or the head of a table that stands right above the block's list.
    fn has_neutral_lead_in(&self, earlier: &[Block]) -> bool {
        earlier.iter().rev().find(|block| !self.is_in_list(block)).is_none_or(|block| {
            let text = self.mask_block(block);
            matches!(block.kind, BlockKind::Heading | BlockKind::Fence { .. })
                || is_neutral(&text)
                || is_plain(&text, false)
        })
    }

    /// Looks at the paragraph below the block or its list, which may say "Delete all of these."
    fn has_neutral_follow_up(&self, later: &[Block]) -> bool {
        let next = later.iter().find(|block| !self.is_in_list(block));
        next.filter(|block| block.kind == BlockKind::Paragraph).is_none_or(|block| {
            let text = self.mask_block(block);
            let mut words = text.split(|c: char| !c.is_alphabetic());
            is_plain(&text, false) || !words.any(|word| has_word(REFERRING_WORDS, word))
        })
    }

    fn is_in_list(&self, block: &Block) -> bool {
        matches!(block.kind, BlockKind::Item { .. } | BlockKind::TableRow)
            || is_nested(self.document, block)
    }

    fn has_neutral_headings(&self, mention: &Mention) -> bool {
        let mut around =
            self.handoff.sections.iter().filter(|it| it.body.contains(&mention.location));
        around.all(|section| {
            let spec = section.spec.and_then(|spec| self.handoff.template.sections.get(spec));
            let is_as_in_template =
                spec.is_some_and(|spec| title_key(&spec.title) == title_key(&section.title));
            let describes = matches!(section.role, Role::Goal | Role::State | Role::Context);
            is_as_in_template && describes || is_neutral(&section.title)
        })
    }
}

/// Whether the block belongs to the list item above it.
fn is_nested(document: &Document, block: &Block) -> bool {
    match block.kind {
        BlockKind::Item { depth } => depth > 1,
        BlockKind::Paragraph => document.line_at(block.span.start).starts_with([' ', '\t']),
        _ => false,
    }
}

fn has_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn is_neutral(title: &str) -> bool {
    title_key(title).split_whitespace().all(|word| has_word(NEUTRAL_WORDS, word))
}

/// Whether every sentence of the masked text follows one of the patterns.
fn is_plain(text: &str, may_stand_alone: bool) -> bool {
    let mut sentences = text.trim_end_matches('.').split(". ");
    sentences.all(|sentence| is_statement(sentence) || is_reference(sentence, may_stand_alone))
}

/// "`a` works", "`a` in `b` reads the file", "`a` is defined in `b`", "the parser is in `b`".
fn is_statement(sentence: &str) -> bool {
    let pattern = regex!(
        r"(?x)^(?: it | (?:the\ )?§(?:\ (?:function|method|class|helper|module))?(?:(?:,|,?\ and)\ §)* )
          (?:\ in\ §|\ \(§\))?
          (?:\ (?:now|still|also|already))?
          \ (?<predicate>.+)$"
    );
    let is_complete = regex!(
        r"(?x)^(?: (?:works?|pass(?:es)?)(?:\ (?:now|fine|correctly))?
          | (?:is|are)\ (?:working|implemented|tested|finished|complete)
          | (?:(?:is|are)(?:\ (?:defined|implemented))?|lives?)\ in\ § )$"
    );
    let location = regex!(r"^(the .+) (?:is|are|lives?) in §$").captures(sentence);
    location.is_some_and(|found| is_description(&found[1]))
        || pattern.captures(sentence).is_some_and(|found| {
            is_complete.is_match(&found["predicate"]) || describes_behaviour(&found["predicate"])
        })
}

/// "See `a`", or a path with at most a word on how it changed or what it holds.
fn is_reference(sentence: &str, may_stand_alone: bool) -> bool {
    let pattern = regex!(
        r"^(?<lead>(?:see|see also|also see|and) )?§(?:(?:,|,? and) §)*(?:(?::| [—–-]) (?<remark>.+))?$"
    );
    let is_harmless = |remark: &str| {
        has_word("added changed created modified new updated", remark)
            || describes_behaviour(remark)
            || remark.starts_with("the ") && is_description(remark)
    };
    pattern.captures(sentence).is_some_and(|found| match found.name("remark") {
        Some(remark) => {
            describes_behaviour(remark.as_str()) || may_stand_alone && is_harmless(remark.as_str())
        }
        None => may_stand_alone || found.name("lead").is_some(),
    })
}

/// A verb in the third person, and its object. Without the `s` it could be an order.
fn describes_behaviour(predicate: &str) -> bool {
    let Some((verb, object)) = predicate.split_once(' ') else { return false };
    let stems = [verb.strip_suffix('s'), verb.strip_suffix("es")].into_iter().flatten();
    let mut stems = stems.map(|stem| stem.replace("ie", "y"));
    stems.any(|stem| has_word(VERBS, &stem)) && is_description(object)
}

/// A few ordinary words that only say what a thing is.
fn is_description(text: &str) -> bool {
    let text = text.replace("in §", CODE_MASK);
    // "Tokens that have expired" only narrows the thing down.
    let text = regex!(r" that (?:is|are|has|have) ").replace_all(&text, " ");
    let is_ordinary = |word: &str| {
        (word == CODE_MASK || word.chars().all(|c| c.is_ascii_lowercase() || c == '-'))
            && !word.ends_with("ly")
            && !has_word(QUALIFYING_WORDS, word)
    };
    text.split(' ').count() <= 10 && text.split(' ').all(is_ordinary)
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    /// Whether `--fix` would rewrite `text` after a rename. The editor has to offer it either way.
    fn is_rewritten(text: &str) -> bool {
        let repo = Sandbox::new();
        repo.write(
            "src/cart.py",
            "def sum_items(cart):\n    return sum(it.price for it in cart)\n",
        );
        repo.write("HANDOFF.md", format!("# Checkout\n\n{text}\n"));
        repo.commit("Start");
        repo.write("src/cart.py", repo.read("src/cart.py").replace("sum_items", "sum_item_prices"));
        repo.commit("Say what it adds up");
        let finding = repo.single_finding("stale-identifier");
        assert_eq!(finding.fixes.len(), 1, "{text}");
        finding.safe_fix().is_some()
    }

    #[test]
    fn a_plain_statement_is_rewritten() {
        for text in [
            "`sum_items` works.",
            "The rounding is in `sum_items`.\n\nNothing else changed today.",
            "## Current state\n\n- **`sum_items()`** in `src/cart.py` now returns cents. It handles an\n  empty cart.",
            "## Status\n\nKey modules:\n\n- `sum_items` is defined in `src/cart.py`",
            "## Context\n\n| Code | What |\n|---|---|\n| `sum_items` | computes the total |",
        ] {
            assert!(is_rewritten(text), "{text}");
        }
    }

    #[test]
    fn any_other_sentence_is_left_to_its_author() {
        for text in [
            "Wean the callers off `sum_items`.",
            "`sum_items` debe desaparecer.",
            "`sum_items` は使わないこと。",
            "`sum_items` sounds like it counts them.",
            "`sum_items` works in version 2 of the app.",
            "`sum_items` returns cents, so avoid it.",
            "`sum_items` works. Phase it out.",
            "`sum_items` reads poorly.",
            "`sum_items` logs a hint that tells callers to move.",
            "- `sum_items` works.\n- Rounding works.\n\nBin both of them.",
            "🗑 `sum_items` works.",
            "- `sum_items`",
        ] {
            assert!(!is_rewritten(&format!("## Current state\n\n{text}")), "{text}");
        }
    }

    #[test]
    fn a_heading_an_introduction_or_a_nested_item_may_turn_the_meaning() {
        for text in [
            "## Zu entfernen\n\n- `sum_items` computes the total.",
            "## State\n\n### On the way out\n\n- `sum_items` computes the total.",
            "## State\n\nThese have to go.\n\n- Rounding\n- `sum_items` computes the total.",
            "## State\n\n- To bin\n  - `sum_items` computes the total.",
            "## State\n\n- `sum_items` computes the total.\n  - Bin it next week.",
        ] {
            assert!(!is_rewritten(text), "{text}");
        }
    }
}
