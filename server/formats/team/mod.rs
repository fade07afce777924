//! Handoffs that follow a team's own `[template]` in `handoff.toml`.

mod workflow;

use std::sync::Arc;

use super::Format;
use crate::{
    model::{Document, FileOrigin, Handoff, Reader, Template},
    parse::{self, lookalikes},
    text::path::RepoPath,
};

const NAME: &str = "team";

pub static FORMAT: Format = Format {
    name: NAME,
    priority: 0,
    rules: &[],
    reader: &Team,
    workflow: &Team,
    actions: &[],
    implied_by: &["--parent"],
};

struct Team;

impl Reader for Team {
    fn name(&self) -> &'static str {
        NAME
    }

    fn location_hint(&self) -> &'static str {
        "the `paths` of a [template] in handoff.toml"
    }

    fn folders(&self) -> &'static [&'static str] {
        &[]
    }

    fn matches_path(&self, _path: &RepoPath) -> bool {
        false
    }

    fn matches_file(&self, path: &RepoPath, _text: &str, origin: FileOrigin) -> bool {
        let name = RepoPath::new(path.file_name());
        origin == FileOrigin::Template
            && !lookalikes::is_folder_doc(path)
            && !lookalikes::matches_path(&name)
    }

    fn read(&self, documents: Vec<Arc<Document>>) -> Handoff {
        self.read_with_template(&Arc::default(), documents)
    }

    fn read_with_template(
        &self,
        template: &Arc<Template>,
        documents: Vec<Arc<Document>>,
    ) -> Handoff {
        parse::parse_markdown(NAME, template.clone(), documents)
    }
}
