//! Finds the code that a Markdown text names, and what each line says about it.

mod intent;
mod quotes;
mod tokens;

use std::cell::OnceCell;

use itertools::Itertools;

use self::{
    intent::{LeadIn, Prose},
    tokens::{TextKind, Token},
};
use super::fields;
use crate::{
    code::{Quote, SymbolRef},
    model::{
        Certainty, Document, Handoff, Mention, MentionIntent, MentionedCode, Role, Section,
        Snippet, Spanned,
    },
    text::{
        Span,
        markdown::{Block, BlockKind, Inline, InlineKind},
        regex, shift_span,
    },
};

impl Handoff {
    /// Returns the names and paths that the handoff mentions, in the order of the text.
    pub fn mentions(&self) -> &[Mention] {
        &self.mentioned_code().mentions
    }

    /// Returns the code that the handoff quotes, in the order of the text.
    pub fn snippets(&self) -> &[Snippet] {
        &self.mentioned_code().snippets
    }

    /// Parses the mentions now, for a format that has to correct them.
    pub fn mentions_mut(&mut self) -> &mut Vec<Mention> {
        self.mentioned_code();
        &mut self.mentioned_code.get_mut().expect("they were just parsed").mentions
    }

    fn mentioned_code(&self) -> &MentionedCode {
        self.mentioned_code.get_or_init(|| {
            let (mentions, snippets): (Vec<_>, Vec<_>) =
                self.documents.iter().map(|document| parse(document, &self.sections)).unzip();
            let metadata = self.fields.iter().filter(|it| fields::is_metadata(it)).collect_vec();
            // An old entry of a log was true in its day, so the code that it names is not checked.
            let mentions = mentions.into_iter().flatten().filter(|it| {
                !self.is_in_old_entry(&it.location)
                    && !metadata.iter().any(|field| field.location.contains(&it.location))
            });
            let snippets = snippets.into_iter().flatten();
            let snippets = snippets.filter(|it| !self.is_in_old_entry(&it.mention.location));
            MentionedCode { mentions: mentions.collect(), snippets: snippets.collect() }
        })
    }
}

/// Returns the names and paths that `document` mentions, and the code that it quotes.
fn parse(document: &Document, sections: &[Section]) -> (Vec<Mention>, Vec<Snippet>) {
    let mut sections = sections.iter().filter(|s| s.heading.path == document.path).peekable();
    let mut parser =
        MentionParser { document, role: Role::Other, mentions: Vec::new(), snippets: Vec::new() };
    let mut lead_ins = LeadInStack::default();
    for block in &document.outline.blocks {
        while let Some(section) = sections.next_if(|s| s.heading.span.start <= block.span.start) {
            parser.role = section.role;
        }
        lead_ins.enter_block(block);
        match &block.kind {
            _ if parser.role == Role::Computed => {}
            BlockKind::CodeBlock { language } => {
                parser.parse_fence(&block.span, language, lead_ins.merged(document));
            }
            _ => {
                if block.inlines.iter().any(|inline| may_name_code(document, block, inline)) {
                    parser.parse_prose(block, lead_ins.merged(document));
                }
                lead_ins.record(document, block);
            }
        }
    }
    let overlaps_secret = |mention: &Mention| {
        let span = &mention.location.span;
        document.secrets.iter().any(|it| it.span.start < span.end && span.start < it.span.end)
    };
    parser.mentions.retain(|mention| !overlaps_secret(mention));
    parser.snippets.retain(|snippet| !overlaps_secret(&snippet.mention));
    (parser.mentions, parser.snippets)
}

/// Returns false for text that certainly has no mention. Most text has none, and this is quick.
fn may_name_code(document: &Document, block: &Block, inline: &Inline) -> bool {
    inline.kind != InlineKind::Text
        || block.kind == BlockKind::JsonString
        || tokens::may_be_in_prose(document.slice(&inline.span))
}

/// A block that introduces the blocks below it. It is read only if one of them mentions code.
struct Introduction<'a> {
    block: &'a Block,
    lead_in: OnceCell<LeadIn>,
}

/// The heading, the paragraph and the outer list items that introduce a block.
#[derive(Default)]
struct LeadInStack<'a> {
    heading: Option<Introduction<'a>>,
    paragraph: Option<Introduction<'a>>,
    items: Vec<Introduction<'a>>,
}

