//! The phase workflow: a state file that carries a project from prompt to build, and the brief
//! that each phase starts from.

mod briefs;
mod memory;
mod outputs;
pub mod rules;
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
use crate::{
    model::{
        Anchor, Certainty, Claim, Document, Field, Format, Handoff, Kind, Listed, Stance, Standing,
        Stated, Target,
    },
    reading::{self, lookalikes},
    text::{Span, date::find_date, json::Node, path::RepoPath, regex},
};

pub struct Phase;

const NAME: &str = "phase";
const NOTES: &str = "docs/project_notes";
const STATE_FILE: &str = ".project-memory-state.json";
/// What stood in the place of the build brief before version 5.0.
const EXECUTION_BRIEF: &str = "execution_brief.md";

/// The folder of the state that this path is, or is a brief of.
fn notes_folder(path: &RepoPath) -> Option<RepoPath> {
    let place = regex!(
        r"(?x)^((?:.*/)?docs/project_notes)/(?:\.project-memory-state\.json
        |(?:trunk|branches/[^/]+)/(?:planning|design|engineering|build|execution)_brief\.md)$"
    );
    let folder = RepoPath::new(place.captures(path.as_str())?.get(1)?.as_str());
    (!lookalikes::by_path(&folder)).then_some(folder)
}

impl Format for Phase {
    fn name(&self) -> &'static str {
        NAME
    }

    fn whereabouts(&self) -> &'static str {
        "docs/project_notes/.project-memory-state.json, and the briefs beside it"
    }

    fn folders(&self) -> &'static [&'static str] {
        &["docs", "project_notes"]
    }

    fn leads_to(&self, folder: &RepoPath) -> bool {
        regex!(r"/project_notes/(?:trunk|branches(?:/[^/]+)?)$").is_match(folder.as_str())
    }

    fn expects(&self, path: &RepoPath) -> bool {
        path.as_str().contains(NOTES) && notes_folder(path).is_some()
    }

    fn claims(&self, path: &RepoPath, _text: &str, _claim: Claim) -> bool {
        self.expects(path)
    }

    fn refusal(&self, document: &Document) -> Option<String> {
        (document.path.file_name() == STATE_FILE).then(|| Version::of(&document.text).err())?
    }

    fn read(&self, mut documents: Vec<Arc<Document>>) -> Handoff {
        let path = documents[0].path.clone();
        if path.file_name() == STATE_FILE {
            return read_state(documents.remove(0));
        }
        let stage = Stage::ALL.into_iter().find(|stage| stage.brief() == Some(path.file_name()));
        let mut brief = reading::read(NAME, template::of_brief(stage), documents);
        // A brief is about work to come. Only history can show that a name in it was ours, and a file
        // that was gone already is one to make.
        for mention in &mut brief.mentions {
            mention.certainty = Certainty::Incidental;
            if matches!((&mention.target, mention.stance), (Target::Path(_), Stance::Asserts)) {
                mention.stance = Stance::Proposes;
            }
        }
        let keeper = notes_folder(&path).map(|notes| notes.child(STATE_FILE));
        Handoff { keeper, standing: Standing::Open, parent: None, ..brief }
    }
}

fn read_state(document: Arc<Document>) -> Handoff {
    let bare = Handoff::bare(NAME, Kind::Regular, document.clone());
    let mut handoff = Handoff { standing: Standing::Open, ..bare };
    let Some(Ok(root)) = &document.outline.json else { return handoff };
    handoff.date = find_date(root.text("last_handoff")).ok();
    if Version::of(&document.text) != Ok(Version::Current) {
        return handoff;
    }
    handoff.template = template::STATE.clone();
    let Ok(state) = State::read(root, &document.path.folder()) else { return handoff };
    let stated = |context: &Context, value: String| Stated {
        value,
        place: document.place(context.status_span.clone()),
    };
    if let Some(active) = state.active() {
        let status = stated(active, active.status.name().to_owned());
        let place = status.place.clone();
        handoff.fields.push(Field { name: "status".to_owned(), place, value: status, flaw: None });
        handoff.title = Some(stated(active, active.display_name.clone()));
    }
    handoff.anchors = anchors(&document, root, &state);
    let mut contexts: Vec<_> = state.contexts.iter().collect();
    contexts.sort_by_key(|context| Some(&context.key) != state.active_key.as_ref());
    for context in contexts {
        // The first is the one to resume, so a context with no brief keeps its place.
        let briefs = context.briefs();
        let paths = briefs.iter().rev().cloned().map(Some).chain(briefs.is_empty().then_some(None));
        handoff.listed.extend(paths.map(|path| {
            let written = stated(context, context.status.name().to_owned());
            Listed { line: written.place.clone(), written, path, cells: Vec::new() }
        }));
    }
    handoff
}

/// The contexts and their design items.
fn anchors(document: &Document, root: &Node, state: &State) -> Vec<Anchor> {
    let anchor =
        |id: &str, at: &Span, title: &str, whole: Span, cited_under, scope: &Node| Anchor {
            id: Stated { value: id.to_owned(), place: document.place(at.clone()) },
            title: title.to_owned(),
            whole: document.place(whole),
            cited_under,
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
        let items = member.node.at(&["workflow", "design", "items"]).map_or(&[][..], Node::items);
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
