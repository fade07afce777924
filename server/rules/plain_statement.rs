//! Decides whether a mention is in a plain statement, which stays true after a rename.
//!
//! `--fix` may put the new name in "`load` reads the file". Doing so in "Stop calling `load`" or
//! "`load` is a bad name" would change the meaning, and no list of such wordings could be complete.
//! This module therefore accepts only a few English sentence patterns under neutral headings.

use crate::{
    code::SymbolRef,
    edit::{Splice, apply},
    model::{Document, Handoff, Location, Mention, Role},
    parse::roles::title_key,
    text::{
        Span,
        markdown::{Block, BlockKind},
        phrase::collapse_whitespace,
        regex,
    },
};

/// The symbol that replaces each name, path and link before the sentence patterns are matched.
const CODE_MASK: &str = "§";

/// A heading or an introductory line made only of these words does not affect the text below it.
const NEUTRAL_WORDS: &str = "a and are architecture analysis background change changed changes code \
    components context current details documents docs executive file files for goal handoff how \
    implementation important it key layout links location main map modified modules next notes of \
    overview path purpose reference references related relevant see session situation stand state \
    status structure summary technical the things touched we what where working works";

/// Verbs that describe what code does, which a rename does not affect.
const VERBS: &str = "accept add build cache call check compute contain convert count create decode define \
    describe encode fetch filter find format generate handle hold implement list load log map merge \
    open parse print read refresh render renew retry return run save scan send sort start store take \
    test update validate verify write";

/// A sentence with one of these words may mean the old name, so `--fix` leaves it alone. The words
/// start another clause, negate, compare, give a time or a place, or discuss the name itself.
const QUALIFYING_WORDS: &str = "after against although another anymore as at because before better but \
    can cannot could despite elsewhere except however if in instead later less like may might more must \
    neither never no nor not on once only or other otherwise own rather shall should since so than then \
    there though till too under unless until versus when whereas whether while will without worse would \
    that which who whose yet alias backward compatibility deprecated deprecation legacy name named \
    names obsolete old spelling";

/// A paragraph with one of these words may refer to the statement above it.
const REFERRING_WORDS: &str = "above all both each it its that their them these they this those";

/// Returns whether the mention is in a simple statement whose meaning no nearby text could change.
pub fn is_plain_statement(handoff: &Handoff, mention: &Mention) -> bool {
    let document = handoff.document(&mention.location);
    let blocks = &document.outline.blocks;
    let position = blocks.partition_point(|block| block.span.start <= mention.location.span.start);
    let Some((block, earlier)) = blocks[..position].split_last() else { return false };
    let checker = StatementChecker { handoff, document };
    let text = checker.mask_block(block);
    // A path alone is just a reference. A name alone could be on a list of things to delete.
    let may_stand_alone = matches!(mention.target, SymbolRef::Path(_));
    match block.kind {
        BlockKind::JsonString => {
            is_plain(&text, may_stand_alone && mention.role == Role::Files)
                && checker.has_neutral_headings(mention)
        }
        BlockKind::Paragraph | BlockKind::Item { depth: 1 } | BlockKind::TableRow => {
            let mut nested = blocks[position..].iter().take_while(|next| is_nested(document, next));
            is_plain(&text, may_stand_alone)
                && nested.all(|child| is_plain(&checker.mask_block(child), false))
                && checker.has_neutral_lead_in(earlier)
                && checker.has_neutral_follow_up(&blocks[position..])
                && checker.has_neutral_headings(mention)
        }
        _ => false,
    }
}

struct StatementChecker<'a> {
    handoff: &'a Handoff,
    document: &'a Document,
}

