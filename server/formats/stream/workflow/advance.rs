//! Records progress on a stream, and pauses, finishes or supersedes it.

use anyhow::{Context, Result, anyhow};

use super::{
    super::{
        status::Status,
        streams::Streams,
        template::{COMMANDS, ERRORS, FILES, STATE, STEPS, TEMPLATE},
    },
    Book,
    reconcile::other_branch,
    take_over::stamp,
    writing::{self, file_rows, given_rows, row_of_text, step_list, table_head},
};
use crate::{
    actions::{
        Plan, Planned, Question, Situation, Stop,
        prose::{Prose, contained, joined, list_item, markdown},
        session::Session,
    },
    edit::Splice,
    evidence,
    model::{Handoff, Role},
    reading::steps,
    rules::insertion,
    text::{
        markdown::BlockKind,
        markup::yaml,
        path::RepoPath,
        phrase::{counted, listed},
        regex, shifted,
    },
    workspace::Entry,
};

const FRONT_MATTER: &str = include_str!("stream.txt");
const STATUSES: [Status; 4] =
    [Status::InProgress, Status::Paused, Status::Done, Status::Superseded];

pub fn advance(situation: &Situation, stream: Entry) -> Planned {
    let (streams, path) = (Streams(situation.workspace), stream.path());
    let (step, asked) = intent(situation, stream)?;
    let is_superseded = asked == Some(Status::Superseded);
    let flags = ["--step", "--status", "--note", "--error", "--command", "--from", "--title"];
    situation.takes_only(
        &flags[..flags.len() - usize::from(!is_superseded)],
        if is_superseded {
            "superseding a stream"
        } else {
            "advancing a stream without superseding it"
        },
    )?;
    let was = streams.status(&stream);
    if was.is_closed() && asked != Some(was) {
        return Err(anyhow!("{path} is {was}; `handoff take-over` can reopen it").into());
    }
    let is_current = streams.current() == Some(stream)
        || streams.current().is_none_or(|current| streams.status(&current).is_closed())
            && streams.index_of(path).is_some();
    if asked == Some(Status::InProgress) && !is_current && streams.current().is_some() {
        return Err(anyhow!(
            "another stream is the current one; `handoff take-over {path}` switches"
        )
        .into());
    }
    let status = asked.unwrap_or(if is_current || streams.current().is_none() {
        Status::InProgress
    } else {
        was
    });

    other_branch(situation, stream).into_iter().for_each(|mismatch| situation.note(mismatch));
    for rival in streams.rivals(stream).filter(|_| status == Status::InProgress) {
        situation
            .note(format!("{} is in progress too; `handoff take-over` settles that", rival.path()));
    }

    let (mut book, mut lines) = (Book::open(situation)?, Vec::new());
    if let Some(number) = step {
        lines.push(finish_step(&mut book, path, number)?);
    }
    // The words of a supersession go to the new handoff.
    let prose =
        if is_superseded { Prose::default() } else { Prose::read(situation, &TEMPLATE, &[])? };
    lines.extend(record(&mut book, situation, stream, &prose, is_superseded)?);
    stamp(&mut book, situation, stream)?;
    book.mark(path, status)?;

    let (now, mut subject) = (book.read(path)?, path.clone());
    let open: Vec<_> = steps::read(&now).into_iter().filter(|step| !step.is_done).collect();
    match status {
        Status::Superseded if was != status => {
            subject = writing::add(&mut book, situation, Some(&now))?;
            let own_fields = now.fields.iter().filter(|field| {
                !FRONT_MATTER.contains(&format!("\n{}:", field.name.replace(' ', "_")))
            });
            let is_in_front_matter = |at| {
                now.first().outline.front_matter.as_ref().is_some_and(|span| span.contains(&at))
            };
            for field in own_fields.filter(|field| is_in_front_matter(field.place.span.start)) {
                situation.note(format!(
                    "`{}` stays in the old stream's front matter",
                    now.text(&field.place)
                ));
            }
            book.set(path, "superseded_by", &yaml(subject.as_str()))?;
            lines.push(format!("Superseded {path} by {subject}"));
            if is_current || streams.current().is_none() {
                lines.push(format!("{} names it", book.point_at(&subject)?));
            }
        }
        Status::Done | Status::Superseded => {
            if streams.current() == Some(stream) {
                book.clear_pointer()?;
            }
            lines.push(format!("{path} is {status}"));
            lines.extend(
                (!open.is_empty())
                    .then(|| format!("It ends with {}", counted(open.len(), "open step"))),
            );
        }
        _ => {
            if is_current {
                book.point_at(path)?;
            }
            lines.push(format!("{path} is {status}"));
            lines.push(open.first().map_or(
                "No step is open; `handoff advance --status done` finishes the stream".to_owned(),
                |next| format!("Next step: {}. {}", next.number, next.text),
            ));
        }
    }
    Ok(Plan::about(&subject, lines.join("\n")).changing(book.close()))
}

