//! What each MCP tool takes. The comments become the descriptions that a model reads.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Handoffs or folders, from the repository's root. The default is every live handoff.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Also check the handoffs that nobody would resume.
    #[serde(default)]
    pub all: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// Add the archived ones, and check every one.
    #[serde(default)]
    pub all: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Format {
    Chain,
    Stream,
    Execution,
    Wai,
    Phase,
    Team,
    Plain,
}

/// An action's input. Its fields have the names of those of `Arguments`.
macro_rules! action {
    ($name:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* }) => {
        #[derive(Default, Deserialize, Serialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$doc])* $field: $kind,)*
            /// Answers to the questions of earlier calls: each question's id, with the id of an option.
            answers: BTreeMap<String, String>,
        }
    };
}

action!(Brief {
    /// The handoff, from the repository's root. The default is this branch's live one.
    path: Option<String>,
    /// Choose only among handoffs of this format.
    format: Option<Format>,
    /// wai: the project.
    project: Option<String>,
    /// Drop the least important parts until it has at most this many characters.
    budget: Option<usize>,
});

action!(TakeOver {
    /// The handoff, from the repository's root. The default is this branch's live one.
    path: Option<String>,
    /// Choose only among handoffs of this format.
    format: Option<Format>,
    /// wai: the project.
    project: Option<String>,
    /// stream: who takes over.
    by: Option<String>,
    /// Show the changes, and make none.
    dry_run: bool,
});

action!(Generate {
    /// What the work is, in a few words.
    title: Option<String>,
    /// The default is the one that the repository uses, else chain.
    format: Option<Format>,
    /// All of the prose: each key is a section, each value Markdown or a list, and an empty list says
    /// that there is none. chain: goal, where_we_are, what_we_tried, key_decisions, evidence,
    /// files_changed, user_feedback, where_were_going, risks, open_questions, next_action, and in a
    /// later link since_last_handoff. stream: goal, decisions_made, current_state, next_steps, context.
    /// For another format, a dry run shows the sections. Whatever is left out becomes a prompt in the file.
    from: Option<Map<String, Value>>,
    /// chain, team: the path of the handoff to continue.
    parent: Option<String>,
    /// chain: the name of the chain.
    tag: Option<String>,
    /// chain: COMPLETED, IN PROGRESS or BLOCKED.
    status: Option<String>,
    /// wai: the project.
    project: Option<String>,
    /// wai: the agent that writes it.
    by: Option<String>,
    /// Show the changes, and make none.
    dry_run: bool,
});

action!(Advance {
    /// The handoff, from the repository's root. The default is this branch's live one.
    path: Option<String>,
    /// Choose only among handoffs of this format.
    format: Option<Format>,
    /// wai: the project.
    project: Option<String>,
    /// Of the next handoff.
    title: Option<String>,
    /// The prose of the next handoff, as for `generate`.
    from: Option<Map<String, Value>>,
    /// stream, execution: the step's number; the default is the first open one. phase: the design item.
    step: Option<Step>,
    /// stream: paused, done or superseded. execution: done, partial or pending. chain: as for
    /// `generate`. phase: skipped.
    status: Option<String>,
    /// stream, execution: a remark on the progress.
    note: Option<String>,
    /// stream: errors that were met.
    errors: Vec<String>,
    /// stream: each is "COMMAND => OUTCOME". They are recorded, and not run.
    commands: Vec<String>,
    /// stream, wai: who is working.
    by: Option<String>,
    /// Show the changes, and make none.
    dry_run: bool,
});

action!(Close {
    /// The chain handoff, from the repository's root. The default is this branch's live one.
    path: Option<String>,
    /// Leave the changes uncommitted.
    no_commit: bool,
    /// Show the changes, and make none.
    dry_run: bool,
});

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Step {
    Number(u32),
    Name(String),
}
