//! Parses dates in the common numeric and English spellings.

use std::iter::successors;

use itertools::Itertools;
use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    tz::TimeZone,
};
use regex::Captures;

use super::{Span, regex};

/// What may follow the first three letters of a month, in English and in related languages.
#[rustfmt::skip]
const MONTH_ENDINGS: &[&str] = &[
    "", "uary", "ruary", "ch", "il", "e", "y", "ust", "t", "tember", "ober", "ember", "uar", "ruar",
    "uari", "ruari", "vier", "eiro", "rero", "s", "ts", "zo", "ile", "o", "i", "io", "ho", "usti",
    "ustus", "tembre", "tiembre", "obre", "ubre", "embre", "iembre", "embro",
];

#[derive(Debug, PartialEq, Eq)]
pub enum DateError {
    NotADate,
    OutOfRange,
    /// The day and the month could be swapped. Holds the day-first date, then the month-first date.
    Ambiguous(Date, Date),
}

/// Returns the first date in `text`.
pub fn find_date(text: &str) -> Result<Date, DateError> {
    find_first(text).map_or(Err(DateError::NotADate), |(_, date)| date)
}

/// Returns where the first date in `text` is, even if its day and month could be swapped.
pub fn find_date_span(text: &str) -> Option<Span> {
    find_first(text).filter(|(_, date)| *date != Err(DateError::OutOfRange)).map(|(span, _)| span)
}

fn find_first(text: &str) -> Option<(Span, Result<Date, DateError>)> {
    let pattern = regex!(
        r"(?xi)(?:^|[^0-9])(?<date>
            (?<year>[0-9]{4})(?:[-/.‐‑–]\ ?|[年년]\ ?)(?<month>[0-9]{1,2})(?:[-/.‐‑–]\ ?|[月월]\ ?)(?<day>[0-9]{1,2})
          | (?<first>[0-9]{1,2})(?<separator>[-/.])(?<second>[0-9]{1,2})[-/.](?<last>[0-9]{4})
          | (?<compact>20[0-9]{6})
          | (?<written>(?:[0-9]{1,2}(?:st|nd|rd|th|\.)?[\ -])?
              (?<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?<ending>[a-z]*)\.?,?[\ -]
              (?:[0-9]{1,2}(?:st|nd|rd|th)?,?\ )?[0-9]{4})
        )(?:[^0-9]|$)"
    );
    // A match may turn out not to be a date. The next match can overlap it.
    let next = |found: &Captures| pattern.captures_at(text, found.name("date")?.start() + 1);
    let parse = |found: Captures| Some((found.name("date")?.range(), parse_match(text, &found)));
    let mut dates = successors(pattern.captures(text), next).filter_map(parse);
    dates.find(|(_, date)| *date != Err(DateError::NotADate))
}

/// Parses a time or a date. A time without an offset is in `zone`.
pub fn parse_timestamp(written: &str, zone: &TimeZone) -> Option<Timestamp> {
    if let Ok(timestamp) = written.parse() {
        return Some(timestamp);
    }
    let local = written.parse().ok().or(find_date(written).ok().map(DateTime::from))?;
    Some(local.to_zoned_datetime(zone.clone()).ok()?.timestamp())
}

fn parse_match(text: &str, found: &Captures) -> Result<Date, DateError> {
    let part = |name| found.name(name).map(|part| part.as_str());
    if let (Some(year), Some(month), Some(day)) = (part("year"), part("month"), part("day")) {
        return parse_ymd(year, month, day);
    }
    if let Some(digits) = part("compact") {
        return parse_ymd(&digits[..4], &digits[4..6], &digits[6..]).or(Err(DateError::NotADate));
    }
    if let (Some(written), Some(name)) = (part("written"), found.name("name")) {
        let is_mid_word = text[..name.start()].ends_with(|c: char| c.is_ascii_lowercase())
            && name.as_str().starts_with(char::is_lowercase);
        if is_mid_word || !MONTH_ENDINGS.contains(&found["ending"].to_lowercase().as_str()) {
            return Err(DateError::NotADate);
        }
        let months = "jan feb mar apr may jun jul aug sep oct nov dec";
        let month = months.find(&name.as_str().to_lowercase()).ok_or(DateError::NotADate)? / 4 + 1;
        let numbers = written.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
        let (day, year) = numbers.collect_tuple().ok_or(DateError::NotADate)?;
        return parse_ymd(year, &month.to_string(), day);
    }
    let (first, second, year) = (&found["first"], &found["second"], &found["last"]);
    // Dots are only used in countries that write the day first.
    let is_dotted = part("separator") == Some(".");
    match (parse_ymd(year, second, first), parse_ymd(year, first, second)) {
        (Ok(a), Ok(b)) if a != b && !is_dotted => Err(DateError::Ambiguous(a, b)),
        (day_first, month_first) => day_first.or(month_first),
    }
}

fn parse_ymd(year: &str, month: &str, day: &str) -> Result<Date, DateError> {
    format!("{year}-{month:0>2}-{day:0>2}").parse().or(Err(DateError::OutOfRange))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn common_spellings_give_the_same_date() {
        for text in [
            "2026-03-19",
            "2026-03-19T10:00:00Z",
            "2026/3/19 (evening)",
            "19.03.2026",
            "03/19/2026",
            "19/03/2026",
            "March 19th, 2026",
            "Thu, 19 Mar 2026",
            "19-MAR-2026",
            "20260319",
            "2026年3月19日",
            "HANDOFF_cache-v2_2026-03-19_2.md",
        ] {
            assert_eq!(find_date(text), Ok(date(2026, 3, 19)), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_or_invalid_date_is_not_guessed() {
        let both = DateError::Ambiguous(date(2026, 2, 1), date(2026, 1, 2));
        assert_eq!(find_date("01/02/2026"), Err(both));
        assert_eq!(find_date("2026-02-30"), Err(DateError::OutOfRange));
        assert_eq!(find_date("yesterday"), Err(DateError::NotADate));
    }

    #[test]
    fn text_that_only_resembles_a_date_is_skipped() {
        for text in ["summary 5, 2026", "decision 3 2026", "build 20991399", "summary"] {
            assert_eq!(find_date(text), Err(DateError::NotADate), "{text}");
            assert_eq!(find_date(&format!("{text} 2026-03-19")), Ok(date(2026, 3, 19)), "{text}");
        }
        assert_eq!(find_date("notes_19 mars 2026"), Ok(date(2026, 3, 19)));
    }
}
