//! Reads the conventions of the handoffs that the tools GSD, humanlayer and softaworks write.

use std::sync::{Arc, LazyLock};

use crate::{
    model::{DeclaredStatus, Document, Handoff, Requirement, Role, SectionSpec, Spanned, Template},
    parse::{self, roles::title_key, uncommitted},
    text::{date::find_date, json::Node, path::RepoPath, regex},
};

pub const PLANNING_DIR: &str = ".planning";

static GSD_TEMPLATE: LazyLock<Arc<Template>> = LazyLock::new(|| {
    let sections = [
        ("completed_tasks", Role::History),
        ("remaining_tasks", Role::NextSteps),
        ("human_actions_pending", Role::Blockers),
        ("uncommitted_files", Role::Computed),
        ("next_action", Role::QuickStart),
        ("context_notes", Role::Context),
        ("status", Role::Computed),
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
    handoff.live_folder = gsd_root(&document.path);
    let Some(Ok(root)) = &document.outline.json else { return handoff };
    // A status such as `not_started` looks like an identifier, but does not refer to code.
    for (_, status) in root.walk().filter(|(key, _)| *key == "status") {
        handoff.mentions.retain(|mention| !status.span.contains(&mention.location.span.start));
    }
    handoff.date = find_date(root.get_str("timestamp")).ok();
    handoff.title = root.get("phase_name").and_then(|name| {
        let location = document.location(name.span.clone());
        Some(Spanned { value: name.as_scalar()?.to_owned(), location })
    });
    handoff.next_action = root.get("next_action").and_then(Node::as_scalar).map(str::to_owned);
    let files = root.get_array("uncommitted_files").iter().filter_map(Node::as_scalar);
    handoff.uncommitted_files = files.filter_map(uncommitted::parse_status_line).collect();
    handoff
}

/// Fills in the title, commit, next action and status from the places where these tools put them.
pub fn apply_conventions(handoff: &mut Handoff) {
    let titled =
        |title: &str| handoff.sections.iter().find(|it| title_key(&it.title).starts_with(title));
    let action = titled("next action").filter(|it| title_key(&it.title) == "next action");
    let action = action.and_then(|it| handoff.items_in(it).next()).map(|item| item.text.clone());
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
    if handoff.outer_sections(Role::NextSteps).count() > 1 {
        for section in
            handoff.sections.iter_mut().filter(|it| title_key(&it.title) == "next action")
        {
            section.role = Role::QuickStart;
        }
    }
    // GSD moves the phases of a finished milestone to `milestones/`.
    if gsd_folder.is_some() && handoff.path().folder_names().any(|name| name == "milestones") {
        handoff.status = DeclaredStatus::Closed;
    }
    // GSD writes a Markdown and a JSON file together. The fuller Markdown file is ranked as newer.
    handoff.order_in_day = u32::from(gsd_folder.is_some());
    (handoff.next_action, handoff.live_folder) = (action, gsd_folder);
}
