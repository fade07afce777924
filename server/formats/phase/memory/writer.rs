//! Appends entries to the memory files, skipping the entries that are already there.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use itertools::{Itertools, chain};
use jiff::civil::Date;

use super::{BUGS, DECISIONS, FACTS, ISSUES};
use crate::{
    actions::{
        FileOverlay,
        prose::{render_list_item, sanitize_body},
    },
    formats::phase::{outputs::is_covered_by, state::Context},
    model::Document,
    parse::{passage::Passage, roles::title_key},
    text::{
        keywords,
        markup::{code_span, one_line},
        path::RepoPath,
        phrase::{join_truncated, pluralize, truncate},
        regex,
    },
};

/// Adds one context's entries to the memory files, and remembers them for the report.
pub struct MemoryWriter<'a, 'd> {
    overlay: &'a mut FileOverlay<'d>,
    context: &'a Context,
    date: Date,
    /// The ids or titles of the new entries, by file.
    added: BTreeMap<&'static str, Vec<String>>,
    /// The decisions that were skipped because they match an ADR that someone else wrote.
    matched: Vec<String>,
}

/// The content of an architecture decision record (ADR).
pub struct Decision {
    pub topic: String,
    /// What was chosen, if that is short enough for the title.
    pub choice: Option<String>,
    pub status: String,
    pub context: Option<String>,
    pub text: String,
    pub consequences: Option<String>,
    /// Whether the decision stands for a whole design spec. If so, a matching title is enough to
    /// treat an ADR that this tool did not write as the same decision.
    pub is_spec: bool,
}

pub struct Issue<'a> {
    /// The prefix of the id, such as `PLAN` in `PLAN-001`.
    pub series: &'a str,
    pub title: String,
    pub status: &'a str,
    pub description: String,
}

pub struct Bug {
    pub title: String,
    pub description: Option<String>,
    pub cause: Option<String>,
    pub solution: Option<String>,
    pub prevention: Option<String>,
}

impl Decision {
    /// Returns whether an ADR records this decision and is still in force.
    fn matches_adr(&self, title: &str, body: &str) -> bool {
        let title_words = normalize(title);
        if !normalize(&self.topic).split(' ').all(|word| title_words.split(' ').contains(&word)) {
            return false;
        }
        let field = |name| Passage::new("", body).find_text(&[name]).unwrap_or_default();
        let is_in_title = |choice| is_covered_by(&format!("{} {choice}", self.topic), title);
        let is_same = self.is_spec && !is_generated(body)
            || self.choice.as_ref().is_some_and(is_in_title)
            || normalize(&field("decision")) == normalize(&self.text);
        is_same && !regex!(r"(?i)^\W*(?:superseded|deprecated|rejected)").is_match(&field("status"))
    }

    /// Returns the ADR id in this decision's status text, unless the decision replaces that ADR.
    fn cited_adr(&self) -> Option<&str> {
        let replaces = regex!(r"(?i)supersed|replac|amend|overrid").is_match(&self.status);
        if replaces { None } else { adr_id(&self.status) }
    }
}

fn adr_id(text: &str) -> Option<&str> {
    Some(regex!(r"ADR-[0-9]+").find(text)?.as_str())
}

/// Returns whether the ADR with this body was written by `MemoryWriter`.
fn is_generated(body: &str) -> bool {
    body.contains("**Discovered During**")
}

/// Reduces a text to its lowercase words for comparison, dropping markup and a fact's date.
fn normalize(text: &str) -> String {
    let text = regex!(r"\(discovered [^()]*\)").replace_all(text, "").to_lowercase();
    let words = regex!(r"\B-[0-9]+|[\p{L}\p{N}]+|[<>≤≥=%+#]").find_iter(&text);
    words.map(|word| word.as_str()).join(" ")
}

/// Returns the first few words of a fact, up to one that means something.
fn first_words(fact: &str) -> String {
    let clause =
        regex!(r"[,;:(\n]|\. | [—–-] ").split(fact).next().unwrap_or(fact).replace('*', "");
    let mut words = clause.split_whitespace().take(5).collect_vec();
    let is_weak =
        |word: &&str| keywords::extract(word).is_empty() && !word.contains(char::is_numeric);
    // A code span must not be cut in two.
    while words.len() > 1
        && (words.last().is_some_and(is_weak) || words.concat().matches('`').count() % 2 == 1)
    {
        words.pop();
    }
    truncate(words.join(" ").trim_end_matches('.'), 60)
}

