//! Finds credentials in the columns of a Markdown table whose headings name a credential.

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
    // The kind of credential in each column of the current table, or `None` between tables.
    let mut columns: Option<Vec<Option<SecretKind>>> = None;
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        if !line.trim_start_matches([' ', '>']).starts_with('|') {
            columns = None;
        } else if let Some(columns) = &columns {
            let cell_starts = line.match_indices('|').map(|(at, _)| at + 1);
            for (start, kind) in cell_starts.zip(columns) {
                let start = line_start + line.len() - line[start..].trim_start_matches(' ').len();
                if let Some(kind) = *kind
                    && let Some(value) = Value::parse(text, start)
                {
                    found.extend(classify_value(kind, Separator::Label, &value));
                }
            }
        } else {
            let headings = line.split('|').skip(1).map(|cell| cell.trim_matches([' ', '*', '`']));
            // A column called "Key" or "Token" mostly holds names.
            let is_specific = |kind: &SecretKind| *kind != SecretKind::PossibleKey;
            columns =
                Some(headings.map(|name| names::classify(name).filter(is_specific)).collect());
        }
        line_start += line.len();
    }
}
