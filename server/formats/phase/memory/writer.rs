//! Appends entries to the memory files, in their formats, unless they are there already.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use jiff::civil::Date;

use super::{BUGS, DECISIONS, FACTS, ISSUES};
use crate::{
    actions::{
        FileOverlay,
        prose::{render_list_item, sanitize_body},
    },
    formats::phase::{outputs::is_covered_by, state::Context},
    model::Document,
    parse::{passage::Passage, sections::title_key},
    text::{
        markup::{code_span, one_line},
        path::RepoPath,
        phrase::{join_truncated, pluralize, truncate},
        regex,
    },
};

pub struct MemoryWriter<'a, 'd> {
    overlay: &'a mut FileOverlay<'d>,
    context: &'a Context,
    date: Date,
    /// The ids or titles of the new entries, by file.
    added: BTreeMap<&'static str, Vec<String>>,
    /// The decisions that were taken for an ADR in someone else's words.
    matched: Vec<String>,
}

pub struct Decision {
    pub topic: String,
    /// What was chosen, if that is short enough for the title.
    pub choice: Option<String>,
    pub status: String,
    pub context: Option<String>,
    pub text: String,
    pub consequences: Option<String>,
    /// Whether it is a whole spec, which an ADR of its title stands for in any words.
    pub is_spec: bool,
}

pub struct Issue<'a> {
    /// Starts its id.
    pub id_prefix: &'a str,
    pub title: String,
    pub status: &'a str,
    pub description: String,
}

/// The words of a text, without markup and without the date of a fact.
fn normalize(text: &str) -> String {
    let text = regex!(r"\(discovered [^()]*\)").replace_all(text, "").to_lowercase();
    let words = regex!(r"\B-[0-9]+|[\p{L}\p{N}]+|[<>≤≥=%+#]").find_iter(&text);
    words.map(|word| word.as_str()).collect::<Vec<_>>().join(" ")
}

/// Each heading with what follows it. A fence that someone left open hides none.
fn split_entries(text: &str) -> Vec<(&str, &str)> {
    let entries = regex!(r"(?m)^#{2,3} +").split(text).skip(1);
    entries.map(|entry| entry.split_once(['\n', '\r']).unwrap_or((entry, ""))).collect()
}

fn render_fields<const N: usize>(fields: [(&str, Option<&str>); N], source: &RepoPath) -> String {
    let absent = format!("Not stated in {}.", code_span(source.file_name()));
    let line = |(name, value): (&str, Option<&str>)| {
        render_list_item(
            "- ",
            &Passage::new(name, &sanitize_body(value.unwrap_or(&absent))).to_markdown(),
        ) + "\n"
    };
    fields.map(line).concat()
}

/// The greatest number of the series, plus one.
fn next_id(text: &str, series: &str) -> String {
    let ids = split_entries(text).into_iter().filter_map(|(title, _)| {
        let found = regex!(r"\b([A-Z]+)[- ]?([0-9]{1,9})\b").captures(title)?;
        found[2].parse::<u32>().ok().filter(|_| found[1] == *series)
    });
    format!("{series}-{:03}", ids.max().unwrap_or(0) + 1)
}

impl<'a, 'd> MemoryWriter<'a, 'd> {
    pub fn new(overlay: &'a mut FileOverlay<'d>, context: &'a Context, date: Date) -> Self {
        Self { overlay, context, date, added: BTreeMap::new(), matched: Vec::new() }
    }

    fn read_file(&self, file: &str) -> Result<String> {
        let title = match file {
            FACTS => "Key Facts",
            DECISIONS => "Architectural Decisions",
            ISSUES => "Work Log",
            _ => "Bug Log",
        };
        let text = self.overlay.read(&self.context.notes_dir.child(file))?;
        Ok(text.filter(|text| !text.is_empty()).unwrap_or_else(|| format!("# {title}\n")))
    }

