//! The Markdown of a brief.

use jiff::civil::Date;

use crate::{
    actions::prose::{join_paragraphs, render_list_item, sanitize_body},
    formats::phase::{
        memory::DECISIONS,
        outputs::{Discovery, Output, Topic},
        state::{Context, DesignItem, Progress},
    },
    parse::passage::Passage,
    text::{
        markup::{code_span, one_line},
        phrase::join_list,
    },
};

#[derive(Default)]
pub struct Page(String);

impl Page {
    /// `lack` is what it says if there is nothing to quote.
    pub fn add_section(
        &mut self,
        title: &str,
        parts: impl IntoIterator<Item = Option<String>>,
        lack: &str,
    ) {
        let parts = parts.into_iter().map(|part| part.as_deref().map(sanitize_body));
        self.0 +=
            &format!("\n## {title}\n\n{}\n", join_paragraphs(parts).as_deref().unwrap_or(lack));
    }

    /// A section that is left out if there is nothing to quote.
    pub fn add_optional(&mut self, title: &str, parts: impl IntoIterator<Item = Option<String>>) {
        let parts: Vec<_> = parts.into_iter().collect();
        if parts.iter().any(Option::is_some) {
            self.add_section(title, parts, "");
        }
    }

    pub fn finish(self, title: &str, date: Date, context: &Context) -> String {
        let (title, context) = (one_line(title), one_line(&context.description()));
        format!("# {title}\n\n**Date:** {date}\n**Context:** {context}\n{}", self.0)
    }
}

pub fn missing_note(output: &Output, what: &str) -> String {
    match output.exists {
        true => format!("{} states no {what}.", code_span(output.file_name())),
        false => format!("There is no {}, so no {what} is known.", code_span(output.file_name())),
    }
}

pub fn bullet_list(items: impl IntoIterator<Item = String>) -> Option<String> {
    let items: Vec<_> =
        items.into_iter().map(|item| render_list_item("- ", &sanitize_body(&item))).collect();
    (!items.is_empty()).then(|| items.join("\n"))
}

/// Each passage, under its title and the name of its file.
pub fn quote_passages(output: &Output, passages: &[Passage]) -> Option<String> {
    join_paragraphs(passages.iter().map(|passage| {
        let title = one_line(
            passage.title.trim_start_matches(|c: char| c.is_ascii_digit() || ". ".contains(c)),
        );
        Some(format!(
            "*{title}, from {}:*\n\n{}",
            code_span(output.file_name()),
            sanitize_body(&passage.text)
        ))
    }))
}

fn render_json_points(discovery: &Discovery, topic: &Topic) -> Option<String> {
    let points = bullet_list(topic.in_json.iter().map(Passage::to_markdown))?;
    Some(format!("*From {}:*\n\n{points}", code_span(discovery.data_path.file_name())))
}

/// For a section that is about nothing else.
pub fn render_topic(discovery: &Discovery, topic: &Topic) -> Option<String> {
    let written = match &topic.in_brief[..] {
        [only] => Some(sanitize_body(&only.text)),
        several => quote_passages(&discovery.brief, several),
    };
    join_paragraphs([written, render_json_points(discovery, topic)])
}

pub fn quote_topic(discovery: &Discovery, topic: &Topic) -> Option<String> {
    join_paragraphs([
        quote_passages(&discovery.brief, &topic.in_brief),
        render_json_points(discovery, topic),
    ])
}

/// Its path, and its sections, since a brief quotes only some.
pub fn render_reference(output: &Output) -> String {
    let headings = output.body.parts().into_iter().filter(|part| part.level == Some(2));
    let titles: Vec<_> = headings.map(|part| one_line(&part.passage.title)).collect();
    match () {
        () if !output.exists => format!("There is no {}.", code_span(output.file_name())),
        () if titles.is_empty() => code_span(output.path.as_str()),
        () => format!("{}: {}", code_span(output.path.as_str()), titles.join("; ")),
    }
}

pub fn memory_reference(context: &Context) -> String {
    format!(
        "The project's memory, with {} for the ADRs, is in {}",
        code_span(DECISIONS),
        code_span(&format!("{}/", context.notes_dir))
    )
}

/// "Tasks 3 and 4".
pub fn format_task_numbers(item: &DesignItem) -> Option<String> {
    let plural = if item.tasks.len() > 1 { "s" } else { "" };
    (!item.tasks.is_empty()).then(|| format!("Task{plural} {}", join_list(&item.tasks, "and")))
}

/// A line for each design item.
pub fn render_queue(context: &Context) -> Vec<String> {
    let line = |(number, item): (usize, &DesignItem)| {
        let tasks = format_task_numbers(item).map_or(String::new(), |tasks| format!(" ({tasks})"));
        let spec = item.spec_file.as_ref().filter(|_| item.progress == Progress::Completed);
        let spec = spec.map_or(String::new(), |name| format!(", {}", code_span(name)));
        let progress = item.progress.name().replace('_', " ");
        format!("{number}. {}{tasks}: {progress}{spec}", one_line(&item.display_name))
    };
    (1..).zip(&context.items).map(line).collect()
}
