//! Finds the entries of a handoff that is kept as a log. Only the newest entry is the handoff.

use std::cmp::{Ordering, Reverse};

use itertools::Itertools;
use jiff::civil::Date;

use super::{roles, vocabulary::Topic};
use crate::{
    model::{Document, Role},
    text::{Span, date::find_date, markdown::Heading, regex},
};

#[derive(Default)]
pub struct Log {
    /// The entries that a later one has replaced, newest first, and then any parts that are titled
    /// as historical.
    pub old_entries: Vec<Span>,
    pub latest_date: Option<Date>,
}

struct LogEntry {
    span: Span,
    date: Option<Date>,
    /// The time of day, in minutes.
    time: Option<u32>,
    /// The number in a title such as "Session 12".
    session: Option<u32>,
    role: Role,
}

/// The entries to which a new one would be added.
pub struct Series {
    /// In the order of the text.
    pub entries: Vec<Span>,
    pub is_newest_last: bool,
}

pub fn parse(document: &Document) -> Log {
    let (series, historical) = collect_series(document);
    let mut log = Log::default();
    for series in series.iter().filter(|it| it.len() > 1) {
        log.latest_date = log.latest_date.max(series.iter().filter_map(|it| it.date).max());
        log.old_entries.extend(find_replaced(series, find_trend(document, series)));
    }
    log.old_entries.extend(historical);
    log
}

/// Returns the longest series of entries that record sessions, if the document is a log.
pub fn find_main_series(document: &Document) -> Option<Series> {
    let is_log = |series: &Vec<LogEntry>| match &series[..] {
        // One entry makes a log only if its heading says nothing but when it was written.
        [only] => {
            let is_title = document
                .outline
                .headings
                .iter()
                .any(|it| it.level == 1 && it.span.start == only.span.start);
            let opening = regex!(r"(?i)^[#\W]*(?:[0-9]|session #?[0-9])");
            !is_title
                && only.role == Role::Other
                && opening.is_match(document.line_at(only.span.start))
                && only.span.len() * 2 > document.text.len()
        }
        all => all.iter().all(|it| matches!(it.role, Role::Other | Role::History | Role::State)),
    };
    let length = |series: &Vec<LogEntry>| series.iter().map(|it| it.span.len()).sum::<usize>();
    let series = collect_series(document).0.into_iter().filter(is_log).max_by_key(length)?;
    let is_newest_last = find_trend(document, &series) > 0;
    Some(Series { entries: series.into_iter().map(|entry| entry.span).collect(), is_newest_last })
}

/// Returns each series of entries in the order of the text, and the parts titled as historical.
fn collect_series(document: &Document) -> (Vec<Vec<LogEntry>>, Vec<Span>) {
    let headings = &document.outline.headings;
    let (mut entries, mut historical) = (Vec::new(), Vec::new());
    let mut ancestors: Vec<(&Heading, Role)> = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        ancestors.retain(|(above, _)| above.level < heading.level);
        let topic = roles::find_topic(&heading.title).map(|found| found.topic);
        let role = topic.map_or(Role::Other, roles::role_of);
        let span = || {
            let rest = &headings[index + 1 + usize::from(is_subtitle(document, index + 1))..];
            let next = rest.iter().find(|next| next.level <= heading.level);
            heading.span.start..next.map_or(document.text.len(), |next| next.span.start)
        };
        let numbered =
            Some(&heading.title).filter(|title| title.contains(|c: char| c.is_ascii_digit()));
        let (date, session) =
            (numbered.and_then(|it| find_date(it).ok()), numbered.and_then(|it| find_session(it)));
        // The dates under "Next steps" are deadlines, and old decisions and rules still hold.
        let is_lasting = ancestors.iter().any(|(above, role)| {
            above.level > 1 && matches!(role, Role::NextSteps | Role::Decisions | Role::Constraints)
        });
        if topic == Some(Topic::Historical) && index > 0 {
            historical.push(span());
        } else if (date.is_some() || session.is_some())
            && !is_lasting
            && !is_subtitle(document, index)
        {
            let parent = ancestors.last().map(|(above, _)| above.span.start);
            entries.push((
                (parent, heading.level),
                LogEntry { span: span(), date, time: find_time(&heading.title), session, role },
            ));
        }
        ancestors.push((heading, role));
    }
    entries.extend(find_untitled_entries(document).into_iter().map(|entry| ((None, 0), entry)));
    let series = entries.into_iter().into_group_map().into_values();
    (series.sorted_by_key(|it| it[0].span.start).collect(), historical)
}

