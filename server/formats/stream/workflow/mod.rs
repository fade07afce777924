//! The actions on streams.

mod advance;
mod book;
mod holder;
mod reconcile;
mod take_over;
mod writing;

use anyhow::{Result, ensure};

use serde_json::json;

use self::book::Book;
use super::{LEGACY, NAME, Stream, status::Status, streams::Streams};
use crate::{
    actions::{Action, Candidate, Offer, Plan, Planned, Situation, Stop, Workflow, choosing},
    reading::steps,
    workspace::Entry,
};

impl Workflow for Stream {
    fn format(&self) -> &'static str {
        NAME
    }

    fn is_set_up(&self, situation: &Situation) -> bool {
        Streams(situation.workspace).pointers().next().is_some()
    }

    /// The pointer says which. Without one, the folder is not searched for a guess.
    fn candidates<'a>(&self, situation: &Situation<'a>) -> Result<Vec<Candidate<'a>>, Stop> {
        let streams = Streams(situation.workspace);
        refuse_escapes(streams)?;
        let open = || {
            choosing::tips(situation.workspace, NAME)
                .filter(|stream| !streams.status(stream).is_closed())
        };
        let doubted = |doubt: String| {
            open()
                .map(move |stream| Candidate {
                    doubt: Some(doubt.clone()),
                    ..Candidate::new(stream)
                })
                .collect::<Vec<_>>()
        };
        let Some((pointer, listed)) = streams.pointers().next() else {
            let legacy = open().find(|stream| stream.path().as_str() == LEGACY);
            return Ok(legacy.map_or_else(
                || doubted("No CURRENT pointer names a stream.".to_owned()),
                |stream| vec![Candidate::new(stream)],
            ));
        };
        for (other, theirs) in
            streams.pointers().skip(1).filter(|(_, theirs)| theirs.path != listed.path)
        {
            situation.note(format!(
                "{} names {}, but {} counts first",
                other.path(),
                theirs.written.value,
                pointer.path()
            ));
        }
        let says = |fault: &str| {
            format!("{} names {}, which {fault}.", pointer.path(), listed.written.value)
        };
        let Some(current) = streams.stream(listed) else {
            let exists = listed
                .path
                .as_ref()
                .is_some_and(|path| situation.workspace.repo.work_tree.exists(path));
            return Ok(doubted(says(if exists { "is no stream" } else { "does not exist" })));
        };
        if choosing::is_merged(current)
            && open().any(|other| other != current && !choosing::is_merged(other))
        {
            return Ok(doubted(says("was written on a branch that has been merged")));
        }
        if !streams.status(&current).is_closed() {
            return Ok(vec![Candidate {
                pointer: Some(pointer.path().clone()),
                ..Candidate::new(current)
            }]);
        }
        let mut others = doubted(says(&format!("is {}", streams.status(&current))));
        others.push(Candidate {
            pointer: None,
            doubt: others.first().and_then(|other| other.doubt.clone()),
            entry: current,
        });
        Ok(others)
    }

    fn offers(&self, stream: Entry, offset: usize) -> Vec<Offer> {
        let open: Vec<_> = steps::read(&stream).into_iter().filter(|step| !step.is_done).collect();
        let step =
            open.iter().find(|step| step.place.covers(stream.path(), offset)).or(open.first());
        let finish =
            step.map(|step| (format!("Finish step {}", step.number), json!({"step": step.number})));
        let endings = [
            ("Pause", Status::Paused),
            ("Finish", Status::Done),
            ("Supersede", Status::Superseded),
        ];
        // One click should not end a stream with work left in it.
        let endings = endings
            .into_iter()
            .filter(|(_, status)| *status != Status::Done || open.is_empty())
            .map(|(verb, status)| {
                (format!("{verb} this stream"), json!({"status": status.name()}))
            });
        let all = finish
            .into_iter()
            .chain(endings)
            .filter(|_| !Streams(stream.workspace).status(&stream).is_closed());
        all.map(|(title, flags)| Offer::new(title, Action::Advance, flags)).collect()
    }

    fn generate(&self, situation: &Situation) -> Planned {
        situation.takes_only(&["--title", "--from"], "a new stream")?;
        let (streams, mut book) = (Streams(situation.workspace), Book::open(situation)?);
        let path = writing::add(&mut book, situation, None)?;
        let mut report = format!("Wrote {path}\n{} names it", book.point_at(&path)?);
        if let Some(old) = streams.current().filter(|old| !streams.status(old).is_closed()) {
            book.mark(old.path(), Status::Paused)?;
            report += &format!("\nPaused {}", old.path());
        }
        Ok(Plan::about(&path, report).changing(book.close()))
    }

    fn act(&self, action: Action, situation: &Situation, stream: Entry) -> Planned {
        match action {
            Action::TakeOver => take_over::take_over(situation, stream),
            _ => match holder::stream_to_advance(situation, stream)? {
                Some(stream) => advance::advance(situation, stream),
                None => Ok(Plan::about(stream.path(), "Nothing was changed.")),
            },
        }
    }
}

fn refuse_escapes(streams: Streams) -> Result<()> {
    for (pointer, listed) in streams.pointers().take(1) {
        let root = &streams.0.repo.root;
        let stays =
            |real: std::path::PathBuf| root.canonicalize().is_ok_and(|root| real.starts_with(root));
        let is_inside = listed
            .path
            .as_ref()
            .is_some_and(|path| path.on_disk(root).canonicalize().map_or(true, stays));
        ensure!(
            is_inside,
            "{} leads out of the repository, to {}; correct or delete it",
            pointer.path(),
            listed.written.value
        );
    }
    Ok(())
}
