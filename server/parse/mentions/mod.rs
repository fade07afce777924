//! Finds the code that a Markdown text names, and what each line says about it.

mod quotes;
mod stance;
mod tokens;

use self::{
    stance::{LeadIn, Prose, SentenceInfo},
    tokens::{TextKind, Token},
};
use crate::{
    code::{Quote, SymbolRef},
    model::{
        Certainty, Document, Location, Mention, MentionIntent, Role, Section, Snippet, Spanned,
    },
    text::{
        Span,
        markdown::{Block, BlockKind, Inline, InlineKind},
        regex, shift_span,
    },
};

pub fn parse(document: &Document, sections: &[Section]) -> (Vec<Mention>, Vec<Snippet>) {
    let mut sections = sections.iter().filter(|s| s.heading.path == document.path).peekable();
    let mut reader =
        MentionParser { document, role: Role::Other, mentions: Vec::new(), snippets: Vec::new() };
    let mut lead_ins = LeadInStack::default();
    for block in &document.outline.blocks {
        while let Some(section) = sections.next_if(|s| s.heading.span.start <= block.span.start) {
            reader.role = section.role;
        }
        let lead_in = lead_ins.enter_block(block);
        match &block.kind {
            _ if reader.role == Role::Computed => {}
            BlockKind::Fence { language } => reader.parse_fence(&block.span, language, lead_in),
            _ => {
                let prose = Prose::new(document, block);
                reader.parse_prose(block, &prose, lead_in);
                lead_ins.record(block, &prose);
            }
        }
    }
    let is_open = |location: &Location| {
        document
            .secrets
            .iter()
            .all(|it| location.span.end <= it.span.start || it.span.end <= location.span.start)
    };
    reader.mentions.retain(|mention| is_open(&mention.location));
    reader.snippets.retain(|snippet| is_open(&snippet.mention.location));
    (reader.mentions, reader.snippets)
}

/// The heading, the paragraph and the outer list items that introduce a block.
#[derive(Default)]
struct LeadInStack {
    heading: LeadIn,
    paragraph: LeadIn,
    items: Vec<LeadIn>,
}

impl LeadInStack {
    fn enter_block(&mut self, block: &Block) -> LeadIn {
        match block.kind {
            BlockKind::Heading => *self = Self::default(),
            BlockKind::Paragraph => (self.paragraph, self.items) = Default::default(),
            BlockKind::Item { depth } => self.items.truncate(depth.saturating_sub(1)),
            _ => {}
        }
        self.items.iter().fold(self.heading.merge(self.paragraph), |all, item| all.merge(*item))
    }

