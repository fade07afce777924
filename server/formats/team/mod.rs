//! Handoffs that follow the `[template]` of the settings.

mod workflow;

use std::sync::Arc;

use crate::{
    model::{Claim, Document, Format, Handoff, Template},
    reading::{self, lookalikes},
    text::path::RepoPath,
};

pub struct Team;

const NAME: &str = "team";

impl Format for Team {
    fn name(&self) -> &'static str {
        NAME
    }

    fn whereabouts(&self) -> &'static str {
        "the `paths` of a [template] in handoff.toml"
    }

    fn folders(&self) -> &'static [&'static str] {
        &[]
    }

    fn expects(&self, _path: &RepoPath) -> bool {
        false
    }

    fn claims(&self, path: &RepoPath, _text: &str, claim: Claim) -> bool {
        let name = RepoPath::new(path.file_name());
        claim == Claim::Templated
            && !lookalikes::is_about_its_folder(path)
            && !lookalikes::by_path(&name)
    }

    fn read(&self, documents: Vec<Arc<Document>>) -> Handoff {
        self.read_by(&Arc::default(), documents)
    }

    fn read_by(&self, template: &Arc<Template>, documents: Vec<Arc<Document>>) -> Handoff {
        reading::read(NAME, template.clone(), documents)
    }
}