/// The step to finish, and the status to set. With no flag at all, it is the first open step.
fn intent(situation: &Situation, stream: Entry) -> Result<(Option<usize>, Option<Status>), Stop> {
    let arguments = situation.arguments;
    let named = |word: &str| {
        let status = Status::named(word).filter(|status| STATUSES.contains(status));
        status.with_context(|| {
            format!("`{word}` is no status to give a stream; give {}", listed(STATUSES, "or"))
        })
    };
    let step = arguments
        .step
        .as_ref()
        .map(|step| {
            step.parse().ok().with_context(|| format!("`{step}` is not the number of a step"))
        })
        .transpose()?;
    if !arguments.particular().is_empty() {
        return Ok((step, arguments.status.as_deref().map(named).transpose()?));
    }
    if let Some(open) = steps::read(&stream).iter().find(|step| !step.is_done) {
        return Ok((Some(open.number), None));
    }
    let question =
        Question::new("status", format!("{} has no open step. What becomes of it?", stream.path()))
            .option("done", "The work is complete")
            .option("paused", "Pause it")
            .option("superseded", "Go on in a new handoff");
    Ok((None, Some(named(&situation.ask(question)?)?)))
}

/// Ticks it and keeps its words.
fn finish_step(book: &mut Book, path: &RepoPath, number: usize) -> Result<String> {
    let stream = book.read(path)?;
    let all = steps::read(&stream);
    let step = all.iter().find(|step| step.number == number).with_context(|| match all.len() {
        0 => format!("{path} lists no steps"),
        _ => format!(
            "there is no step {number}; the steps are {}",
            listed(all.iter().map(|step| step.number), "and")
        ),
    })?;
    let tick = Splice::replace(
        step.tick_box.clone(),
        if step.tick_box.is_empty() { "[x] " } else { "[x]" },
    );
    book.edit(path, |_| Ok((!step.is_done).then_some(tick)))?;
    Ok(format!("Finished step {number}: {}", step.text))
}

/// What was committed before the stream was last touched is other sessions' work.
fn session(situation: &Situation, stream: Entry) -> Result<Session> {
    let touched = stream.field("updated_at").and_then(|field| situation.moment(field.bare_value()));
    let start = match (evidence::written_at(stream), touched, &situation.workspace.repo.history) {
        (Some(written), Some(touched), Some(history)) => {
            Some(history.last_before(touched.as_second(), written)?)
        }
        (written, ..) => written,
    };
    Session::since(situation.workspace, start)
}