/// Returns whether a heading, such as "Date: …", only continues the session's title above it.
fn is_subtitle(document: &Document, index: usize) -> bool {
    let pair = index.checked_sub(1).and_then(|above| document.outline.headings.get(above..=index));
    let Some([above, heading]) = pair else { return false };
    above.level == heading.level
        && document.text[above.span.end..heading.span.start].trim().is_empty()
        && find_session(&above.title).is_some()
        && find_session(&heading.title).is_none()
}

/// Finds entries that start with a line of their own instead of a heading, as in a text file.
fn find_untitled_entries(document: &Document) -> Vec<LogEntry> {
    let marker = regex!(
        r"(?mRi)^(?:\*\*|(?:=+|\[|-{3,} )[^\]\r\n]*?)?(?:session #?[0-9]+(?-u:\b)|20[0-9]{2}-[0-9]{2}-[0-9]{2}).*"
    );
    let lines = marker
        .find_iter(&document.text)
        .filter(|it| !document.outline.is_fenced(it.start()))
        .collect_vec();
    let headings = &document.outline.headings;
    let entry = |(index, line): (usize, &regex::Match)| {
        let heading = headings.get(headings.partition_point(|it| it.span.start <= line.start()));
        let ends = [lines.get(index + 1).map(|next| next.start()), heading.map(|it| it.span.start)];
        let end = ends.into_iter().flatten().min().unwrap_or(document.text.len());
        let (date, session) = (find_date(line.as_str()).ok(), find_session(line.as_str()));
        LogEntry {
            span: line.start()..end,
            date,
            time: find_time(line.as_str()),
            session,
            role: Role::Other,
        }
    };
    // Any Markdown handoff may have one or two lines that start with a date.
    lines
        .iter()
        .enumerate()
        .filter(|_| lines.len() > 2 || !document.path.is_markdown())
        .map(entry)
        .collect()
}

fn find_time(title: &str) -> Option<u32> {
    let found = regex!(r"(?i-u)[ T(]([0-2]?[0-9]):([0-5][0-9])(?: ?([ap])m\b)?").captures(title)?;
    let (hour, minute): (u32, u32) = (found[1].parse().ok()?, found[2].parse().ok()?);
    let hour = found.get(3).map_or(hour, |half| {
        hour % 12 + if half.as_str().eq_ignore_ascii_case("p") { 12 } else { 0 }
    });
    Some(hour * 60 + minute)
}

fn find_session(title: &str) -> Option<u32> {
    title[find_session_number(title)?].parse().ok()
}

/// Finds the number in a title such as "Session 12".
pub fn find_session_number(title: &str) -> Option<Span> {
    let pattern = regex!(
        r"(?i)^\W*(?:session|sesi[oó]n|sess[aã]o|sessione|sitzung|сессия|iteration|セッション|세션|会话)[ #]*([0-9]{1,4})\b"
    );
    Some(pattern.captures(title)?.get(1)?.range())
}

fn stated_order(a: &LogEntry, b: &LogEntry) -> Ordering {
    compare(a.date, b.date).then(compare(a.session, b.session)).then(compare(a.time, b.time))
}

