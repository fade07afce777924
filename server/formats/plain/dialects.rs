//! Reads the conventions of the handoffs that the tools GSD, humanlayer and softaworks write.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;

use crate::{
    model::{
        DeclaredStatus, Document, Handoff, Requirement, Role, Section, SectionSpec, Spanned,
        Template,
    },
    parse::{self, none, roles::title_key, uncommitted},
    text::{date::find_date, json::Node, path::RepoPath, phrase::collapse_whitespace, regex},
};

pub const PLANNING_DIR: &str = ".planning";

static GSD_TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    let sections = [
        ("completed_tasks", Role::History),
        ("remaining_tasks", Role::NextSteps),
        ("human_actions_pending", Role::HumanSteps),
        ("uncommitted_files", Role::Computed),
        ("next_action", Role::QuickStart),
        ("context_notes", Role::Context),
        ("status", Role::Computed),
        ("phase", Role::Other),
        ("plan", Role::Other),
        ("task", Role::Other),
    ];
    let sections = sections.map(|(name, role)| SectionSpec::new(name, role, Requirement::Optional));
    Arc::new(Template { sections: sections.into(), ..Template::default() })
});

/// Returns the `.planning` folder that contains `path`, if `path` is a GSD handoff.
pub fn gsd_root(path: &RepoPath) -> Option<RepoPath> {
    if !matches!(path.file_name(), ".continue-here.md" | "HANDOFF.json") {
        return None;
    }
    Some(RepoPath::new(&path.as_str()[..path.match_end(PLANNING_DIR)?]))
}

pub fn read_gsd_json(format: &'static str, document: Arc<Document>) -> Handoff {
    let mut handoff = parse::json::parse(format, GSD_TEMPLATE.clone(), document.clone());
    // `GSD_TEMPLATE` only assigns roles. It is dropped so that no JSON key is reported as empty.
    handoff.template =
        Arc::new(Template { metadata_keys: &["id", "status", "phase"], ..Template::default() });
    handoff.sections.iter_mut().for_each(|section| section.spec = None);
    (handoff.live_folder, handoff.records_position) = (gsd_root(&document.path), true);
    let Some(Ok(root)) = &document.outline.json else { return handoff };
    // A status such as `not_started` looks like an identifier, but does not refer to code.
    for (_, status) in root.walk().filter(|(key, _)| *key == "status") {
        handoff
            .mentions_mut()
            .retain(|mention| !status.span.contains(&mention.location.span.start));
    }
    handoff.date = find_date(root.get_str("timestamp")).ok();
    handoff.title = root.get("phase_name").and_then(|name| {
        let location = document.location(name.span.clone());
        Some(Spanned { value: name.as_scalar()?.to_owned(), location })
    });
    let phase = [root.get_str("phase"), root.get_str("phase_name")];
    handoff.goal = (!phase[1].is_empty())
        .then(|| collapse_whitespace(&format!("Phase {}: {}", phase[0], phase[1])));
    handoff.paused_plan = Some((phase[0].to_owned(), parse_plan(root.get_str("plan"))));
    let files = root.get_array("uncommitted_files").iter().filter_map(Node::as_scalar);
    handoff.uncommitted_files = files.filter_map(uncommitted::parse_status_line).collect();
    handoff
}

