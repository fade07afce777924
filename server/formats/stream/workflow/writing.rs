//! Writes a new stream, and the rows and steps that are added to an old one.

use anyhow::Result;
use serde_json::Value;

use super::{
    super::template::{COMMANDS, FILES, STEPS, TEMPLATE},
    Book,
};
use crate::{
    actions::{
        Situation, naming,
        prose::{Prose, carried, contained, joined, list_item, markdown, unfinished},
        relinking::definitions_for,
        session::Session,
    },
    model::{Handoff, Role, SectionSpec},
    text::{
        markup::{cell, code, one_line, yaml},
        path::RepoPath,
        regex,
        word::contains_word,
    },
};

pub fn table_head(section: &str) -> &'static str {
    match section {
        FILES => "| File | Change |\n|------|--------|",
        _ => "| Command | Outcome |\n|---------|---------|",
    }
}

/// Adds the file and its row. `earlier` is the stream that it takes the place of.
pub fn add(book: &mut Book, situation: &Situation, earlier: Option<&Handoff>) -> Result<RepoPath> {
    let (workspace, time) = (situation.workspace, situation.timestamp());
    let mut prose = Prose::read(situation, &TEMPLATE, &["title"])?;
    earlier.inspect(|earlier| prose.keep_own_sections_of(earlier));
    let title = prose.title(situation);
    let session = Session::since(workspace, None)?;
    let body = |spec: &SectionSpec| {
        let given = prose.body(spec);
        let inherited = || Some(contained(&carried(earlier?, spec.role)?));
        match (spec.role, spec.title.as_str()) {
            (_, FILES) => {
                Some(table(FILES, &prose, file_rows(&session, given.as_deref().unwrap_or(""))))
            }
            (_, COMMANDS) => Some(table(COMMANDS, &prose, Vec::new())),
            (_, "History") => joined([given, session.log_block()]),
            (_, STEPS) => prose
                .value(STEPS)
                .map(|given| step_list(given, 1))
                .or_else(|| unfinished(earlier?, 1))
                .or(Some(spec.placeholder())),
            (Role::Goal, _) => given
                .or(title.as_deref().map(contained))
                .or_else(inherited)
                .or(Some(spec.placeholder())),
            (Role::Decisions | Role::Context, _) => {
                joined([inherited().filter(|old| given.is_none() || old != "None"), given])
                    .or(Some(spec.placeholder()))
            }
            (Role::State, _) => joined([
                given.or_else(inherited),
                situation.arguments.note.as_deref().map(contained),
            ])
            .or(Some(spec.placeholder())),
            _ => given.or_else(|| {
                (situation.arguments.from.is_none() && earlier.is_none())
                    .then(|| spec.placeholder())
            }),
        }
    };
    let spaced =
        |value: Option<String>| value.map_or(String::new(), |value| format!(" {}", yaml(&value)));
    let text = format!(
        include_str!("stream.txt"),
        time = time,
        source = spaced(earlier.map(|earlier| earlier.path().to_string())),
        note = spaced(title.clone()),
        date = situation.now.strftime("%Y-%m-%d %H:%M"),
        branch = workspace
            .repo
            .branch
            .as_deref()
            .map_or(String::new(), |branch| format!("\n**Branch**: {}", one_line(branch))),
        commit = session
            .head
            .as_ref()
            .map_or(String::new(), |head| format!("\n**Commit**: {}", head.short_id())),
    );
    let path = naming::unused(
        workspace,
        &book.folder(),
        &situation.now.strftime("%Y-%m-%d-%H-%M").to_string(),
        "md",
        naming::Counting::InFolder,
    );
    let sections = prose.sections(&TEMPLATE, body);
    let definitions = earlier.map(|earlier| definitions_for(&sections, earlier.first()));
    book.write(&path, text + &definitions.unwrap_or_default() + &sections)?;
    book.list(&path)?;
    Ok(path)
}

/// The files of the session that `known` does not name.
pub fn file_rows(session: &Session, known: &str) -> Vec<String> {
    let new = session.changed_rows().into_iter().filter(|file| {
        !contains_word(known, &file.path) && !known.contains(&cell(&code(&file.path)))
    });
    new.map(|file| row(&file.path, &file.change)).collect()
}

pub fn row(first: &str, second: &str) -> String {
    let first = if first.starts_with('`') { one_line(first) } else { code(first) };
    format!("| {} | {} |", cell(&first), cell(&one_line(second)))
}

/// `FIRST => SECOND`.
pub fn row_of_text(text: &str) -> String {
    let (first, second) = text.rsplit_once(" => ").unwrap_or((text, ""));
    row(first, second)
}

/// Each item is `FIRST => SECOND`, or an object whose first value is the first cell.
pub fn given_rows(value: Option<&Value>) -> Vec<String> {
    let of_item = |item: &Value| match item.as_object() {
        Some(cells) => {
            let (firsts, others): (Vec<_>, Vec<_>) = cells.iter().partition(|(key, _)| {
                matches!(key.to_lowercase().as_str(), "file" | "path" | "command")
            });
            let mut cells = firsts.into_iter().chain(others).map(|(_, cell)| markdown(cell, false));
            row(&cells.next().unwrap_or_default(), &cells.collect::<Vec<_>>().join("; "))
        }
        None => row_of_text(&markdown(item, false)),
    };
    value.and_then(Value::as_array).into_iter().flatten().map(of_item).collect()
}

fn table(section: &str, prose: &Prose, computed: Vec<String>) -> String {
    let value = prose.value(section);
    let rows: Vec<_> = [table_head(section).to_owned()]
        .into_iter()
        .chain(given_rows(value))
        .chain(computed)
        .collect();
    let words = value.filter(|value| !value.is_array()).map(|value| markdown(value, false));
    joined([(rows.len() > 1 || words.is_none()).then(|| rows.join("\n")), words])
        .unwrap_or_default()
}

pub fn step_list(value: &Value, first_number: usize) -> String {
    let text = markdown(value, false);
    let items: Vec<_> = match value.as_array() {
        Some(items) if !items.is_empty() => {
            items.iter().map(|item| markdown(item, false)).collect()
        }
        _ if text == "None" || regex!(r"(?m)^(?:[0-9]+[.)] |[-*+] |```|#| )").is_match(&text) => {
            return text;
        }
        _ => text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect(),
    };
    let step = |(number, text): (usize, String)| {
        let text = list_item("", &text);
        let tick_box = if regex!(r"^\[.\] ").is_match(&text) { "" } else { "[ ] " };
        list_item(&format!("{number}. "), &format!("{tick_box}{text}"))
    };
    (first_number..).zip(items).map(step).collect::<Vec<_>>().join("\n")
}