impl<'a> LeadInStack<'a> {
    /// Forgets the lead-ins that no longer apply at `block`.
    fn enter_block(&mut self, block: &Block) {
        match block.kind {
            BlockKind::Heading => *self = Self::default(),
            BlockKind::Paragraph => {
                *self = Self { heading: self.heading.take(), ..Self::default() }
            }
            BlockKind::Item { depth } => self.items.truncate(depth.saturating_sub(1)),
            _ => {}
        }
    }

    fn merged(&self, document: &Document) -> LeadIn {
        let all = self.heading.iter().chain(&self.paragraph).chain(&self.items);
        all.map(|it| *it.lead_in.get_or_init(|| Prose::new(document, it.block).to_lead_in()))
            .fold(LeadIn::default(), LeadIn::merge)
    }

    /// Remembers `block` if it is of a kind that introduces the blocks below it.
    fn record(&mut self, document: &Document, block: &'a Block) {
        let introduction = Introduction { block, lead_in: OnceCell::new() };
        match block.kind {
            BlockKind::Heading => self.heading = Some(introduction),
            BlockKind::Paragraph if Prose::new(document, block).is_lead_in() => {
                self.paragraph = Some(introduction);
            }
            BlockKind::TableHead => self.items = vec![introduction],
            BlockKind::Item { .. } => self.items.push(introduction),
            _ => {}
        }
    }
}

struct MentionParser<'a> {
    document: &'a Document,
    role: Role,
    mentions: Vec<Mention>,
    snippets: Vec<Snippet>,
}

impl MentionParser<'_> {
    fn parse_fence(&mut self, span: &Span, language: &str, lead_in: LeadIn) {
        let document = self.document;
        let is_diff = matches!(language.trim(), "diff" | "patch");
        let near_removal = lead_in.near_removal || intent::is_old_code_block(document.slice(span));
        for line in document.lines.spans_in(span.clone()) {
            let text = document.slice(&line);
            if is_command_output(text) {
                continue;
            }
            let removed = lead_in.lists_removals
                || (is_diff && text.starts_with('-'))
                || regex!(r"^\s*(?:git (?:rm|mv)|rm|mv) ").is_match(text);
            let intent = if removed { MentionIntent::Removed } else { MentionIntent::Existing };
            for (quote_span, quote) in quotes::parse_block_line(text, language) {
                let mention = self.quote_mention(&quote, shift_span(quote_span, line.start));
                let mention = Mention { intent, near_removal, ..mention };
                self.snippets.push(Snippet { mention, quote, block_start: Some(span.start) });
            }
            for token in tokens::find(text, TextKind::Fence) {
                if let Some(mention) = self.token_mention(token, line.start) {
                    let near_removal = near_removal || intent::has_removal_word(text);
                    self.mentions.push(Mention { intent, near_removal, ..mention });
                }
            }
        }
    }

    fn parse_prose(&mut self, block: &Block, lead_in: LeadIn) {
        if block.kind == BlockKind::TableRow && is_output_row(self.document.slice(&block.span)) {
            return;
        }
        let prose = &Prose::new(self.document, block);
        let in_list = matches!(block.kind, BlockKind::Item { .. } | BlockKind::TableRow);
        // Each mention is paired with its whole code span or link, or with its own span in prose.
        let mut found: Vec<(Span, Mention)> = Vec::new();
        for inline in &block.inlines {
            let text = self.document.slice(&inline.span);
            let kind = match inline.kind {
                InlineKind::Code if is_command_output(text) => continue,
                InlineKind::Code => TextKind::CodeSpan,
                InlineKind::LinkTarget => TextKind::Link,
                InlineKind::Text if block.kind == BlockKind::JsonString => TextKind::Unmarked,
                InlineKind::Text => TextKind::Prose { in_list },
            };
            if kind == TextKind::CodeSpan {
                self.parse_inline_quotes(inline, prose, lead_in);
            }
            let is_json_path = block.kind == BlockKind::JsonString
                && kind == TextKind::CodeSpan
                && inline.span == block.span;
            let whole = is_json_path.then(|| tokens::parse_json_path(text)).flatten();
            for token in whole.map_or_else(|| tokens::find(text, kind), |path| vec![path]) {
                let Some(mut mention) = self.token_mention(token, inline.span.start) else {
                    continue;
                };
                let is_text = inline.kind == InlineKind::Text;
                let span = if is_text { &mention.location.span } else { &inline.span }.clone();
                if !prose.follows_branch_label(span.start) {
                    prose.classify_mention(&mut mention, &span, inline.strikethrough, lead_in);
                    found.push((span, mention));
                }
            }
        }
        assign_files(prose, &mut found);
        self.mentions.extend(found.into_iter().map(|(_, mention)| mention));
    }

    fn parse_inline_quotes(&mut self, inline: &Inline, prose: &Prose, lead_in: LeadIn) {
        let (document, span) = (self.document, &inline.span);
        let after = document.slice(&(span.end..document.lines.span_at(span.end).end.max(span.end)));
        for (quote_span, quote) in quotes::parse_code_span(document.slice(span), after) {
            let mut mention = self.quote_mention(&quote, shift_span(quote_span, span.start));
            prose.classify_mention(&mut mention, span, inline.strikethrough, lead_in);
            self.snippets.push(Snippet { mention, quote, block_start: None });
        }
    }

    fn quote_mention(&self, quote: &Quote, span: Span) -> Mention {
        let target = SymbolRef::Name(quote.search_word().to_owned());
        let mention = Mention::new(target, self.document.location(span), self.role);
        Mention { certainty: Certainty::Explicit, ..mention }
    }

    /// Makes a mention from a token of the text at `offset`, and resolves a leading `../`.
    fn token_mention(&self, token: Token, offset: usize) -> Option<Mention> {
        let locate = |span| self.document.location(shift_span(span, offset));
        let location = locate(token.span);
        let target = match token.target {
            SymbolRef::Path(path) if path.starts_with("../") => {
                // Archiving moves a handoff and updates its links, but not its plain paths, which
                // stay relative to the folder above `archive/`.
                let mut folder = self.document.path.parent();
                let is_link = self.document.text[..location.span.start].ends_with(['(', '<']);
                if folder.file_name() == "archive" && !is_link {
                    folder = folder.parent();
                }
                SymbolRef::Path(folder.join(&path)?.to_string())
            }
            target => target,
        };
        (!target.text().is_empty()).then(|| Mention {
            certainty: token.certainty,
            line: token.line.map(|(value, span)| Spanned { value, location: locate(span) }),
            claimed_file: token.file,
            ..Mention::new(target, location, self.role)
        })
    }
}