    /// At the end of the section called `category`, or of the file. Every byte that was there stays.
    fn append(
        &mut self,
        file: &'static str,
        category: Option<&str>,
        entry: &str,
        id: String,
    ) -> Result<()> {
        let path = self.context.notes_dir.child(file);
        let document = Document::new(path.clone(), self.read_file(file)?);
        let (text, headings) = (&document.text, &document.outline.headings);
        let at = category.and_then(|name| {
            headings.iter().position(|it| title_key(&it.title) == title_key(name))
        });
        let end = at.and_then(|at| headings.get(at + 1)).map_or(text.len(), |next| next.span.start);
        let (end, lead) = match (at, category) {
            (Some(_), _) => {
                let tail =
                    regex!(r"(?:\n-{3,})?\s*$").find(&text[..end]).map_or(end, |it| it.start());
                let end = text[..tail].trim_end().len();
                let is_list = document.line_at(end).starts_with(['-', '*', ' ']);
                (end, if is_list { "\n" } else { "\n\n" }.to_owned())
            }
            (None, category) => {
                let line_ends =
                    text[text.trim_end().len()..].matches(document.lines.newline()).count();
                let heading =
                    category.map_or(String::new(), |name| format!("## {}\n\n", one_line(name)));
                (end, "\n".repeat(2_usize.saturating_sub(line_ends)) + &heading)
            }
        };
        let last = if end == text.len() { "\n" } else { "" };
        let entry = document.convert_newlines(&format!("{lead}{}{last}", entry.trim_end()));
        let new = Document::new(path.clone(), format!("{}{entry}{}", &text[..end], &text[end..]));
        ensure!(
            at.is_some() || new.outline.headings.len() > headings.len(),
            "{path} ends inside a code block or a comment, which would hide a new entry; close it"
        );
        self.added.entry(file).or_default().push(id);
        self.overlay.write(&path, new.text)
    }

    /// `name` is for a fact that has no title of its own.
    pub fn add_fact(&mut self, category: &str, name: &str, fact: &Passage) -> Result<()> {
        let (name, value) = match (&*fact.title, &*fact.text) {
            (value, "") | ("", value) => (name, value),
            own => own,
        };
        let text = self.read_file(FACTS)?;
        let (said, named) = (normalize(value), normalize(&format!("{name} {value}")));
        // Two things may have one value, so a name of its own counts.
        let is_same = |known: &str| {
            normalize(known) == named || normalize(known) == said && name != fact.title
        };
        let labelled =
            Passage::new("", &text).parts().into_iter().filter(|part| part.level.is_none());
        if text.lines().any(is_same)
            || labelled
                .map(|part| part.passage)
                .any(|it| is_same(&it.to_markdown()) || is_same(&it.text))
        {
            return Ok(());
        }
        let whole = Passage::new(&one_line(name), &sanitize_body(value)).to_markdown();
        let (first, rest) = whole.split_at(whole.find('\n').unwrap_or(whole.len()));
        let entry = render_list_item("- ", &format!("{first} (discovered {}){rest}", self.date));
        self.append(FACTS, Some(category), &entry, name.to_owned())
    }

    /// One that cites an ADR which is there, as its status, is that ADR.
    pub fn add_decision(
        &mut self,
        decision: &Decision,
        phase: &str,
        source: &RepoPath,
    ) -> Result<()> {
        let text = self.read_file(DECISIONS)?;
        let is_new =
            |id: &str| self.added.get(DECISIONS).is_some_and(|ids| ids.iter().any(|it| it == id));
        let cited = regex!(r"ADR-[0-9]+").find(&decision.status).filter(|id| !is_new(id.as_str()));
        let cited = cited
            .filter(|_| !regex!(r"(?i)supersed|replac|amend|overrid").is_match(&decision.status));
        let is_ours = |body: &str| body.contains("**Discovered During**");
        let is_it = |(title, body): &&(&str, &str)| {
            let field = |name| Passage::new("", body).find_text(&[name]).unwrap_or_default();
            let says_it = || {
                decision.is_spec && !is_ours(body)
                    || decision
                        .choice
                        .as_ref()
                        .is_some_and(|it| is_covered_by(&format!("{} {it}", decision.topic), title))
                    || normalize(&field("decision")) == normalize(&decision.text)
            };
            let has_lapsed =
                || regex!(r"(?i)^\W*(?:superseded|deprecated|rejected)").is_match(&field("status"));
            cited.is_some_and(|id| title.starts_with(id.as_str()))
                || normalize(&decision.topic)
                    .split(' ')
                    .all(|word| normalize(title).split(' ').any(|it| it == word))
                    && says_it()
                    && !has_lapsed()
        };
        if let Some((title, body)) =
            split_entries(&text).iter().filter(|(title, _)| title.starts_with("ADR")).find(is_it)
        {
            let id = title.split(':').next().unwrap_or_default();
            self.matched.extend(
                (cited.is_none() && !is_ours(body)).then(|| format!("{} as {id}", decision.topic)),
            );
            return Ok(());
        }
        let id = next_id(&text, "ADR");
        let choice = decision.choice.as_ref().map_or(String::new(), |choice| format!(": {choice}"));
        let during = format!("{phase}, in {}", code_span(source.as_str()));
        let body = [
            ("Status", Some(&*decision.status)),
            ("Context", decision.context.as_deref()),
            ("Decision", Some(&decision.text)),
            ("Consequences", decision.consequences.as_deref()),
            ("Discovered During", Some(&during)),
        ];
        let title = one_line(&format!("{}{choice}", decision.topic));
        let entry = format!("### {id}: {title} ({})\n\n{}", self.date, render_fields(body, source));
        self.append(DECISIONS, None, &entry, id)
    }

