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
    model::{Certainty, Claim, Document, Field, Format, Handoff, Kind, Listed, Standing, Stated},
    reading::{self, lookalikes},
    text::{date::find_date, path::RepoPath, regex},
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
        // A brief is about work to come, so only history can show that a name in it was ours.
        brief.mentions.iter_mut().for_each(|mention| mention.certainty = Certainty::Incidental);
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
    let mut contexts: Vec<_> = state.contexts.iter().collect();
    contexts.sort_by_key(|context| Some(&context.key) != state.active_key.as_ref());
    for context in contexts {
        handoff.listed.extend(context.briefs().into_iter().map(|path| {
            let written = stated(context, path.to_string());
            Listed { line: written.place.clone(), written, path: Some(path), cells: Vec::new() }
        }));
    }
    handoff
}
