//! The Markdown of a brief.

use jiff::civil::Date;

use super::super::{
    memory::DECISIONS,
    outputs::{Discovery, Output, Topic},
    state::{Context, Item, Progress},
};
use crate::{
    actions::prose::{contained, joined, list_item},
    reading::passage::Passage,
    text::{
        markup::{code, one_line},
        phrase::listed,
    },
};

#[derive(Default)]
pub struct Page(String);

impl Page {
    /// `lack` is what it says if there is nothing to quote.
    pub fn section(
        &mut self,
        title: &str,
        parts: impl IntoIterator<Item = Option<String>>,
        lack: &str,
    ) {
        let parts = parts.into_iter().map(|part| part.as_deref().map(contained));
        self.0 += &format!("\n## {title}\n\n{}\n", joined(parts).as_deref().unwrap_or(lack));
    }

    /// A section that is left out if there is nothing to quote.
    pub fn extra(&mut self, title: &str, parts: impl IntoIterator<Item = Option<String>>) {
        let parts: Vec<_> = parts.into_iter().collect();
        if parts.iter().any(Option::is_some) {
            self.section(title, parts, "");
        }
    }

    pub fn finish(self, title: &str, date: Date, context: &Context) -> String {
        let (title, context) = (one_line(title), one_line(&context.description()));
        format!("# {title}\n\n**Date:** {date}\n**Context:** {context}\n{}", self.0)
    }
}

pub fn lack(output: &Output, what: &str) -> String {
    match output.is_there {
        true => format!("{} states no {what}.", code(output.name())),
        false => format!("There is no {}, so no {what} is known.", code(output.name())),
    }
}

pub fn bullets(items: impl IntoIterator<Item = String>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| list_item("- ", &contained(&item))).collect();
    (!items.is_empty()).then(|| items.join("\n"))
}

/// Each passage, under its title and the name of its file.
pub fn quotes(output: &Output, passages: &[Passage]) -> Option<String> {
    joined(passages.iter().map(|passage| {
        let title = one_line(
            passage.title.trim_start_matches(|c: char| c.is_ascii_digit() || ". ".contains(c)),
        );
        Some(format!("*{title}, from {}:*\n\n{}", code(output.name()), contained(&passage.text)))
    }))
}

fn added(discovery: &Discovery, topic: &Topic) -> Option<String> {
    let points = bullets(topic.added.iter().map(Passage::whole))?;
    Some(format!("*From {}:*\n\n{points}", code(discovery.data_path.file_name())))
}

/// For a section that is about nothing else.
pub fn topic(discovery: &Discovery, topic: &Topic) -> Option<String> {
    let written = match &topic.written[..] {
        [only] => Some(contained(&only.text)),
        several => quotes(&discovery.brief, several),
    };
    joined([written, added(discovery, topic)])
}

pub fn sourced_topic(discovery: &Discovery, topic: &Topic) -> Option<String> {
    joined([quotes(&discovery.brief, &topic.written), added(discovery, topic)])
}

/// Its path, and its sections, since a brief quotes only some.
pub fn reference(output: &Output) -> String {
    let headings = output.body.parts().into_iter().filter(|part| part.level == Some(2));
    let titles: Vec<_> = headings.map(|part| one_line(&part.passage.title)).collect();
    match () {
        () if !output.is_there => format!("There is no {}.", code(output.name())),
        () if titles.is_empty() => code(output.path.as_str()),
        () => format!("{}: {}", code(output.path.as_str()), titles.join("; ")),
    }
}

pub fn memory_reference(context: &Context) -> String {
    format!(
        "The project's memory, with {} for the ADRs, is in {}",
        code(DECISIONS),
        code(&format!("{}/", context.notes))
    )
}

/// "Tasks 3 and 4".
pub fn tasks_of(item: &Item) -> Option<String> {
    let plural = if item.tasks.len() > 1 { "s" } else { "" };
    (!item.tasks.is_empty()).then(|| format!("Task{plural} {}", listed(&item.tasks, "and")))
}

/// A line for each design item.
pub fn queue(context: &Context) -> Vec<String> {
    let line = |(number, item): (usize, &Item)| {
        let tasks = tasks_of(item).map_or(String::new(), |tasks| format!(" ({tasks})"));
        let spec = item.spec_file.as_ref().filter(|_| item.progress == Progress::Completed);
        let spec = spec.map_or(String::new(), |name| format!(", {}", code(name)));
        let progress = item.progress.name().replace('_', " ");
        format!("{number}. {}{tasks}: {progress}{spec}", one_line(&item.display_name))
    };
    (1..).zip(&context.items).map(line).collect()
}