/// Splits a memory file into headings and bodies. Code fences are not recognized, so that an
/// unclosed fence cannot hide the entries after it.
fn split_entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = regex!(r"(?m)^#{2,3} +").split(text).skip(1);
    entries.map(|entry| entry.split_once(['\n', '\r']).unwrap_or((entry, "")))
}

/// Returns whether `text` has an entry with this title. Ignores entries from a workflow context
/// (trunk or branch) other than that of `source`, and entries that cite `source` but lack `detail`.
fn has_entry(text: &str, title: &str, detail: &str, source: &RepoPath) -> bool {
    let folder = format!("{}/", source.parent());
    let date_and_id = regex!(r"^\W*[0-9][0-9/-]+\W*(?:[A-Z][A-Z0-9]*-[0-9]+\W*)?");
    let any_context = regex!(r"project_notes/(?:trunk|branches)/");
    split_entries(text).any(|(heading, body)| {
        normalize(&date_and_id.replace(heading, "")) == normalize(title)
            && (!any_context.is_match(body) || body.contains(&folder))
            && (!body.contains(source.as_str()) || normalize(body).contains(&normalize(detail)))
    })
}

/// Renders an entry with a list item for each field. A field without a value gets a note.
fn render_entry(heading: &str, fields: &[(&str, Option<&str>)], source: &RepoPath) -> String {
    let missing = format!("Not stated in {}.", code_span(source.file_name()));
    let mut items = fields.iter().map(|(name, value)| {
        let field = Passage::new(name, &sanitize_body(value.unwrap_or(&missing)));
        render_list_item("- ", &field.to_markdown())
    });
    format!("### {heading}\n\n{}", items.join("\n"))
}

/// Returns the id after the highest one of `series` in `text`, such as `ADR-004`.
fn next_id(text: &str, series: &str) -> String {
    let numbers = split_entries(text)
        .filter_map(|(title, _)| regex!(r"\b([A-Z]+)[- ]?([0-9]{1,9})\b").captures(title))
        .filter(|id| id[1] == *series)
        .filter_map(|id| id[2].parse::<u32>().ok());
    format!("{series}-{:03}", numbers.max().unwrap_or(0) + 1)
}

/// Returns the offset at which to extend the section `category`, and the separator to put first.
fn find_section_end(document: &Document, category: &str) -> Option<(usize, String)> {
    let (text, mut headings) = (&document.text, document.outline.headings.iter());
    headings.find(|heading| title_key(&heading.title) == title_key(category))?;
    let end = headings.next().map_or(text.len(), |next| next.span.start);
    let end = regex!(r"(?:\n-{3,})?\s*$").find(&text[..end]).map_or(end, |rule| rule.start());
    let end = text[..end].trim_end().len();
    let is_list = document.line_at(end).starts_with(['-', '*', ' ']);
    Some((end, if is_list { "\n" } else { "\n\n" }.to_owned()))
}

impl<'a, 'd> MemoryWriter<'a, 'd> {
    pub fn new(overlay: &'a mut FileOverlay<'d>, context: &'a Context, date: Date) -> Self {
        Self { overlay, context, date, added: BTreeMap::new(), matched: Vec::new() }
    }

    /// Reads a memory file. Returns just a title for a file that is missing or empty.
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