/// Sets `claimed_file` on each name that the sentence says is in the file mentioned next to it.
fn assign_files(prose: &Prose, found: &mut [(Span, Mention)]) {
    let paths: Vec<_> = found
        .iter()
        .filter(|(_, mention)| {
            !mention.target.is_name() && mention.certainty == Certainty::Explicit
        })
        .map(|(span, mention)| (span.clone(), mention.target.text().to_owned()))
        .collect();
    for (span, mention) in found {
        if mention.target.is_name() && mention.claimed_file.is_none() {
            let next = paths.partition_point(|(path, _)| path.start < span.start);
            let mut neighbours = paths[next.saturating_sub(1)..].iter().take(2).rev();
            let file = neighbours.find(|(path, _)| prose.links_name_to_file(span, path));
            mention.claimed_file = file.map(|(_, path)| path.clone());
        }
    }
}

/// Returns whether a table row holds a line of command output.
fn is_output_row(row: &str) -> bool {
    // In a cell such as "A cache" or "CD pipeline", the capitals are a word and not a git status.
    let starts_with_phrase = regex!(r"^[| ]*[A-Z]{1,2} [a-z]+[ |]").is_match(row);
    !starts_with_phrase && is_command_output(&row.replace(['|', '`'], " "))
}

/// Returns whether `line` looks like output of `git status`, `git log`, `git diff --stat` or
/// `bd list`. Such output records a past moment and claims nothing about the current code.
fn is_command_output(line: &str) -> bool {
    if !line.contains(char::is_whitespace) {
        return false;
    }
    let status = regex!(
        r"(?x-u)^\s*(?:(?:[MADRCU]{1,2}|\?\?|!!|R[0-9]{3})\s+[A-Za-z_.\x22]
          | (?:modified|deleted|renamed|new\ file):\s
          | (?:create|delete)\ mode\ [0-9]{6}
          | (?:diff\ --git|---|\+\+\+)\ [ab]/)"
    );
    let commit = regex!(r"^[\s*]*([0-9a-f]{7,40}) +\S").captures(line);
    status.is_match(line)
        || regex!(r"^[ │├└─]*[○◐●✓❄] [^ ]+ (?:\[?[● ]*P[0-4]|[0-9]+/[0-9]+ tasks)").is_match(line)
        || regex!(r" \| +(?:[0-9]+ [+-]+|Bin .*)$").is_match(line)
        || commit.is_some_and(|found| {
            found[1].contains(|c: char| c.is_ascii_digit()) || line.starts_with("   ")
        })
}

#[cfg(test)]
mod tests;
