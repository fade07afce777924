//! Links each passage of a briefing to the line of the handoff that it quotes.

use std::cmp::Reverse;

use itertools::chain;

use super::{Link, Target};
use crate::{
    model::Document,
    text::{
        Span,
        markdown::{BlockKind, Outline},
        regex,
    },
    workspace::Entry,
};

/// The most earlier handoffs in which a passage is looked for.
const MAX_ANCESTORS: usize = 8;

/// A briefing shortens long passages, so only this many of their first letters have to match.
const KEY_LETTERS: usize = 48;

/// A text with fewer letters matches only a whole passage, because it may occur in one by chance.
const MIN_LETTERS: usize = 12;

struct Original<'a> {
    letters: String,
    document: &'a Document,
    offset: usize,
}

pub fn find(text: &str, outline: &Outline, handoff: Entry) -> Vec<Link> {
    let handoffs = chain([handoff], handoff.ancestors().take(MAX_ANCESTORS)).map(Entry::handoff);
    let mut originals = Vec::new();
    for handoff in handoffs {
        // In JSON and YAML, the text of a step is not that of one block.
        originals.extend(handoff.steps().iter().map(|step| Original {
            letters: letters(&step.item.text),
            document: handoff.document(&step.item.location),
            offset: step.item.location.span.start,
        }));
        for document in &handoff.documents {
            let blocks = document.outline.blocks.iter().filter(|it| it.kind != BlockKind::Heading);
            originals.extend(blocks.map(|block| Original {
                letters: letters(&document.strip_comments(&block.span)),
                document,
                offset: block.span.start,
            }));
        }
    }
    let to_link = |span: Span| {
        let passage = letters(&text[span.clone()]);
        let scored =
            originals.iter().filter_map(|it| Some((match_length(&passage, &it.letters)?, it)));
        let (_, Original { document, offset, .. }) =
            scored.min_by_key(|(length, _)| Reverse(*length))?;
        Some(Link {
            span,
            target: Target::Passage(document.path.clone(), document.line_and_column(*offset).0),
        })
    };
    let passages = outline.blocks.iter().filter(|it| {
        matches!(it.kind, BlockKind::Paragraph | BlockKind::Item { .. } | BlockKind::TableRow)
    });
    passages.filter_map(|block| to_link(block.span.clone())).collect()
}

/// Returns the letters and digits of a block, without its list marker and checkbox.
fn letters(text: &str) -> String {
    let marker = regex!(r"^\s*(?:[-*+]\s+|[0-9]+[.)]\s+)?(?:\[.\]\s+)?");
    marker.replace(text, "").chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Returns how much of `original` the passage quotes, if it quotes enough of it.
fn match_length(passage: &str, original: &str) -> Option<usize> {
    if original.len() < MIN_LETTERS {
        return (!original.is_empty() && passage == original).then_some(original.len());
    }
    let start = passage.find(&original[..original.floor_char_boundary(KEY_LETTERS)])?;
    Some(passage[start..].bytes().zip(original.bytes()).take_while(|(a, b)| a == b).count())
}
