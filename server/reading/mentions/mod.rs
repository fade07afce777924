//! Finds the code that a Markdown text names, and what each line says about it.

mod quotes;
mod stance;
mod tokens;

use self::{
    stance::{LeadIn, Prose, Said},
    tokens::{Setting, Token},
};
use crate::{
    model::{
        Certainty, Document, Mention, Place, Quote, Role, Section, Snippet, Stance, Stated, Target,
    },
    text::{
        Span,
        markdown::{Block, BlockKind, Inline, InlineKind},
        regex, shifted,
    },
};

pub fn read(document: &Document, sections: &[Section]) -> (Vec<Mention>, Vec<Snippet>) {
    let mut sections = sections.iter().filter(|s| s.heading.path == document.path).peekable();
    let mut reader =
        Reader { document, role: Role::Other, mentions: Vec::new(), snippets: Vec::new() };
    let mut lead_ins = LeadIns::default();
    for block in &document.outline.blocks {
        while let Some(section) = sections.next_if(|s| s.heading.span.start <= block.span.start) {
            reader.role = section.role;
        }
        let lead_in = lead_ins.above(block);
        match &block.kind {
            _ if reader.role == Role::Computed => {}
            BlockKind::Fence { language } => reader.fence(&block.span, language, lead_in),
            _ => {
                let prose = Prose::of(document, block);
                reader.prose(block, &prose, lead_in);
                lead_ins.note(block, &prose);
            }
        }
    }
    let is_open = |place: &Place| {
        document
            .secrets
            .iter()
            .all(|it| place.span.end <= it.span.start || it.span.end <= place.span.start)
    };
    reader.mentions.retain(|mention| is_open(&mention.place));
    reader.snippets.retain(|snippet| is_open(&snippet.mention.place));
    (reader.mentions, reader.snippets)
}

/// The heading, the paragraph and the outer list items that introduce a block.
#[derive(Default)]
struct LeadIns {
    heading: LeadIn,
    paragraph: LeadIn,
    items: Vec<LeadIn>,
}

impl LeadIns {
    fn above(&mut self, block: &Block) -> LeadIn {
        match block.kind {
            BlockKind::Heading => *self = Self::default(),
            BlockKind::Paragraph => (self.paragraph, self.items) = Default::default(),
            BlockKind::Item { depth } => self.items.truncate(depth.saturating_sub(1)),
            _ => {}
        }
        self.items.iter().fold(self.heading.and(self.paragraph), |all, item| all.and(*item))
    }

    fn note(&mut self, block: &Block, prose: &Prose) {
        match block.kind {
            BlockKind::Heading => self.heading = prose.as_lead_in(),
            BlockKind::Paragraph if prose.introduces() => self.paragraph = prose.as_lead_in(),
            BlockKind::TableHead => self.items = vec![prose.as_lead_in()],
            BlockKind::Item { .. } => self.items.push(prose.as_lead_in()),
            _ => {}
        }
    }
}

struct Reader<'a> {
    document: &'a Document,
    role: Role,
    mentions: Vec<Mention>,
    snippets: Vec<Snippet>,
}

