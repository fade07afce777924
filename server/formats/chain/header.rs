//! Parses the Chain and Prior chain fields, in all the ways that authors write them.

use crate::{
    model::{Breadcrumb, BreadcrumbPart, ChainLink, Document, Field, FieldError, Spanned},
    parse::{fields, links, none::NONE},
    text::{Span, regex, shift_span},
};

/// Parses the Chain field into a link (`None` if the field has no tag) and any error in the field.
pub fn parse_chain_link(
    document: &Document,
    header: &[Field],
) -> (Option<ChainLink>, Option<FieldError>) {
    let Some(field) = fields::find(header, &["chain"]) else { return (None, None) };
    let Spanned { value, location } = &field.value;
    let seq_field = fields::find(header, &["seq", "sequence"]);
    let label = find_seq_label(value, seq_field.is_some());
    let tags = parse_tags(&value[..label.as_ref().map_or(value.len(), |label| label.start)]);
    if tags.is_empty() {
        let has_text = value.contains(char::is_alphanumeric);
        return (None, Some(if has_text { FieldError::MissingTag } else { FieldError::Blank }));
    }
    let inline_span = label.map(|label| location.span.start + label.end..location.span.end);
    let seq_span = inline_span.or(seq_field.map(|field| field.value.location.span.clone()));
    let (seq, error) = match seq_span.and_then(|span| first_word(document, span)) {
        None => (None, Some(FieldError::MissingSeq)),
        Some(word) => match word.value.parse() {
            Ok(value) if value > 0 => (Some(Spanned { value, location: word.location }), None),
            _ => (None, Some(FieldError::InvalidSeq(word))),
        },
    };
    (Some(ChainLink { tags, seq, location: location.clone() }), error)
}

/// Finds the "seq" or "#" that separates the tags from the sequence number.
fn find_seq_label(value: &str, has_seq_field: bool) -> Option<Span> {
    let word = regex!(r"(?i)(?:^|[\s,;(·*`])seq(?:uence)?(?:[\s:.#=*`]+|$|(?<number>[0-9]))");
    // In "`sequence` seq `1`", the tag looks like the "seq" label, so the search starts after it.
    let tag = regex!(r"(?i)^(`[^`]+`|[\w.-]+)[\s,·*]+seq\b").captures(value);
    let found = match word.captures_at(value, tag.map_or(0, |tag| tag[1].len())) {
        Some(found) => found,
        None if has_seq_field => return None,
        None => regex!(r" #(?<number>[0-9]+)(?:$|[ ,;])").captures(value)?,
    };
    let label = found.get_match();
    Some(label.start()..found.name("number").map_or(label.end(), |number| number.start()))
}

/// Splits the first part of the Chain field into tags, and drops remarks and placeholders.
pub fn parse_tags(text: &str) -> Vec<String> {
    let without_remarks = regex!(r"\([^()]*(?:\)|$)| [—–-] .*").replace_all(text, "");
    let separator = regex!(r"[,;+·→&]|->|` *(?:/|and)? *`| / | and ");
    let is_padding = |c: char| c.is_whitespace() || "`*\"'—–-.:".contains(c);
    let pieces = separator.split(&without_remarks).map(|tag| tag.trim_matches(is_padding));
    let is_placeholder = |tag: &str| tag.contains('{') || tag.eq_ignore_ascii_case(NONE);
    let tags = pieces.filter(|tag| tag.contains(char::is_alphanumeric) && !is_placeholder(tag));
    tags.map(str::to_owned).collect()
}

