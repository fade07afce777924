//! Brings the date, the number and the subject in a title or a file name up to date, in the style
//! that its author used.

use std::iter;

use itertools::{Itertools, chain};
use jiff::{ZonedDateTime, tz::TimeZone};

use crate::{
    parse::log_entries::find_session_number,
    text::{
        Span,
        date::{find_date, find_date_span},
        regex, replace_spans,
        word::contains_word,
    },
};
/// Returns `text` with the present date and time in place of the first that it has.
pub fn restamp(text: &str, now: &ZonedDateTime) -> String {
    let Some((date, time)) = find_stamp(text) else { return text.to_owned() };
    let is_utc = regex!(r"(?:Z|UTC|GMT)$").is_match(&text[time.clone()]);
    let now = if is_utc { now.with_time_zone(TimeZone::UTC) } else { now.clone() };
    let format = date_format(&text[date.clone()]) + &time_format(&text[time.clone()]);
    let new = format!("{}{}{}", &text[..date.start], now.strftime(&format), &text[time.end..]);
    let weekday = regex!(r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b");
    weekday.replace(&new, now.strftime("%A").to_string()).into_owned()
}

/// Returns the spans of the first date and of the time after it. The second may be empty.
pub fn find_stamp(text: &str) -> Option<(Span, Span)> {
    let date = find_date_span(text)?;
    let time = regex!(
        r"(?x)^(?<time>[日일]?(?:,?\ (?:at\ |~)?|[T_-])
        (?:[0-2]?[0-9]:[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?(?:\ ?[APap][Mm]\b)?|[0-2][0-9](?:-?[0-5][0-9]){1,2})
        (?:Z|\ ?[+-][01][0-9]:?[03]0|\ (?:UTC|[A-Z]{2,3}T)\b)?|[日일])(?:$|[^0-9])"
    );
    let length = time.captures(&text[date.end..]).map_or(0, |found| found["time"].len());
    Some((date.clone(), date.end..date.end + length))
}

/// Returns the `strftime` format of a written date. One that could be misread becomes ISO 8601.
fn date_format(written: &str) -> String {
    if let Some(found) = regex!(r"^[0-9]{4}([^0-9]+)[0-9]+([^0-9]+)[0-9]+$").captures(written) {
        let pad = if found[1].is_ascii() { "" } else { "-" };
        return format!("%Y{}%{pad}m{}%{pad}d", &found[1], &found[2]);
    }
    let has = |format| {
        find_date(written).is_ok_and(|it| contains_word(written, &it.strftime(format).to_string()))
    };
    let month = ["%B", "%b"].into_iter().find(|format| has(*format));
    match month {
        Some(month) if written.starts_with(char::is_alphabetic) => format!("{month} %-d, %Y"),
        Some(month) => format!("%-d {month} %Y"),
        None if written.bytes().all(|byte| byte.is_ascii_digit()) => "%Y%m%d".to_owned(),
        None if regex!(r"^[0-9]+\.[0-9]+\.[0-9]+$").is_match(written) => "%d.%m.%Y".to_owned(),
        None => "%F".to_owned(),
    }
}

fn time_format(written: &str) -> String {
    let parts = regex!(
        r"^([^0-9]*)[0-9]{1,2}([:-]?)[0-9]{2}([:-]?[0-9]{2})?(?:\.[0-9]+)?( ?[APap][Mm]\b)?(.*)$"
    );
    let Some(found) = parts.captures(written) else { return written.to_owned() };
    let (lead, gap) = (&found[1], &found[2]);
    let seconds = found.get(3).map_or(String::new(), |_| format!("{gap}%S"));
    let (hour, half) = if found.get(4).is_some() { ("%-I", " %p") } else { ("%H", "") };
    let zone = match &found[5] {
        same @ ("" | "Z" | " UTC" | " GMT") => same,
        offset if offset.contains(':') => "%:z",
        offset if offset.ends_with('0') => "%z",
        _ => " %Z",
    };
    format!("{lead}{hour}{gap}%M{seconds}{half}{zone}")
}

/// Adds one to the number at `span`, and keeps its leading zeros.
pub fn increment(text: &str, span: Span) -> String {
    let (number, width) = (text[span.clone()].parse::<u64>().unwrap_or(0) + 1, span.len());
    replace_spans(text, [(span, format!("{number:0width$}").as_str())])
}

/// Finds the number of a title such as "Session 12" or "Handoff #3".
pub fn find_counter(title: &str) -> Option<Span> {
    let labelled =
        regex!(r"(?i)(?:^|[^a-z])(?:session|hand-?o(?:ff|ver))[ _#-]*v?([0-9]{1,4})(?:$|[^0-9])");
    let counter = labelled.captures(title).and_then(|found| Some(found.get(1)?.range()));
    let stamp = find_stamp(title).map_or(0..0, |(date, time)| date.start..time.end);
    counter.or_else(|| find_session_number(title)).filter(|it| !stamp.contains(&it.start))
}

/// Returns the parts of `text` that say what the work is about: all but its date, its number, the
/// word for a handoff, and the `fixed` spans.
pub fn find_subjects(text: &str, fixed: impl IntoIterator<Item = Span>) -> Vec<Span> {
    let kind = regex!(
        r"(?i)hand[-_ ]?o(?:ff|ver)s?|continue[-_ ]here|traspaso|passation|übergabe|引き?継ぎ?|交接|인수인계|передача"
    );
    let generic = regex!(
        r"(?i)^(?:[\W_]|session|next|notes?|log|entry|update|document|project|state|status|progress|current|latest|active|agent|ai|(?:mon|tues|wednes|thurs|fri|satur|sun)day)*$"
    );
    let stamp = find_stamp(text).map(|(date, time)| date.start..time.end);
    let word_before =
        |at: usize| regex!(r"\p{L}*[ _#-]*$").find(&text[..at]).map_or(at, |it| it.start());
    let counter = find_counter(text).map(|number| word_before(number.start)..number.end);
    let known = chain!(kind.find_iter(text).map(|it| it.range()), stamp, counter, fixed);
    let (mut subjects, mut start) = (Vec::new(), 0);
    for span in known.sorted_by_key(|it| it.start).chain(iter::once(text.len()..text.len())) {
        let gap = &text[start..span.start.max(start)];
        if let Some(words) = regex!(r#"(?s)[`"\p{L}\p{N}](?:.*[`"\p{L}\p{N}])?"#).find(gap)
            && !generic.is_match(gap)
        {
            let has_open_bracket =
                words.as_str().matches('(').count() > words.as_str().matches(')').count();
            let bracket = usize::from(has_open_bracket && gap[words.end()..].starts_with(')'));
            subjects.push(start + words.start()..start + words.end() + bracket);
        }
        start = start.max(span.end);
    }
    subjects
}

/// Returns `text` with `new` in place of the first of `subjects`, and without the others.
pub fn replace_subjects(text: &str, subjects: &[Span], new: Option<&str>) -> String {
    let edits = subjects.iter().enumerate().map(|(index, span)| match new.filter(|_| index == 0) {
        Some(new) => (span.clone(), new),
        None => {
            let separator = regex!(r"[ :：|·—–,_-]*$").find(&text[..span.start]);
            (separator.map_or(span.start, |it| it.start())..span.end, "")
        }
    });
    let text = replace_spans(text, edits);
    regex!(r" ?\(\)|^[ :：|·—–,_-]+").replace_all(&text, "").into_owned()
}

/// Returns a title with the present date and the next number.
pub fn advance_title(title: &str, now: &ZonedDateTime) -> String {
    let title = restamp(title, now);
    find_counter(&title).map_or(title.clone(), |counter| increment(&title, counter))
}

/// Returns a title that is about `subject`. With `keeps_name`, its first words are taken to be the
/// project's name, and stay.
pub fn retitle(title: &str, subject: Option<&str>, keeps_name: bool) -> String {
    let name = regex!(r"^[^:：|·—–(]*?(?: - |[:：|·—–(]|$)").find(title).filter(|_| keeps_name);
    let subjects = find_subjects(title, name.map(|name| name.range()));
    match subject {
        Some(subject) if subjects.is_empty() && !title.ends_with(subject) => {
            let separator =
                if title.contains(|c: char| c == ':' || c.is_ascii_digit()) { " —" } else { ":" };
            format!("{title}{separator} {subject}")
        }
        _ => replace_subjects(title, &subjects, subject),
    }
}
