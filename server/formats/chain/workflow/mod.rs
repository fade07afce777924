//! The actions on a chain.

mod archive;
mod close;
mod closing_commit;
mod lineage;
mod listed_files;
mod split;
mod writing;

use serde_json::json;

use super::Chain;
use crate::{
    actions::{Action, Offer, Planned, Situation, Workflow, briefing},
    model::{Format, Kind},
    workspace::Entry,
};

impl Workflow for Chain {
    fn format(&self) -> &'static str {
        self.name()
    }

    fn actions(&self) -> &'static [Action] {
        &[Action::TakeOver, Action::Advance, Action::Close, Action::Archive, Action::Split]
    }

    fn offers(&self, handoff: Entry, _offset: usize) -> Vec<Offer> {
        let is_tip = handoff.kind == Kind::Regular && handoff.children().next().is_none();
        let offers = [
            ("Advance: write the next handoff", Action::Advance, is_tip),
            ("Close the session", Action::Close, is_tip),
            ("Archive this chain", Action::Archive, true),
        ];
        offers
            .into_iter()
            .filter(|(.., applies)| *applies)
            .map(|(title, action, _)| Offer::new(title, action, json!({})))
            .collect()
    }

    fn generate(&self, situation: &Situation) -> Planned {
        situation.takes_only(
            &["--title", "--parent", "--from", "--tag", "--status"],
            "a chain handoff",
        )?;
        let parent =
            situation.arguments.parent.as_ref().map(|path| situation.named(path)).transpose()?;
        writing::write(situation, parent)
    }

    fn act(&self, action: Action, situation: &Situation, handoff: Entry) -> Planned {
        match action {
            Action::TakeOver => take_over(situation, handoff),
            Action::Close => close::close(situation, handoff),
            Action::Archive => archive::archive(situation, handoff),
            Action::Split => split::split(situation, handoff),
            _ => {
                situation.takes_only(&["--title", "--from", "--status"], "advancing a chain")?;
                writing::write(situation, Some(handoff))
            }
        }
    }
}

fn take_over(situation: &Situation, handoff: Entry) -> Planned {
    let is_its_plan = |other: &Entry| {
        other.kind == Kind::Companion
            && other.same_chain(&handoff)
            && other.seq() == handoff.seq()
            && *other != handoff
    };
    for plan in situation.workspace.entries().filter(is_its_plan) {
        situation.note(format!("a plan goes with it: {}", plan.path()));
    }
    briefing::take_over(situation, handoff, handoff.sound_parent())
}