    /// Inserts `entry` at the end of the section `category`, which is created if necessary, or at
    /// the end of the file. No existing byte changes.
    fn append(
        &mut self,
        file: &'static str,
        category: Option<&str>,
        entry: &str,
        id: String,
    ) -> Result<()> {
        let path = self.context.notes_dir.child(file);
        let old = Document::new(path.clone(), self.read_file(file)?);
        let section_end = category.and_then(|name| find_section_end(&old, name));
        let adds_heading = section_end.is_none();
        let (offset, prefix) = section_end.unwrap_or_else(|| {
            let newlines = old.text[old.text.trim_end().len()..].matches(old.lines.newline());
            let gap = "\n".repeat(2_usize.saturating_sub(newlines.count()));
            let heading = category.map(|name| format!("## {}\n\n", one_line(name)));
            (old.text.len(), gap + &heading.unwrap_or_default())
        });
        let (before, after) = old.text.split_at(offset);
        let suffix = if after.is_empty() { "\n" } else { "" };
        let entry = old.convert_newlines(&format!("{prefix}{}{suffix}", entry.trim_end()));
        let new = Document::new(path.clone(), format!("{before}{entry}{after}"));
        ensure!(
            !adds_heading || new.outline.headings.len() > old.outline.headings.len(),
            "{path} ends inside a code block or a comment, which would hide a new entry; close it"
        );
        self.added.entry(file).or_default().push(id);
        self.overlay.write(&path, new.text)
    }