impl Reader<'_> {
    fn fence(&mut self, span: &Span, language: &str, lead_in: LeadIn) {
        let document = self.document;
        let is_diff = matches!(language.trim(), "diff" | "patch");
        let near_removal =
            lead_in.near_removal || stance::fence_shows_the_past(document.slice(span));
        for line in document.lines.within(span.clone()) {
            let text = document.slice(&line);
            if is_listing(text) {
                continue;
            }
            let removed = lead_in.lists_removals
                || (is_diff && text.starts_with('-'))
                || regex!(r"^\s*(?:git (?:rm|mv)|rm|mv) ").is_match(text);
            let stance = if removed { Stance::ReportsRemoval } else { Stance::Asserts };
            for (own, quote) in quotes::in_block(text, language) {
                let mention = Mention {
                    stance,
                    near_removal,
                    ..self.quoting(&quote, shifted(own, line.start))
                };
                self.snippets.push(Snippet { mention, quote, block: Some(span.start) });
            }
            for token in tokens::find(text, Setting::Fence) {
                if let Some(mention) = self.mention(token, line.start) {
                    let near_removal = near_removal || stance::speaks_of_removal(text);
                    self.mentions.push(Mention { stance, near_removal, ..mention });
                }
            }
        }
    }

    fn prose(&mut self, block: &Block, prose: &Prose, lead_in: LeadIn) {
        let source = self.document.slice(&block.span);
        if block.kind == BlockKind::TableRow && is_listing(&source.replace(['|', '`'], " ")) {
            return;
        }
        let listed = matches!(block.kind, BlockKind::Item { .. } | BlockKind::TableRow);
        let mut found: Vec<(Span, Mention)> = Vec::new();
        for inline in &block.inlines {
            let text = self.document.slice(&inline.span);
            let setting = match inline.kind {
                InlineKind::Code if is_listing(text) => continue,
                InlineKind::Code => Setting::CodeSpan,
                InlineKind::Destination => Setting::Link,
                InlineKind::Text if block.kind == BlockKind::Value => Setting::Unmarked,
                InlineKind::Text => Setting::Prose { listed },
            };
            if setting == Setting::CodeSpan {
                let after = inline.span.end
                    ..self.document.lines.around(inline.span.end).end.max(inline.span.end);
                for (own, quote) in quotes::in_span(text, self.document.slice(&after)) {
                    let mut mention = self.quoting(&quote, shifted(own, inline.span.start));
                    self.take_stance(
                        &mut mention,
                        &prose.about(&inline.span, false),
                        inline,
                        lead_in,
                    );
                    self.snippets.push(Snippet { mention, quote, block: None });
                }
            }
            for token in tokens::find(text, setting) {
                let Some(mut mention) = self.mention(token, inline.span.start) else { continue };
                let is_path = matches!(mention.target, Target::Path(_));

                let quoted = if inline.kind != InlineKind::Text {
                    &inline.span
                } else {
                    &mention.place.span
                };
                let quoted = quoted.clone();
                let said = prose.about(&quoted, is_path);
                if said.is_branch {
                    continue;
                }
                self.take_stance(&mut mention, &said, inline, lead_in);
                found.push((quoted, mention));
            }
        }
        locate_names(prose, &mut found);
        self.mentions.extend(found.into_iter().map(|(_, mention)| mention));
    }

    fn take_stance(&self, mention: &mut Mention, said: &Said, inline: &Inline, lead_in: LeadIn) {
        mention.stance = if inline.struck_out || lead_in.lists_removals && said.opens_block {
            Stance::ReportsRemoval
        } else {
            said.stance
        };
        mention.near_removal = said.near_removal || lead_in.near_removal;
        if said.hedged || lead_in.hedged || (self.role == Role::NextSteps && said.foreign) {
            mention.certainty = Certainty::Incidental;
        }
    }

    fn quoting(&self, quote: &Quote, span: Span) -> Mention {
        let target = Target::Name(quote.anchor().to_owned());
        Mention {
            certainty: Certainty::Deliberate,
            ..Mention::bare(target, self.document.place(span), self.role)
        }
    }

    fn mention(&self, token: Token, offset: usize) -> Option<Mention> {
        let place = self.document.place(shifted(token.span, offset));
        let target = match token.target {
            Target::Path(path) if path.starts_with("../") => {
                // Archiving mends links, and leaves other paths as they were written.
                let folder = self.document.path.folder();
                let is_link = self.document.text[..place.span.start].ends_with(['(', '<']);
                let folder = if folder.file_name() == "archive" && !is_link {
                    folder.folder()
                } else {
                    folder
                };
                Target::Path(folder.join(&path)?.to_string())
            }
            target => target,
        };
        let line = token.line.map(|(value, span)| Stated {
            value,
            place: self.document.place(shifted(span, offset)),
        });
        (!target.text().is_empty()).then_some(Mention {
            target,
            place,
            stance: Stance::Asserts,
            certainty: token.certainty,
            near_removal: false,
            role: self.role,
            line,
            said_to_be_in: token.within,
        })
    }
}

/// Notes which names the sentence puts in the file that stands next to them.
fn locate_names(prose: &Prose, found: &mut [(Span, Mention)]) {
    let paths: Vec<_> = found
        .iter()
        .filter(|(_, m)| {
            matches!(m.target, Target::Path(_)) && m.certainty == Certainty::Deliberate
        })
        .map(|(quoted, mention)| (quoted.clone(), mention.target.text().to_owned()))
        .collect();
    for (quoted, mention) in found {
        if matches!(mention.target, Target::Name(_)) && mention.said_to_be_in.is_none() {
            let after = paths.partition_point(|(path, _)| path.start < quoted.start);
            let mut beside = paths[after.saturating_sub(1)..].iter().take(2).rev();
            let file = beside.find(|(path, _)| prose.puts_in_file(quoted, path));
            mention.said_to_be_in = file.map(|(_, path)| path.clone());
        }
    }
}

/// A line of `git status`, `git log`, `git diff --stat` or `bd list`: a record of that moment,
/// not a claim.
fn is_listing(line: &str) -> bool {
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