/// Adds to the sections, and takes nothing from them.
fn record(
    book: &mut Book,
    situation: &Situation,
    stream: Entry,
    prose: &Prose,
    is_superseded: bool,
) -> Result<Vec<String>> {
    let (arguments, path) = (situation.arguments, stream.path());
    let session = session(situation, stream)?;
    book.edit(path, |now| Ok(deletions(situation, now)))?;
    let mut recorded = Vec::new();
    for spec in &TEMPLATE.sections {
        let (title, now) = (spec.title.as_str(), book.read(path)?);
        let words = prose
            .value(title)
            .filter(|value| !value.is_array())
            .map(|value| markdown(value, false));
        let old = TEMPLATE
            .position(title)
            .and_then(|spec| now.sections_for(spec).next())
            .map_or("", |section| now.text(&section.body));
        let additions = match title {
            FILES => {
                let given = given_rows(prose.value(FILES));
                let computed = file_rows(&session, &(old.to_owned() + &given.concat()));
                vec![rows(&now, FILES, [given, computed].concat()), words]
            }
            COMMANDS => {
                let flagged = arguments.commands.iter().map(|command| row_of_text(command));
                vec![
                    rows(
                        &now,
                        COMMANDS,
                        given_rows(prose.value(COMMANDS)).into_iter().chain(flagged).collect(),
                    ),
                    words,
                ]
            }
            ERRORS => arguments
                .errors
                .iter()
                .map(|error| Some(list_item("- ", &contained(error))))
                .chain([prose.body(spec)])
                .collect(),
            STATE => {
                let text = joined([
                    prose.body(spec),
                    arguments.note.as_deref().filter(|_| !is_superseded).map(contained),
                ]);
                let is_block = |text: &str| text.starts_with(['-', '#', '`', '|', '>', '1']);
                vec![text.map(|text| {
                    format!(
                        "**{}:**{}{text}",
                        situation.now.strftime("%Y-%m-%d %H:%M"),
                        if is_block(&text) { "\n\n" } else { " " }
                    )
                })]
            }
            STEPS => vec![prose.value(STEPS).map(|value| {
                step_list(value, steps::read(&now).last().map_or(1, |last| last.number + 1))
            })],
            _ => vec![prose.body(spec)],
        };
        let additions: Vec<_> =
            additions.into_iter().flatten().filter(|text| !text.is_empty()).collect();
        for text in &additions {
            book.edit(path, |now| Ok([insertion::append(now, title, text)?]))?;
        }
        recorded.extend((!additions.is_empty()).then_some(title));
    }
    for (title, body) in prose.own_sections() {
        book.edit(path, |now| {
            Ok([insertion::append(now, STATE, &format!("### {title}\n\n{body}"))?])
        })?;
    }
    Ok((!recorded.is_empty())
        .then(|| format!("Added to {}", listed(recorded, "and")))
        .into_iter()
        .collect())
}

/// Brings the rows that we computed up to date, for files that have been deleted since.
fn deletions(situation: &Situation, stream: &Handoff) -> Vec<Splice> {
    let Some(section) = stream.section(Role::Files) else { return Vec::new() };
    let rows = regex!(r"(?mR)^\| `([^`]+)` \| (added|modified) \|$")
        .captures_iter(stream.text(&section.body));
    let gone = rows.filter(|row| {
        !situation.workspace.repo.work_tree.exists(&RepoPath::new(&row[1].replace("\\|", "|")))
    });
    gone.filter_map(|row| {
        Some(Splice::replace(shifted(row.get(2)?.range(), section.body.span.start), "deleted"))
    })
    .collect()
}

/// With a head, unless the section has a table for them.
fn rows(stream: &Handoff, title: &str, rows: Vec<String>) -> Option<String> {
    let section = TEMPLATE.position(title).and_then(|spec| stream.sections_for(spec).next());
    let has_table = section.is_some_and(|section| {
        stream
            .first()
            .outline
            .blocks_in(&section.body.span)
            .iter()
            .any(|block| block.kind == BlockKind::TableHead)
    });
    (!rows.is_empty()).then(|| {
        (!has_table)
            .then(|| table_head(title).to_owned())
            .into_iter()
            .chain(rows)
            .collect::<Vec<_>>()
            .join("\n")
    })
}
