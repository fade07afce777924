//! Reads and writes the remark "(noted DATE)", which ends a line that `note` has added.

use jiff::civil::Date;

use crate::text::regex;

pub fn add_date(text: &str, date: Date) -> String {
    format!("{text} (noted {date})")
}

/// Returns the text without the remark, and the remark's date if it has one.
pub fn split_date(text: &str) -> (&str, Option<Date>) {
    let remark = regex!(r#" \(noted ([0-9-]{10})\)"?\s*$"#).captures(text);
    remark
        .map_or((text, None), |found| (&text[..text.len() - found[0].len()], found[1].parse().ok()))
}

pub fn is_note(text: &str) -> bool {
    split_date(text).1.is_some()
}
