//! Credentials in a column of a Markdown table whose heading announces them.

use super::{
    Secret,
    names::{self, SecretKind},
    settings::{Separator, classify_value},
    value::Value,
};

pub fn find(text: &str, found: &mut Vec<Secret>) {
    if !text.contains('|') {
        return;
    }
    // What each column of the current table announces. It is `None` between tables.
    let mut columns: Option<Vec<Option<SecretKind>>> = None;
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        if !line.trim_start_matches([' ', '>']).starts_with('|') {
            columns = None;
        } else if let Some(columns) = &columns {
            let cell_starts = line.match_indices('|').map(|(at, _)| at + 1);
            for (start, announces) in cell_starts.zip(columns) {
                let start = line_start + line.len() - line[start..].trim_start_matches(' ').len();
                let secret = announces.and_then(|it| {
                    classify_value(it, Separator::Label, &Value::parse(text, start)?)
                });
                found.extend(secret);
            }
        } else {
            let headings = line.split('|').skip(1).map(|cell| cell.trim_matches([' ', '*', '`']));
            // A column called "Key" or "Token" mostly holds names.
            let announced =
                headings.map(|it| names::classify(it).filter(|it| *it != SecretKind::PossibleKey));
            columns = Some(announced.collect());
        }
        line_start += line.len();
    }
}
