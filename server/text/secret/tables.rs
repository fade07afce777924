//! Finds credentials in the columns of a Markdown table whose headings name a credential.

use super::{
    Secret,
    named_values::{Separator, classify_value},
    names::{self, SecretKind},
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
            columns = Some(line.split('|').skip(1).map(classify_heading).collect());
        }
        line_start += line.len();
    }
}

fn classify_heading(cell: &str) -> Option<SecretKind> {
    let kind = names::classify(cell.trim_matches([' ', '*', '`']))?;
    // A column called "Key" or "Token" usually holds names, not credentials.
    (kind != SecretKind::PossibleKey).then_some(kind)
}