    /// Adds facts to the section `category`. A fact without a title gets `default_name`, or else its
    /// own first words.
    pub fn add_facts<'p>(
        &mut self,
        category: &str,
        default_name: Option<&str>,
        facts: impl IntoIterator<Item = &'p Passage>,
    ) -> Result<()> {
        facts.into_iter().try_for_each(|fact| self.add_fact(category, default_name, fact))
    }

    fn add_fact(
        &mut self,
        category: &str,
        default_name: Option<&str>,
        fact: &Passage,
    ) -> Result<()> {
        let opening = first_words(&fact.to_markdown());
        let (name, value) = match (&*fact.title, &*fact.text) {
            (value, "") | ("", value) => (default_name.unwrap_or(&opening), value),
            titled => titled,
        };
        let (bare, named) = (normalize(value), normalize(&format!("{name} {value}")));
        // Different facts may have equal values, so only untitled facts match by value alone.
        let is_same = |known: &str| {
            normalize(known) == named || normalize(known) == bare && name != fact.title
        };
        let text = self.read_file(FACTS)?;
        let parts = Passage::new("", &text).parts();
        let mut labelled = parts.iter().filter(|part| part.level.is_none()).map(|it| &it.passage);
        if text.lines().any(is_same)
            || labelled.any(|known| is_same(&known.to_markdown()) || is_same(&known.text))
        {
            return Ok(());
        }
        let markdown = Passage::new(&one_line(name), &sanitize_body(value)).to_markdown();
        let (first, rest) = markdown.split_at(markdown.find('\n').unwrap_or(markdown.len()));
        let entry = render_list_item("- ", &format!("{first} (discovered {}){rest}", self.date));
        self.append(FACTS, Some(category), &entry, name.to_owned())
    }

    /// Adds an ADR for each decision, unless an existing ADR matches it or is cited in its status.
    pub fn add_decisions(
        &mut self,
        decisions: impl IntoIterator<Item = Decision>,
        phase: &str,
        source: &RepoPath,
    ) -> Result<()> {
        decisions.into_iter().try_for_each(|decision| self.add_decision(&decision, phase, source))
    }

    fn add_decision(&mut self, decision: &Decision, phase: &str, source: &RepoPath) -> Result<()> {
        let text = self.read_file(DECISIONS)?;
        // A decision cannot be citing an ADR that was only added in this run, so ignore those ids.
        let new_ids = self.added.get(DECISIONS).map_or(&[][..], Vec::as_slice);
        let cited = decision.cited_adr().filter(|id| new_ids.iter().all(|new| new != id));
        for (title, body) in split_entries(&text).filter(|(title, _)| title.starts_with("ADR")) {
            if cited.is_some_and(|id| adr_id(title) == Some(id))
                || decision.matches_adr(title, body)
            {
                if cited.is_none() && !is_generated(body) {
                    let id = title.split(':').next().unwrap_or_default();
                    self.matched.push(format!("{} as {id}", decision.topic));
                }
                return Ok(());
            }
        }
        let id = next_id(&text, "ADR");
        let title = one_line(&chain([&decision.topic], &decision.choice).join(": "));
        let origin = format!("{phase}, in {}", code_span(source.as_str()));
        let fields = [
            ("Status", Some(&*decision.status)),
            ("Context", decision.context.as_deref()),
            ("Decision", Some(&decision.text)),
            ("Consequences", decision.consequences.as_deref()),
            ("Discovered During", Some(&origin)),
        ];
        let entry = render_entry(&format!("{id}: {title} ({})", self.date), &fields, source);
        self.append(DECISIONS, None, &entry, id)
    }

    /// Returns whether a heading of the facts, decisions or issues has all the words of `subject`.
    pub fn has_heading_for(&self, subject: &str) -> Result<bool> {
        let texts = [self.read_file(FACTS)?, self.read_file(DECISIONS)?, self.read_file(ISSUES)?];
        let mut entries = texts.iter().flat_map(|text| split_entries(text));
        Ok(entries.any(|(title, _)| is_covered_by(subject, title)))
    }

    pub fn add_issue(&mut self, issue: Issue, source: &RepoPath) -> Result<()> {
        let Issue { series, title, status, description } = issue;
        let (text, title) = (self.read_file(ISSUES)?, one_line(&title));
        let is_logged = if status == "Open" {
            has_entry(&text, &title, &description, source)
        } else {
            // A source file gets one entry for finished work, even if the work's title changes.
            has_entry(&text, &title, "", source)
                || split_entries(&text).any(|(heading, body)| {
                    heading.contains(series) && body.contains(source.as_str())
                })
        };
        if is_logged {
            return Ok(());
        }
        let (id, path) = (next_id(&text, series), code_span(source.as_str()));
        let fields = [
            ("Status", Some(status)),
            ("Description", Some(&description)),
            ("Source", Some(&path)),
        ];
        let entry = render_entry(&format!("{} - {id}: {title}", self.date), &fields, source);
        self.append(ISSUES, None, &entry, id)
    }

    pub fn add_bug(&mut self, bug: &Bug, source: &RepoPath) -> Result<()> {
        let (title, solution) = (one_line(&bug.title), bug.solution.as_deref());
        if has_entry(&self.read_file(BUGS)?, &title, solution.unwrap_or_default(), source) {
            return Ok(());
        }
        let path = code_span(source.as_str());
        let fields = [
            ("Issue", bug.description.as_deref().or(Some(&bug.title))),
            ("Root Cause", bug.cause.as_deref()),
            ("Solution", solution),
            ("Prevention", bug.prevention.as_deref()),
            ("Source", Some(&path)),
        ];
        let entry = render_entry(&format!("{} - {title}", self.date), &fields, source);
        self.append(BUGS, None, &entry, title)
    }

    /// Returns a line for each extended file, and one for the decisions that already had an ADR.
    pub fn into_report(self) -> Vec<String> {
        let line = |(file, ids): (&str, Vec<String>)| {
            let what = match file {
                FACTS => pluralize(ids.len(), "fact"),
                BUGS => pluralize(ids.len(), "bug"),
                _ => join_truncated(ids.iter(), 12),
            };
            format!("Added {what} to {}", self.context.notes_dir.child(file))
        };
        let matched = format!("Already recorded: {}", self.matched.join("; "));
        let matched = (!self.matched.is_empty()).then_some(matched);
        self.added.into_iter().map(line).chain(matched).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn a_cited_id_does_not_match_a_longer_id() {
        let repo = Sandbox::without_git();
        repo.write("notes/decisions.md", "# Decisions\n\n### ADR-10: Logging\n");
        let project = repo.project();
        let mut overlay = FileOverlay::new(&project.workspace);
        let context = Context::new("trunk", &RepoPath::new("notes"));
        let mut memory = MemoryWriter::new(&mut overlay, &context, Date::default());
        let decisions = [("Logs", "ADR-10"), ("Storage", "ADR-1")].map(|(topic, id)| Decision {
            topic: topic.to_owned(),
            choice: None,
            status: format!("Accepted in {id}"),
            context: None,
            text: "Use files".to_owned(),
            consequences: None,
            is_spec: false,
        });
        memory.add_decisions(decisions, "Planning", &RepoPath::new("plan.md")).unwrap();
        assert_eq!(memory.into_report(), ["Added ADR-011 to notes/decisions.md"]);
    }
}