fn first_word(document: &Document, span: Span) -> Option<Spanned<String>> {
    let word = regex!(r#"[^\s`*_#"',;:()/·—–]+"#).find(document.slice(&span))?;
    let value = word.as_str().trim_end_matches('.').to_owned();
    let start = span.start + word.start();
    Some(Spanned { location: document.location(start..start + value.len()), value })
}

/// Parses the Prior chain field into the ancestors that it lists, oldest first.
pub fn parse_breadcrumb(document: &Document, header: &[Field]) -> Option<Breadcrumb> {
    let Spanned { value: text, location } = &fields::find(header, &["prior chain"])?.value;
    if text.is_empty() {
        return None;
    }
    if links::names_no_file(text) {
        return Some(Breadcrumb { location: location.clone(), parts: Vec::new() });
    }
    let this_handoff = regex!(r"(?i-u)^[\s`*_]*this(?: handoff| file| one)?\b[`*_]*");
    let arrows = regex!(r"[-=]*>|&gt;|<-+|[→⇒➜›»←<]|, ").find_iter(text).map(|arrow| arrow.range());
    let mut parts = Vec::new();
    let (mut from, mut end) = (0, text.len());
    let mut is_reversed = false;
    for arrow in arrows.chain(std::iter::once(text.len()..text.len())) {
        let (piece, is_last) = (&text[from..arrow.start], arrow.end == text.len());
        // An arrow or a comma inside parentheses is not a separator.
        if piece.matches('(').count() > piece.matches(')').count() && !is_last {
            continue;
        }
        match (this_handoff.find(piece), links::find_file_name(piece)) {
            // A list that starts with "this" runs from newest to oldest.
            (Some(_), _) if from == 0 && !is_last => is_reversed = true,
            (Some(this), _) => {
                end = from + this.end();
                break;
            }
            (None, Some(name)) => parts.push(BreadcrumbPart::File(Spanned {
                value: piece[name.clone()].replace("\\_", "_"),
                location: document.location(shift_span(name, location.span.start + from)),
            })),
            (None, None) => parts.push(BreadcrumbPart::Gap),
        }
        from = arrow.end;
    }
    if is_reversed {
        parts.reverse();
    }
    // Some authors end the list with the handoff's own file name instead of "this".
    let own_name = document.path.file_name();
    parts.pop_if(|last| last.file().is_some_and(|file| file.value.ends_with(own_name)));
    let location = document.location(shift_span(0..end, location.span.start));
    Some(Breadcrumb { location, parts })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::Template, text::path::RepoPath};

    fn parse_header(text: &str) -> (Document, Vec<Field>) {
        let document = Document::new(RepoPath::new("HANDOFF_c.md"), text.to_owned());
        let fields = fields::parse(&document, &Template::default(), &[]);
        (document, fields)
    }

    fn parse_link(text: &str) -> (Option<ChainLink>, Option<FieldError>) {
        let (document, fields) = parse_header(text);
        parse_chain_link(&document, &fields)
    }

    #[test]
    fn parses_every_spelling_of_the_chain_field() {
        for text in [
            "**Chain:** `seq-cache` seq `2`",
            "**Chain:** seq-cache (seq 2, continuation)",
            "**Chain:** `seq-cache`, seq 2",
            "**Chain:** seq-cache · **Seq:** 2 · **Parent:** none",
            "**Chain:** seq-cache · **seq 2** · parent: none",
            "Chain: seq-cache — seq #2.",
            "Chain: seq-cache #2",
            "**Chain:** `seq-cache` (the epic) seq2",
            "- **Chain**: seq-cache\n- **Seq**: `2` of 3",
        ] {
            let (Some(link), None) = parse_link(text) else { panic!("{text}") };
            assert_eq!(
                (link.tag(), link.seq.unwrap().value),
                ("seq-cache".to_owned(), 2),
                "{text}"
            );
        }
    }

    #[test]
    fn a_tag_may_look_like_the_seq_label() {
        for tag in ["seq", "SEQ", "sequence", "seq2", "seq1-a3f", "seq.next", "app, seq7"] {
            let (Some(link), None) = parse_link(&format!("**Chain:** `{tag}` seq `3`")) else {
                panic!("{tag}")
            };
            assert_eq!((link.tag().as_str(), link.seq.unwrap().value), (tag, 3));
        }
        assert_eq!(parse_link("Chain: sequence, seq 3").0.unwrap().tags, ["sequence"]);
        assert_eq!(parse_link("Chain: `cache seq 3`").0.unwrap().tags, ["cache"]);
    }

    #[test]
    fn parses_several_tags() {
        for text in [
            "Chain: `app-1, app-2` seq `1`",
            "Chain: `app-1`, `app-2` seq 1",
            "Chain: `app-1` `app-2` seq 1",
        ] {
            assert_eq!(parse_link(text).0.unwrap().tags, ["app-1", "app-2"]);
        }
    }

    #[test]
    fn invalid_chain_fields_report_their_error() {
        assert!(matches!(parse_link("Chain: cache").1, Some(FieldError::MissingSeq)));
        assert!(matches!(parse_link("Chain: cache seq two").1, Some(FieldError::InvalidSeq(_))));
        assert!(matches!(parse_link("Chain: cache seq 0").1, Some(FieldError::InvalidSeq(_))));
        assert!(matches!(
            parse_link("Chain: `{chain_tag}` seq `1`").1,
            Some(FieldError::MissingTag)
        ));
    }

    #[test]
    fn a_breadcrumb_is_parsed_without_its_remarks() {
        let (document, fields) =
            parse_header("Prior chain: … → `a.md` (seq 1, a > b) -> b.md > **this** (see x.md)");
        let trail = parse_breadcrumb(&document, &fields).unwrap();
        let [BreadcrumbPart::Gap, BreadcrumbPart::File(a), BreadcrumbPart::File(b)] =
            &trail.parts[..]
        else {
            panic!("{trail:?}")
        };
        assert_eq!((a.value.as_str(), document.slice(&b.location.span)), ("a.md", "b.md"));
        assert!(document.slice(&trail.location.span).ends_with("**this**"));
    }
}