impl StatementChecker<'_> {
    /// Returns the block as one lowercase line, with code and links masked and emphasis removed.
    fn mask_block(&self, block: &Block) -> String {
        let start = block.span.start;
        let mut spans: Vec<Span> = Vec::new();
        for Location { path, span } in
            self.handoff.mentions().iter().map(|mention| &mention.location)
        {
            if *path == self.document.path && start <= span.start && span.end <= block.span.end {
                spans.push(span.start - start..span.end - start);
            }
        }
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, kept| later.start < kept.end);
        let splices: Vec<_> =
            spans.into_iter().map(|span| Splice::replace(span, CODE_MASK)).collect();
        let text = apply(self.document.slice(&block.span), &splices).to_lowercase();
        let text = regex!(r"`[^`]*`|§(?:\(\)|:[0-9]+)").replace_all(&text, CODE_MASK);
        let text = regex!(r"\[([^\]]*)\]\([^)]*\)").replace_all(&text, |link: &regex::Captures| {
            if is_description(&link[1]) { CODE_MASK } else { "?" }
        });
        // Only emphasis and positive symbols are dropped. Any other symbol may reverse the meaning.
        let text = text.replace(['*', '✅', '✓', '🟢', '🙂', '👍'], "");
        collapse_whitespace(&text.trim_matches(['|', ' ']).replace('|', " — "))
    }

    /// Returns whether the paragraph or table header that introduces a statement (or the list that
    /// contains it) leaves the statement's meaning unchanged.
    fn has_neutral_lead_in(&self, earlier: &[Block]) -> bool {
        earlier.iter().rev().find(|block| !self.is_in_list(block)).is_none_or(|block| {
            let text = self.mask_block(block);
            matches!(block.kind, BlockKind::Heading | BlockKind::CodeBlock { .. })
                || is_neutral(&text)
                || is_plain(&text, false)
        })
    }

    /// Returns false if the paragraph after a statement (or after the list that contains it) could
    /// change the meaning of that statement, as "Delete all of these" does.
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
        let mut enclosing =
            self.handoff.sections.iter().filter(|section| section.body.contains(&mention.location));
        enclosing.all(|section| {
            let spec = section.spec.and_then(|spec| self.handoff.template.sections.get(spec));
            let has_template_title =
                spec.is_some_and(|spec| title_key(&spec.title) == title_key(&section.title));
            let is_descriptive = matches!(section.role, Role::Goal | Role::State | Role::Context);
            has_template_title && is_descriptive || is_neutral(&section.title)
        })
    }
}

/// Returns whether the block belongs to the list item above it.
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

/// Returns whether each sentence from `mask_block` satisfies `is_statement` or `is_reference`.
fn is_plain(text: &str, may_stand_alone: bool) -> bool {
    let mut sentences = text.trim_end_matches('.').split(". ");
    sentences.all(|sentence| is_statement(sentence) || is_reference(sentence, may_stand_alone))
}

/// Matches sentences such as "`a` works", "`a` in `b` reads the file" and "the parser is in `b`".
fn is_statement(sentence: &str) -> bool {
    let pattern = regex!(
        r"(?x)^(?: it | (?:the\ )?§(?:\ (?:function|method|class|helper|module))?(?:(?:,|,?\ and)\ §)* )
          (?:\ in\ §|\ \(§\))?
          (?:\ (?:now|still|also|already))?
          \ (?<predicate>.+)$"
    );
    let complete_predicate = regex!(
        r"(?x)^(?: (?:works?|pass(?:es)?)(?:\ (?:now|fine|correctly))?
          | (?:is|are)\ (?:working|implemented|tested|finished|complete)
          | (?:(?:is|are)(?:\ (?:defined|implemented))?|lives?)\ in\ § )$"
    );
    let location = regex!(r"^(the .+) (?:is|are|lives?) in §$").captures(sentence);
    location.is_some_and(|found| is_description(&found[1]))
        || pattern.captures(sentence).is_some_and(|found| {
            complete_predicate.is_match(&found["predicate"])
                || describes_behaviour(&found["predicate"])
        })
}

/// Matches "see `a`", or a path with at most a short remark on how it changed or what it holds.
fn is_reference(sentence: &str, may_stand_alone: bool) -> bool {
    let pattern = regex!(
        r"^(?<lead>(?:see|see also|also see|and) )?§(?:(?:,|,? and) §)*(?:(?::| [—–-]) (?<remark>.+))?$"
    );
    let is_harmless = |remark: &str| {
        has_word("added changed created modified new updated", remark)
            || remark.starts_with("the ") && is_description(remark)
    };
    pattern.captures(sentence).is_some_and(|found| match found.name("remark") {
        Some(remark) if describes_behaviour(remark.as_str()) => true,
        Some(remark) => may_stand_alone && is_harmless(remark.as_str()),
        None => may_stand_alone || found.name("lead").is_some(),
    })
}

/// Matches a verb and its object, as in "reads the file". "Read the file" could be an instruction.
fn describes_behaviour(predicate: &str) -> bool {
    let Some((verb, object)) = predicate.split_once(' ') else { return false };
    let stems = [verb.strip_suffix('s'), verb.strip_suffix("es")].into_iter().flatten();
    let mut stems = stems.map(|stem| stem.replace("ie", "y"));
    stems.any(|stem| has_word(VERBS, &stem)) && is_description(object)
}

/// Returns whether `text` is a few ordinary words that only say what something is.
fn is_description(text: &str) -> bool {
    let text = text.replace("in §", CODE_MASK);
    // A clause such as the one in "tokens that have expired" is still part of a description.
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

    /// Returns whether `--fix` would rewrite `text` after a rename, and asserts that a fix exists.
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
    fn any_other_sentence_is_not_rewritten() {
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
    fn a_heading_a_lead_in_or_a_nested_item_can_prevent_the_rewrite() {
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
