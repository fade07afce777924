//! The phase workflow: a state file that carries a project from prompt to build, and the brief
//! that each phase starts from.

mod briefs;
mod memory;
mod outputs;
mod rules;
mod stage;
mod state;
mod template;
#[cfg(test)]
mod tests;
mod transition;
mod version;
mod workflow;

use std::sync::Arc;

use self::{
    stage::Stage,
    state::{Context, State},
    version::Version,
};
use super::Format;
use crate::{
    actions::Action,
    code::SymbolRef,
    model::{
        Anchor, Certainty, DeclaredStatus, Document, Field, FileOrigin, Handoff, HandoffKind,
        IndexEntry, MentionIntent, Reader, Spanned,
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
    actions: &[
        Action::Generate,
        Action::TakeOver,
        Action::Advance,
        Action::Branch,
        Action::Migrate,
    ],
    implied_by: &[],
};

struct Phase;

const NOTES_DIR: &str = "docs/project_notes";
const STATE_FILE: &str = ".project-memory-state.json";
/// What stood in the place of the build brief before version 5.0.
const EXECUTION_BRIEF: &str = "execution_brief.md";

/// The folder of the state that this path is, or is a brief of.
fn notes_folder(path: &RepoPath) -> Option<RepoPath> {
    let location = regex!(
        r"(?x)^((?:.*/)?docs/project_notes)/(?:\.project-memory-state\.json
        |(?:trunk|branches/[^/]+)/(?:planning|design|engineering|build|execution)_brief\.md)$"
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
        regex!(r"/project_notes/(?:trunk|branches(?:/[^/]+)?)$").is_match(folder.as_str())
    }

    fn matches_path(&self, path: &RepoPath) -> bool {
        path.as_str().contains(NOTES_DIR) && notes_folder(path).is_some()
    }

    fn matches_file(&self, path: &RepoPath, _text: &str, _claim: FileOrigin) -> bool {
        self.matches_path(path)
    }

    fn skip_reason(&self, document: &Document) -> Option<String> {
        (document.path.file_name() == STATE_FILE).then(|| Version::detect(&document.text).err())?
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        let path = documents[0].path.clone();
        if path.file_name() == STATE_FILE {
            return read_state(documents.remove(0));
        }
        let stage =
            Stage::ALL.into_iter().find(|stage| stage.brief_file() == Some(path.file_name()));
        let mut brief = parse::parse_markdown(NAME, template::for_brief(stage), documents);
        // A brief is about work to come. Only history can show that a name in it was ours, and a file
        // that was gone already is one to make.
        for mention in &mut brief.mentions {
            mention.certainty = Certainty::Incidental;
            if matches!(
                (&mention.target, mention.intent),
                (SymbolRef::Path(_), MentionIntent::Existing)
            ) {
                mention.intent = MentionIntent::Proposed;
            }
        }
        let keeper = notes_folder(&path).map(|notes| notes.child(STATE_FILE));
        Handoff { state_file: keeper, status: DeclaredStatus::Open, parent: None, ..brief }
    }
}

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
    let stated = |context: &Context, value: String| Spanned {
        value,
        location: document.location(context.status_span.clone()),
    };
    if let Some(active) = state.active() {
        let status = stated(active, active.status.name().to_owned());
        let location = status.location.clone();
        handoff.fields.push(Field {
            name: "status".to_owned(),
            location,
            value: status,
            error: None,
        });
        handoff.title = Some(stated(active, active.display_name.clone()));
    }
    handoff.anchors = collect_anchors(&document, root, &state);
    let mut contexts: Vec<_> = state.contexts.iter().collect();
    contexts.sort_by_key(|context| Some(&context.key) != state.active_key.as_ref());
    for context in contexts {
        // The first is the one to resume, so a context with no brief keeps its place.
        let briefs = context.brief_paths();
        let paths = briefs.iter().rev().cloned().map(Some).chain(briefs.is_empty().then_some(None));
        handoff.entries.extend(paths.map(|path| {
            let written = stated(context, context.status.name().to_owned());
            IndexEntry {
                line: written.location.clone(),
                raw_path: written,
                path,
                cells: Vec::new(),
            }
        }));
    }
    handoff
}

/// The contexts and their design items.
fn collect_anchors(document: &Document, root: &Node, state: &State) -> Vec<Anchor> {
    let anchor =
        |id: &str, at: &Span, title: &str, whole: Span, cited_under, scope: &Node| Anchor {
            id: Spanned { value: id.to_owned(), location: document.location(at.clone()) },
            title: title.to_owned(),
            location: document.location(whole),
            reference_keys: cited_under,
            scope: scope.span.clone(),
        };
    let mut anchors = Vec::new();
    for member in [Some(root), root.get("branches")].into_iter().flatten().flat_map(Node::members) {
        let is_it =
            |context: &&Context| context.node(root).is_some_and(|it| it.span == member.node.span);
        let Some(context) = state.contexts.iter().find(is_it) else { continue };
        let (whole, cited_under) =
            (member.key_span.start..member.node.span.end, &["active_context", "created_from"]);
        anchors.push(anchor(
            &context.key,
            &member.key_span,
            context.status.name(),
            whole,
            &cited_under[..],
            root,
        ));
        let items =
            member.node.get_path(&["workflow", "design", "items"]).map_or(&[][..], Node::items);
        for (item, name) in context.items.iter().zip(items.iter().filter_map(|it| it.get("name"))) {
            let whole = item.span.clone();
            anchors.push(anchor(
                &item.name,
                &name.span,
                &item.display_name,
                whole,
                &["current_item"],
                &member.node,
            ));
        }
    }
    anchors
}