    fn record(&mut self, block: &Block, prose: &Prose) {
        match block.kind {
            BlockKind::Heading => self.heading = prose.to_lead_in(),
            BlockKind::Paragraph if prose.is_lead_in() => self.paragraph = prose.to_lead_in(),
            BlockKind::TableHead => self.items = vec![prose.to_lead_in()],
            BlockKind::Item { .. } => self.items.push(prose.to_lead_in()),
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
        let near_removal = lead_in.near_removal || stance::is_old_code_block(document.slice(span));
        for line in document.lines.spans_in(span.clone()) {
            let text = document.slice(&line);
            if is_command_output(text) {
                continue;
            }
            let removed = lead_in.lists_removals
                || (is_diff && text.starts_with('-'))
                || regex!(r"^\s*(?:git (?:rm|mv)|rm|mv) ").is_match(text);
            let stance = if removed { MentionIntent::Removed } else { MentionIntent::Existing };
            for (own, quote) in quotes::parse_block_line(text, language) {
                let mention = Mention {
                    intent: stance,
                    near_removal,
                    ..self.quote_mention(&quote, shift_span(own, line.start))
                };
                self.snippets.push(Snippet { mention, quote, block_start: Some(span.start) });
            }
            for token in tokens::find(text, TextKind::Fence) {
                if let Some(mention) = self.token_mention(token, line.start) {
                    let near_removal = near_removal || stance::has_removal_word(text);
                    self.mentions.push(Mention { intent: stance, near_removal, ..mention });
                }
            }
        }
    }

    fn parse_prose(&mut self, block: &Block, prose: &Prose, lead_in: LeadIn) {
        let source = self.document.slice(&block.span);
        if block.kind == BlockKind::TableRow && is_command_output(&source.replace(['|', '`'], " "))
        {
            return;
        }
        let listed = matches!(block.kind, BlockKind::Item { .. } | BlockKind::TableRow);
        let mut found: Vec<(Span, Mention)> = Vec::new();
        for inline in &block.inlines {
            let text = self.document.slice(&inline.span);
            let setting = match inline.kind {
                InlineKind::Code if is_command_output(text) => continue,
                InlineKind::Code => TextKind::CodeSpan,
                InlineKind::LinkTarget => TextKind::Link,
                InlineKind::Text if block.kind == BlockKind::JsonString => TextKind::Unmarked,
                InlineKind::Text => TextKind::Prose { in_list: listed },
            };
            if setting == TextKind::CodeSpan {
                let after = inline.span.end
                    ..self.document.lines.span_at(inline.span.end).end.max(inline.span.end);
                for (own, quote) in quotes::parse_code_span(text, self.document.slice(&after)) {
                    let mut mention =
                        self.quote_mention(&quote, shift_span(own, inline.span.start));
                    self.apply_stance(
                        &mut mention,
                        &prose.analyze_sentence(&inline.span, false),
                        inline,
                        lead_in,
                    );
                    self.snippets.push(Snippet { mention, quote, block_start: None });
                }
            }
            for token in tokens::find(text, setting) {
                let Some(mut mention) = self.token_mention(token, inline.span.start) else {
                    continue;
                };
                let is_path = matches!(mention.target, SymbolRef::Path(_));

                let quoted = if inline.kind != InlineKind::Text {
                    &inline.span
                } else {
                    &mention.location.span
                };
                let quoted = quoted.clone();
                let said = prose.analyze_sentence(&quoted, is_path);
                if said.is_branch {
                    continue;
                }
                self.apply_stance(&mut mention, &said, inline, lead_in);
                found.push((quoted, mention));
            }
        }
        assign_files(prose, &mut found);
        self.mentions.extend(found.into_iter().map(|(_, mention)| mention));
    }

    fn apply_stance(
        &self,
        mention: &mut Mention,
        said: &SentenceInfo,
        inline: &Inline,
        lead_in: LeadIn,
    ) {
        mention.intent = if inline.strikethrough || lead_in.lists_removals && said.starts_block {
            MentionIntent::Removed
        } else {
            said.stance
        };
        mention.near_removal = said.near_removal || lead_in.near_removal;
        if said.is_hedged
            || lead_in.is_hedged
            || (self.role == Role::NextSteps && said.is_non_english)
        {
            mention.certainty = Certainty::Incidental;
        }
    }

    fn quote_mention(&self, quote: &Quote, span: Span) -> Mention {
        let target = SymbolRef::Name(quote.search_word().to_owned());
        Mention {
            certainty: Certainty::Explicit,
            ..Mention::new(target, self.document.location(span), self.role)
        }
    }

    fn token_mention(&self, token: Token, offset: usize) -> Option<Mention> {
        let location = self.document.location(shift_span(token.span, offset));
        let target = match token.target {
            SymbolRef::Path(path) if path.starts_with("../") => {
                // Archiving mends links, and leaves other paths as they were written.
                let folder = self.document.path.parent();
                let is_link = self.document.text[..location.span.start].ends_with(['(', '<']);
                let folder = if folder.file_name() == "archive" && !is_link {
                    folder.parent()
                } else {
                    folder
                };
                SymbolRef::Path(folder.join(&path)?.to_string())
            }
            target => target,
        };
        let line = token.line.map(|(value, span)| Spanned {
            value,
            location: self.document.location(shift_span(span, offset)),
        });
        (!target.text().is_empty()).then_some(Mention {
            target,
            location,
            intent: MentionIntent::Existing,
            certainty: token.certainty,
            near_removal: false,
            role: self.role,
            line,
            claimed_file: token.file,
        })
    }
}

/// Notes which names the sentence puts in the file that stands next to them.
fn assign_files(prose: &Prose, found: &mut [(Span, Mention)]) {
    let paths: Vec<_> = found
        .iter()
        .filter(|(_, m)| {
            matches!(m.target, SymbolRef::Path(_)) && m.certainty == Certainty::Explicit
        })
        .map(|(quoted, mention)| (quoted.clone(), mention.target.text().to_owned()))
        .collect();
    for (quoted, mention) in found {
        if matches!(mention.target, SymbolRef::Name(_)) && mention.claimed_file.is_none() {
            let after = paths.partition_point(|(path, _)| path.start < quoted.start);
            let mut beside = paths[after.saturating_sub(1)..].iter().take(2).rev();
            let file = beside.find(|(path, _)| prose.links_name_to_file(quoted, path));
            mention.claimed_file = file.map(|(_, path)| path.clone());
        }
    }
}

/// A line of `git status`, `git log`, `git diff --stat` or `bd list`: a record of that moment,
/// not a claim.
fn is_command_output(line: &str) -> bool {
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