    pub fn has_heading_for(&self, subject: &str) -> Result<bool> {
        let texts = [self.read_file(FACTS)?, self.read_file(DECISIONS)?, self.read_file(ISSUES)?];
        Ok(texts
            .iter()
            .flat_map(|text| split_entries(text))
            .any(|(title, _)| is_covered_by(subject, title)))
    }

    /// Entries of one title differ if they are of two contexts, or are ours and differ in `detail`.
    fn has_entry(&self, file: &str, title: &str, detail: &str, source: &RepoPath) -> Result<bool> {
        let own_folder = format!("{}/", source.parent());
        let is_it = |(heading, body): (&str, &str)| {
            let lead = regex!(r"^\W*[0-9][0-9/-]+\W*(?:[A-Z][A-Z0-9]*-[0-9]+\W*)?");
            let is_elsewhere = regex!(r"project_notes/(?:trunk|branches)/").is_match(body)
                && !body.contains(&own_folder);
            normalize(&lead.replace(heading, "")) == normalize(title)
                && !is_elsewhere
                && (!body.contains(source.as_str()) || normalize(body).contains(&normalize(detail)))
        };
        Ok(split_entries(&self.read_file(file)?).into_iter().any(is_it))
    }

    pub fn add_issue(&mut self, issue: &Issue, source: &RepoPath) -> Result<()> {
        let (text, title) = (self.read_file(ISSUES)?, one_line(&issue.title));
        let is_logged = |(heading, body): (&str, &str)| {
            issue.status != "Open"
                && heading.contains(issue.id_prefix)
                && body.contains(source.as_str())
        };
        if self.has_entry(
            ISSUES,
            &title,
            if issue.status == "Open" { &issue.description } else { "" },
            source,
        )? || split_entries(&text).into_iter().any(is_logged)
        {
            return Ok(());
        }
        let (id, path) = (next_id(&text, issue.id_prefix), code_span(source.as_str()));
        let body = [
            ("Status", Some(issue.status)),
            ("Description", Some(&*issue.description)),
            ("Source", Some(&*path)),
        ];
        let entry = format!("### {} - {id}: {title}\n\n{}", self.date, render_fields(body, source));
        self.append(ISSUES, None, &entry, id)
    }

    pub fn add_bug(
        &mut self,
        title: &str,
        parts: [(&str, Option<&str>); 4],
        source: &RepoPath,
    ) -> Result<()> {
        let title = one_line(title);
        if self.has_entry(BUGS, &title, parts[2].1.unwrap_or_default(), source)? {
            return Ok(());
        }
        let body = render_fields(parts, source)
            + &render_fields([("Source", Some(&code_span(source.as_str())))], source);
        self.append(
            BUGS,
            None,
            &format!("### {} - {title}\n\n{body}", self.date),
            truncate(&title, 30),
        )
    }

    /// A line for each file that grew.
    pub fn into_report(self) -> Vec<String> {
        let line = |(file, ids): (&str, Vec<String>)| {
            let what = match file {
                FACTS => pluralize(ids.len(), "fact"),
                BUGS => pluralize(ids.len(), "bug"),
                _ => join_truncated(ids.iter(), 12),
            };
            format!("Added {what} to {}", self.context.notes_dir.child(file))
        };
        let matched = (!self.matched.is_empty())
            .then(|| format!("Found on record: {}", self.matched.join("; ")));
        self.added.into_iter().map(line).chain(matched).collect()
    }
}
