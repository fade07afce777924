//! Adds a page to the result of a command, with the commands behind its links and buttons.

use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp::lsp_types::Command;

use super::{
    capabilities::{INIT, LIST, OPEN, SEARCH, SESSION, SHOW_COMMIT, command_name},
    view::View,
};
use crate::{
    actions::Action,
    git,
    ide::page::{self, Button, Link, Page, PageKind, PageSource, Target},
    text::lines::LineIndex,
};

/// Adds `page` and `controls` to the `result` of a command. docs/protocol.md describes both.
pub fn add_page(view: &View, command: &str, argument: &Value, result: &mut Value) {
    let command_names = &view.features.options.command_names;
    let source =
        PageSource { kind: kind_of(command), result, workspace: view.workspace(), command_names };
    let wants_html = argument["page"] == true;
    let page = Page::new(source, wants_html);
    let lines = LineIndex::new(&page.text);
    let position = |offset| [lines.line_of(offset), offset - lines.span_at(offset).start];
    let to_link = |Link { span, target }: &Link| {
        json!({
            "start": position(span.start),
            "end": position(span.end),
            "is_passage": target.is_passage(),
            "command": to_command(view, target),
        })
    };
    let to_button = |button| match button {
        Button::Open(path) => Command {
            title: "Open the handoff".to_owned(),
            ..to_command(view, &Target::File(path, 1))
        },
        Button::Run(mut action, path) => {
            action.flags["path"] = json!(path);
            new_command(view, &action.title, &command_name(action.action), action.flags)
        }
        Button::Retry => {
            let mut argument = argument.clone();
            argument["answers"] = json!({});
            new_command(view, "Try again", command, argument)
        }
    };
    let buttons = page::buttons(source);
    let first_line = source.result["report"].as_str().and_then(|report| report.lines().next());
    let controls = json!({
        "root": view.snapshot.root,
        "kind": <&str>::from(source.kind),
        "title": source.title(),
        "syntax": <&str>::from(page.syntax),
        "links": page.links.iter().map(to_link).collect_vec(),
        "buttons": buttons.into_iter().map(to_button).collect_vec(),
        "for_agent": source.text_for_agent(),
        "refresh": refresh_command(view, source, argument),
        "digest": digest(source, &page),
        "summary": first_line.map(|line| source.rename_commands(line)),
    });
    result["controls"] = controls;
    result["page"] = json!(if wants_html { page.to_html() } else { page.text });
}

fn kind_of(command: &str) -> PageKind {
    let action = Action::ALL.iter().find(|action| command_name(**action) == command);
    match (action, command) {
        (Some(Action::Brief | Action::TakeOver), _) => PageKind::Briefing,
        (Some(Action::Diff), _) => PageKind::Diff,
        (Some(Action::Close), _) => PageKind::Close,
        (_, INIT) => PageKind::Setup,
        (_, LIST) => PageKind::List,
        (_, SEARCH) => PageKind::Search,
        (_, SESSION) => PageKind::Session,
        (_, SHOW_COMMIT) => PageKind::Commit,
        _ => PageKind::Report,
    }
}

fn to_command(view: &View, target: &Target) -> Command {
    match target {
        Target::File(path, line) | Target::Passage(path, line) => {
            let place = if *line > 1 { format!("{path}:{line}") } else { path.to_string() };
            new_command(view, &format!("Open {place}"), OPEN, json!({"path": path, "line": line}))
        }
        Target::Name(name) => {
            new_command(view, &format!("Go to {name}"), OPEN, json!({"name": name}))
        }
        Target::Commit(id) => {
            new_command(view, "Show the commit", SHOW_COMMIT, json!({"commit": id}))
        }
        Target::Action(action, path) => {
            new_command(view, action.title(), &command_name(*action), json!({"path": path}))
        }
    }
}

fn new_command(view: &View, title: &str, name: &str, mut argument: Value) -> Command {
    argument["root"] = json!(view.snapshot.root);
    Command::new(title.to_owned(), name.to_owned(), Some(vec![argument]))
}

/// Returns the command that makes the page again without changing anything, if it can go out of date.
fn refresh_command(view: &View, source: PageSource, argument: &Value) -> Option<Command> {
    let of_handoff =
        || Some(json!({"path": source.handoff()?.path(), "budget": argument["budget"]}));
    let (name, argument) = match source.kind {
        _ if source.result["dry_run"] == true => return None,
        PageKind::Briefing => (command_name(Action::Brief), of_handoff()?),
        PageKind::Diff => (command_name(Action::Diff), of_handoff()?),
        PageKind::List => (LIST.to_owned(), json!({"all": argument["all"] == true})),
        _ => return None,
    };
    Some(new_command(view, "Refresh", &name, argument))
}

/// Returns a hash of what a page says. It leaves out the opening of a briefing, so that the page of
/// a take-over, which also says what was done, is replaced only when the facts change.
fn digest(source: PageSource, page: &Page) -> String {
    let Some(report) = source.text_for_agent().filter(|_| source.kind == PageKind::Briefing) else {
        return git::digest(&page.text);
    };
    let facts = report.split_once("Verdict: ").map_or(report, |(_, rest)| rest);
    // A format's opening may say these in its own way.
    let is_shared = |it: &&str| !it.starts_with("The work to do") && !it.starts_with("Looks done");
    let sections = facts.split("\n## ").skip(1).filter(is_shared).join("");
    git::digest(&format!("{}{}{sections}", source.result["reasons"], source.result["steps"]))
}