/// Fills in the title, commit, goal, next action and status from the places where these tools put them.
pub fn apply_conventions(handoff: &mut Handoff) {
    let titled =
        |title: &str| handoff.sections.iter().find(|it| title_key(&it.title).starts_with(title));
    // A softaworks handoff has no commit field, so the first entry of Recent Commits is used.
    let commit = titled("session metadata").and(titled("recent commits")).and_then(|it| {
        Some(regex!(r"^\s*- `?([0-9a-f]{7,64})\b").captures(handoff.text(&it.body))?[1].to_owned())
    });
    let gsd_folder = gsd_root(handoff.path());
    let subject = handoff.field(if gsd_folder.is_some() { "phase" } else { "topic" });
    let subject = subject
        .map(|it| Spanned { value: it.bare_value().to_owned(), location: it.location.clone() });
    handoff.title = handoff.title.take().or(subject);
    handoff.commit = handoff.commit.take().or(commit);
    // If another section lists the next steps, Next Action only repeats one, so it loses that role.
    let is_next_action = |section: &Section| title_key(&section.title) == "next action";
    if handoff.outer_sections(Role::NextSteps).count() > 1
        && handoff.sections.iter().any(is_next_action)
    {
        // The names in it are still those of a step, so they are parsed before the role changes.
        handoff.mentions();
        for section in handoff.sections.iter_mut().filter(|it| is_next_action(it)) {
            section.role = Role::QuickStart;
        }
    }
    // GSD moves the phases of a finished milestone to `milestones/`.
    if gsd_folder.is_some() && handoff.path().folder_names().any(|name| name == "milestones") {
        handoff.status = DeclaredStatus::Closed;
    }
    // GSD writes a Markdown and a JSON file together. The fuller Markdown file is ranked as newer.
    handoff.order_in_day = u32::from(gsd_folder.is_some());
    if gsd_folder.is_some() || is_gsd_state(handoff.path()) {
        handoff.records_position = true;
        let subjects =
            ["milestone name", "phase name", "phase", "slug"].map(|it| handoff.field(it));
        let subjects = subjects.into_iter().flatten().map(|field| field.bare_value());
        // GSD's default name for a milestone is "milestone".
        let named = subjects.filter(|it| {
            it.contains(char::is_alphabetic) && *it != "milestone" && !none::starts_with_none(it)
        });
        let goal = named.unique().join(": ");
        handoff.goal = Some(goal).filter(|goal| !goal.is_empty());
    }
    if gsd_folder.is_some() {
        let value = |name| handoff.field(name).map(|field| field.bare_value());
        let phase = value("phase").or(handoff.path().folder_names().last()).unwrap_or_default();
        handoff.paused_plan = Some((phase.to_owned(), value("plan").and_then(parse_plan)));
    }
    if is_gsd_state(handoff.path()) {
        handoff.next_action = read_gsd_position(handoff);
    }
    if handoff.path().is_yaml() {
        read_yaml_header(handoff);
    }
    handoff.live_folder = gsd_folder;
}

/// Parses "3" or "04-03". GSD writes 0 if the phase has no plan yet.
fn parse_plan(text: &str) -> Option<u32> {
    text.rsplit('-').next()?.parse().ok().filter(|plan| *plan > 0)
}

fn is_gsd_state(path: &RepoPath) -> bool {
    path.file_name() == "STATE.md" && path.folder_names().any(|name| name == PLANNING_DIR)
}

/// GSD's state file often has no steps. The next action is then to continue at its position.
fn read_gsd_position(handoff: &Handoff) -> Option<Spanned<String>> {
    if !handoff
        .find_sections(|it| it.role == Role::NextSteps && title_key(&it.title).contains("next"))
        .is_empty()
    {
        return None;
    }
    let document = handoff.main_document();
    let lines = regex!(r"(?mR)^[-* ]*(Phase|Plan|Status|Stopped at|Resume file)\**:.*$")
        .captures_iter(&document.text);
    let lines = lines.unique_by(|found| found[1].to_owned()).collect_vec();
    let is_numbered = |line: &str| regex!(r"^[^:]*:[[:^word:]]*[0-9]").is_match(line);
    let phase =
        lines.iter().find(|found| &found[1] == "Phase" && is_numbered(&found[0]))?.get_match();
    let text = lines
        .iter()
        .map(|found| found[0].trim_matches(['-', ' ', '.']))
        .filter(|it| !it.ends_with("None"));
    let value = format!("Continue from {}.", text.collect_vec().join(". "));
    Some(Spanned { value, location: document.location(phase.range()) })
}

/// In YAML, the fields are keys like any other, and so are parsed as sections.
fn read_yaml_header(handoff: &mut Handoff) {
    let value = |key: &str| {
        let section = handoff.sections.iter().find(|it| it.title == key)?;
        Some(handoff.items_in(section).next()?.text.clone())
    };
    let date =
        ["date", "updated", "last updated", "timestamp", "session"].into_iter().filter_map(value);
    let date = date.filter_map(|text| find_date(&text).ok()).next();
    let branch = value("branch").filter(|name| !name.contains(' '));
    (handoff.date, handoff.branch) = (date.or(handoff.date), branch);
}