/// Returns a positive number if later entries are further down, and 0 if nothing shows their order.
fn find_trend(document: &Document, series: &[LogEntry]) -> i32 {
    let sum = |order: fn(&LogEntry, &LogEntry) -> Ordering| {
        series.iter().tuple_windows().map(|(a, b)| order(b, a) as i32).sum::<i32>()
    };
    // A day's second entry gets a time, and a text file is usually written by appending to it.
    let by_time = sum(|a, b| a.time.is_some().cmp(&b.time.is_some()));
    let signs = [sum(stated_order), by_time, i32::from(document.path.extension() == "txt")];
    signs.into_iter().find(|trend| *trend != 0).unwrap_or(0)
}

/// Returns the entries that a newer entry of the same series has replaced, newest first. Entries of
/// one day are taken to be in the same order as most others, which `trend` gives.
fn find_replaced(series: &[LogEntry], trend: i32) -> Vec<Span> {
    let is_newer = |a: &LogEntry, b: &LogEntry| match stated_order(a, b) {
        Ordering::Equal => a.span.start.cmp(&b.span.start) as i32 * trend > 0,
        order => order.is_gt(),
    };
    // "Next steps (3 May)" is replaced only by later next steps, and not by "Status (5 May)".
    let replaces = |new: &LogEntry, old: &LogEntry| {
        is_newer(new, old)
            && match old.role {
                Role::Other | Role::History => true,
                Role::State | Role::NextSteps | Role::Goal => new.role == old.role,
                _ => false,
            }
    };
    let replaced = series.iter().filter(|old| series.iter().any(|new| replaces(new, old)));
    let position = |entry: &LogEntry| entry.span.start as i64 * i64::from(trend.signum());
    let newest_first =
        replaced.sorted_by_key(|it| Reverse((it.date, it.session, it.time, position(it))));
    newest_first.map(|entry| entry.span.clone()).collect()
}

/// Compares two values, which count as equal unless both are known.
fn compare<T: Ord>(a: Option<T>, b: Option<T>) -> Ordering {
    a.zip(b).map_or(Ordering::Equal, |(a, b)| a.cmp(&b))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::path::RepoPath;

    fn old_titles(titles: &[&str]) -> Vec<String> {
        let text = titles.iter().map(|title| format!("## {title}\n\nText.\n\n")).join("");
        let document = Document::new(RepoPath::new("a.md"), format!("# Log\n\n{text}"));
        let title = |span: &Span| document.line_at(span.start)[3..].to_owned();
        parse(&document).old_entries.iter().map(title).collect()
    }

    #[test]
    fn a_log_may_grow_at_either_end() {
        let mut titles = ["2026-03-01", "2026-03-02 noon", "2026-03-02 night"];
        assert_eq!(old_titles(&titles), ["2026-03-02 noon", "2026-03-01"]);
        titles.reverse();
        assert_eq!(old_titles(&titles), ["2026-03-02 noon", "2026-03-01"]);
        assert_eq!(old_titles(&["Session 9", "Session 10"]), ["Session 9"]);
    }

    #[test]
    fn a_dated_section_is_replaced_only_by_one_of_its_own_kind() {
        assert_eq!(old_titles(&["Next steps (2026-03-01)", "Status (2026-03-05)"]), [""; 0]);
        assert_eq!(old_titles(&["Rules (2026-03-01)", "2026-03-05"]), [""; 0]);
        let titles = ["Status (2026-03-01)", "Status (2026-03-05)"];
        assert_eq!(old_titles(&titles), ["Status (2026-03-01)"]);
    }

    #[test]
    fn the_time_orders_the_entries_of_one_day() {
        assert_eq!(old_titles(&["2026-03-01 09:00", "2026-03-01 17:00"]), ["2026-03-01 09:00"]);
        assert_eq!(
            old_titles(&["2026-03-01 1:15 PM", "2026-03-01 11:30 AM"]),
            ["2026-03-01 11:30 AM"]
        );
    }

    #[test]
    fn no_entry_is_old_if_the_order_is_unknown() {
        assert_eq!(old_titles(&["2026-03-01 parser", "2026-03-01 cache"]), [""; 0]);
    }
}
