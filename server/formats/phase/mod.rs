//! The phase workflow. A state file tracks a project from prompt to build, and each phase starts
//! from a brief.

mod briefs;
mod memory;
mod notes;
mod outputs;
mod rules;
mod session;
mod stage;
mod state;
mod template;
#[cfg(test)]
mod tests;
mod transition;
mod version;
mod workflow;

use std::sync::Arc;

use itertools::Itertools;

use self::{
    stage::{Stage, Status},
    state::State,
    version::Version,
};
use super::Format;
use crate::{
    actions::Action,
    code::SymbolRef,
    model::{
        Anchor, Certainty, DeclaredStatus, Document, EndStatus, Field, FileOrigin, Handoff,
        HandoffKind, IndexEntry, MentionIntent, Reader, Spanned,
    },
    parse::{self, lookalikes},
    text::{Span, date::find_date, json::Node, path::RepoPath, regex},
};

const NAME: &str = "phase";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 10,
    rules: rules::RULES,
    reader: &Phase,
    workflow: &Phase,
    actions: &[Action::Branch, Action::Migrate],
    implied_by: &[],
};

struct Phase;

const NOTES_DIR: &str = "docs/project_notes";
const STATE_FILE: &str = ".project-memory-state.json";
/// The name of the build brief before version 5.0.
const EXECUTION_BRIEF: &str = "execution_brief.md";

/// Returns the folder of the state file, if `path` is a state file or one of its briefs.
fn notes_folder(path: &RepoPath) -> Option<RepoPath> {
    let location = regex!(
        r"(?x)^((?:.*/)?docs/project_notes)/(?:\.project-memory-state\.json
        |(?:trunk|branches/[^/]+)/(?:archive/)?(?:planning|design|engineering|build|execution)_brief\.md)$"
    );
    let folder = RepoPath::new(location.captures(path.as_str())?.get(1)?.as_str());
    (!lookalikes::matches_path(&folder)).then_some(folder)
}

impl Reader for Phase {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        "docs/project_notes/.project-memory-state.json, and the briefs beside it"
    }

    fn folders(&self) -> &'static [&'static str] {
        &["docs", "project_notes"]
    }

    fn should_search(&self, folder: &RepoPath) -> bool {
        regex!(r"/project_notes/(?:trunk|branches(?:/[^/]+)?)(?:/archive)?$")
            .is_match(folder.as_str())
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        path.as_str().contains(NOTES_DIR) && notes_folder(path).is_some()
    }

    fn matches_file(&self, path: &RepoPath, _text: &str, _origin: FileOrigin) -> bool {
        self.matches_path(path)
    }

    fn skip_reason(&self, document: &Document) -> Option<String> {
        if document.path.file_name() != STATE_FILE {
            return None;
        }
        Version::detect(&document.text).err()
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        let path = documents[0].path.clone();
        if path.file_name() == STATE_FILE {
            return read_state(documents.remove(0));
        }
        let stage = Stage::ALL.into_iter().find(|it| it.brief_file() == Some(path.file_name()));
        let mut brief = parse::parse_markdown(NAME, template::for_brief(stage), documents);
        // A brief describes future work. A name that is not in the code is therefore reported only
        // if git history shows its removal, and a missing file is assumed to be planned.
        for mention in brief.mentions_mut() {
            mention.certainty = Certainty::Incidental;
            if matches!(mention.target, SymbolRef::Path(_))
                && mention.intent == MentionIntent::Existing
            {
                mention.intent = MentionIntent::Proposed;
            }
        }
        let state_file = notes_folder(&path).map(|notes| notes.child(STATE_FILE));
        Handoff { state_file, status: DeclaredStatus::Open, parent: None, ..brief }
    }
}

/// Reads a state file as a handoff with an entry for the brief of the trunk and of each branch.
fn read_state(document: Arc<Document>) -> Handoff {
    let bare = Handoff::new(NAME, HandoffKind::Regular, document.clone());
    let mut handoff = Handoff { status: DeclaredStatus::Open, ..bare };
    let Some(Ok(root)) = &document.outline.json else { return handoff };
    handoff.date = find_date(root.get_str("last_handoff")).ok();
    if Version::detect(&document.text) != Ok(Version::Current) {
        return handoff;
    }
    handoff.template = template::STATE.clone();
    let Ok(state) = State::read(root, &document.path.parent()) else { return handoff };
    handoff.anchors = collect_anchors(&document, root, &state);
    if state.contexts.iter().all(|context| context.status == Status::Complete) {
        handoff.end_status = EndStatus::Reported;
    }
    if let Some(active) = state.active() {
        let location = document.location(active.status_span.clone());
        let spanned = |value| Spanned { value, location: location.clone() };
        handoff.title = Some(spanned(active.display_name.clone()));
        let value = spanned(active.status.to_string());
        handoff.fields.push(Field { name: "status".to_owned(), location, value, error: None });
    }
    // The first entry is the one to resume, so the active context comes first. A context without a
    // brief gets an entry with no path, so that another context's brief is not resumed instead.
    let is_active = |key: &String| Some(key) == state.active_key.as_ref();
    for context in state.contexts.iter().sorted_by_key(|context| !is_active(&context.key)) {
        let line = document.location(context.status_span.clone());
        for path in context.brief_paths().into_iter().rev().map(Some).pad_using(1, |_| None) {
            let raw_path = Spanned { value: context.status.to_string(), location: line.clone() };
            handoff.entries.push(IndexEntry { line: line.clone(), raw_path, path, cells: vec![] });
        }
    }
    handoff
}

fn collect_anchors(document: &Document, root: &Node, state: &State) -> Vec<Anchor> {
    let locate = |span: &Span| document.location(span.clone());
    let mut anchors = Vec::new();
    for member in [Some(root), root.get("branches")].into_iter().flatten().flat_map(Node::members) {
        let is_member = |node: &Node| node.span == member.node.span;
        let context = state.contexts.iter().find(|it| it.node(root).is_some_and(is_member));
        let Some(context) = context else { continue };
        anchors.push(Anchor {
            id: Spanned { value: context.key.clone(), location: locate(&member.key_span) },
            title: context.status.to_string(),
            location: document.location(member.key_span.start..member.node.span.end),
            reference_keys: &["active_context", "created_from"],
            scope: root.span.clone(),
        });
        let items = member.node.get_path(&["workflow", "design", "items"]);
        let names = items.into_iter().flat_map(Node::items).filter_map(|item| item.get("name"));
        anchors.extend(context.items.iter().zip(names).map(|(item, name)| Anchor {
            id: Spanned { value: item.name.clone(), location: locate(&name.span) },
            title: item.display_name.clone(),
            location: locate(&item.span),
            reference_keys: &["current_item"],
            scope: member.node.span.clone(),
        }));
    }
    anchors
}
