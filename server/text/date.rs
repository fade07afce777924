//! Parses dates in the common numeric and English spellings.

use jiff::civil::Date;

use super::regex;

#[derive(Debug, PartialEq, Eq)]
pub enum DateError {
    NotADate,
    OutOfRange,
    /// The day and the month could be swapped. Holds the day-first date, then the month-first date.
    Ambiguous(Date, Date),
}

/// Returns the first date in `text`.
pub fn find_date(text: &str) -> Result<Date, DateError> {
    let pattern = regex!(
        r"(?xi)(?:^|[^0-9])(?:
            (?<year>[0-9]{4})(?:[-/.‐‑–]\ ?|[年년]\ ?)(?<month>[0-9]{1,2})(?:[-/.‐‑–]\ ?|[月월]\ ?)(?<day>[0-9]{1,2})
          | (?<first>[0-9]{1,2})(?<mark>[-/.])(?<second>[0-9]{1,2})[-/.](?<last>[0-9]{4})
          | (?<packed>20[0-9]{6})
          | (?<written>(?:[0-9]{1,2}(?:st|nd|rd|th|\.)?[\ -])?
              (?<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?,?[\ -]
              (?:[0-9]{1,2}(?:st|nd|rd|th)?,?\ )?[0-9]{4})
        )(?:[^0-9]|$)"
    );
    let found = pattern.captures(text).ok_or(DateError::NotADate)?;
    let part = |name| found.name(name).map(|part| part.as_str());
    if let (Some(year), Some(month), Some(day)) = (part("year"), part("month"), part("day")) {
        return parse_ymd(year, month, day);
    }
    if let Some(packed) = part("packed") {
        return parse_ymd(&packed[..4], &packed[4..6], &packed[6..]).or(Err(DateError::NotADate));
    }
    if let (Some(written), Some(name)) = (part("written"), part("name")) {
        let months = "jan feb mar apr may jun jul aug sep oct nov dec";
        let month = months.find(&name.to_lowercase()).ok_or(DateError::NotADate)? / 4 + 1;
        let numbers: Vec<_> =
            written.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty()).collect();
        return match numbers[..] {
            [day, year] => parse_ymd(year, &month.to_string(), day),
            _ => Err(DateError::NotADate),
        };
    }
    let (first, second, year) = (&found["first"], &found["second"], &found["last"]);
    match (parse_ymd(year, second, first), parse_ymd(year, first, second)) {
        // Dots are only used in countries that write the day first.
        (Ok(a), Ok(b)) if a != b && part("mark") != Some(".") => Err(DateError::Ambiguous(a, b)),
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
}
