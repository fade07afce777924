//! Renders the Markdown of a brief: its sections, and the quotations in them.

use itertools::Itertools;

use crate::{
    actions::prose::{join_paragraphs, render_list_item, sanitize_body},
    formats::phase::{
        memory::DECISIONS,
        outputs::{Discovery, Output, Spec, Topic},
        state::{Context, DesignItem, Progress},
    },
    parse::passage::Passage,
    text::{
        markup::{code_span, one_line},
        phrase::join_list,
    },
};

#[derive(Default)]
pub struct Page {
    pub text: String,
}

type Paragraph = Option<String>;

impl Page {
    /// Adds a section, with `fallback` as its text if `parts` has none.
    pub fn add_or(
        &mut self,
        title: &str,
        parts: impl IntoIterator<Item = Paragraph>,
        fallback: &str,
    ) {
        let body =
            join_paragraphs(parts.into_iter().map(|part| part.as_deref().map(sanitize_body)));
        self.text += &format!("\n## {title}\n\n{}\n", body.as_deref().unwrap_or(fallback));
    }

    /// Adds a section, unless every part is `None`.
    pub fn add(&mut self, title: &str, parts: impl IntoIterator<Item = Paragraph>) {
        let parts = parts.into_iter().collect_vec();
        if parts.iter().any(Option::is_some) {
            self.add_or(title, parts, "");
        }
    }
}

impl Output {
    pub(super) fn code_name(&self) -> String {
        code_span(self.file_name())
    }

    /// Returns a sentence that explains why `what` is unknown: this file omits it, or is missing.
    pub(super) fn missing(&self, what: &str) -> String {
        if self.exists {
            format!("{} states no {what}.", self.code_name())
        } else {
            format!("There is no {}, so no {what} is known.", self.code_name())
        }
    }

    /// Quotes every passage whose title has one of `names`.
    pub(super) fn quote(&self, names: &[&str]) -> Paragraph {
        self.quote_passages(&self.find_all(names))
    }

    /// Quotes each passage, with a caption that gives its title and this output's file name.
    fn quote_passages(&self, passages: &[Passage]) -> Paragraph {
        let is_numbering = |c: char| c.is_ascii_digit() || ". ".contains(c);
        join_paragraphs(passages.iter().map(|passage| {
            let title = one_line(passage.title.trim_start_matches(is_numbering));
            let caption = format!("{title}, from {}", self.code_name());
            captioned(&caption, Some(sanitize_body(&passage.text)))
        }))
    }

    /// Renders the path and the section titles, because a brief quotes only some of the sections.
    pub(super) fn reference(&self) -> String {
        if !self.exists {
            return format!("There is no {}.", self.code_name());
        }
        let path = code_span(self.path.as_str());
        let headings = self.body.parts().into_iter().filter(|part| part.level == Some(2));
        let titles = headings.map(|part| one_line(&part.passage.title)).collect_vec();
        if titles.is_empty() { path } else { format!("{path}: {}", titles.join("; ")) }
    }
}

impl Discovery {
    /// Quotes a topic from the discovery brief, followed by what the JSON file adds.
    pub(super) fn quote(&self, topic: &Topic) -> Paragraph {
        join_paragraphs([self.brief.quote_passages(&topic.in_brief), self.quote_json(topic)])
    }

    /// Like `quote`, but omits the caption if the discovery brief has only one passage on `topic`.
    pub(super) fn quote_as_section(&self, topic: &Topic) -> Paragraph {
        let [passage] = &topic.in_brief[..] else { return self.quote(topic) };
        join_paragraphs([Some(sanitize_body(&passage.text)), self.quote_json(topic)])
    }

    fn quote_json(&self, topic: &Topic) -> Paragraph {
        let points = bullet_list(topic.in_json.iter().map(Passage::to_markdown));
        captioned(&format!("From {}", code_span(self.data_path.file_name())), points)
    }
}

/// Renders a spec's purpose and decisions under its title.
pub fn spec_summary(spec: &Spec) -> Paragraph {
    let purpose = spec.purpose().unwrap_or_else(|| spec.missing("purpose"));
    join_paragraphs([
        Some(format!("### {}", one_line(&spec.title()))),
        Some(sanitize_body(&format!("{}: {purpose}", spec.code_name()))),
        spec.quote(&["decisions"]).or_else(|| Some(spec.missing("decisions"))),
    ])
}

pub fn captioned(caption: &str, text: Paragraph) -> Paragraph {
    text.map(|text| format!("*{caption}:*\n\n{text}"))
}

pub fn bullet_list(items: impl IntoIterator<Item = String>) -> Paragraph {
    let list = items.into_iter().map(|item| render_list_item("- ", &sanitize_body(&item)));
    list.reduce(|list, item| list + "\n" + &item)
}

pub fn memory_reference(context: &Context) -> String {
    let folder = code_span(&format!("{}/", context.notes_dir));
    format!("The project's memory, with {} for the ADRs, is in {folder}", code_span(DECISIONS))
}

/// Returns a suffix such as " (Tasks 3 and 4)", which is empty if the item has no tasks.
pub fn task_suffix(item: &DesignItem) -> String {
    match &item.tasks[..] {
        [] => String::new(),
        [task] => format!(" (Task {task})"),
        tasks => format!(" (Tasks {})", join_list(tasks, "and")),
    }
}

pub fn render_queue(context: &Context) -> Vec<String> {
    let line = |(number, item): (usize, &DesignItem)| {
        let spec = match (&item.spec_file, item.progress) {
            (Some(name), Progress::Completed) => format!(", {}", code_span(name)),
            _ => String::new(),
        };
        let progress = item.progress.name().replace('_', " ");
        format!("{number}. {}{}: {progress}{spec}", one_line(&item.display_name), task_suffix(item))
    };
    (1..).zip(&context.items).map(line).collect()
}
