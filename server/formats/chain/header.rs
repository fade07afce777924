//! The Chain and Prior chain fields, in every spelling.

use crate::{
    model::{Breadcrumb, ChainLink, Crumb, Document, Field, FieldError, Spanned},
    parse::{fields, links},
    text::{Span, regex, shift_span},
};

/// The link, and what is wrong with the field. A field without a tag links nothing.
pub fn parse_chain_link(
    document: &Document,
    all: &[Field],
) -> (Option<ChainLink>, Option<FieldError>) {
    let Some(field) = fields::find(all, &["chain"]) else { return (None, None) };
    let value = field.value.value.as_str();
    let seq_label = regex!(r"(?i)(?:^|[\s,;(·*`])seq(?:uence)?(?:[\s:.#=*`]+|$|(?<joined>[0-9]))")
        .captures(value);
    let has_seq_field = fields::find(all, &["seq", "sequence"]).is_some();
    let numbered =
        || regex!(r" #(?<joined>[0-9]+)(?:$|[ ,;])").captures(value).filter(|_| !has_seq_field);
    let seq_label = seq_label.or_else(numbered);
    let tags = parse_tags(
        &value[..seq_label.as_ref().map_or(value.len(), |label| label.get_match().start())],
    );
    if tags.is_empty() {
        return (
            None,
            Some(if value.contains(char::is_alphanumeric) {
                FieldError::MissingTag
            } else {
                FieldError::Blank
            }),
        );
    }
    let inline =
        seq_label.map(|label| label.name("joined").map_or(label.get_match().end(), |n| n.start()));
    let written =
        inline.map(|at| field.value.location.span.start + at..field.value.location.span.end);
    let written = written
        .or_else(|| Some(fields::find(all, &["seq", "sequence"])?.value.location.span.clone()));
    let (seq, flaw) = match written.and_then(|span| first_word(document, span)) {
        None => (None, Some(FieldError::MissingSeq)),
        Some(word) => match word.value.parse() {
            Ok(value) if value > 0 => (Some(Spanned { value, location: word.location }), None),
            _ => (None, Some(FieldError::InvalidSeq(word))),
        },
    };
    (Some(ChainLink { tags, seq, location: field.value.location.clone() }), flaw)
}

pub fn parse_tags(text: &str) -> Vec<String> {
    let unremarked = regex!(r"\([^()]*(?:\)|$)| [—–-] .*").replace_all(text, "");
    let is_padding = |c: char| c.is_whitespace() || "`*\"'—–-.:".contains(c);
    let pieces = regex!(r"[,;+·→&]|->|` *(?:/|and)? *`| / | and ")
        .split(&unremarked)
        .map(|tag| tag.trim_matches(is_padding));
    let is_tag = |tag: &&str| {
        tag.contains(char::is_alphanumeric)
            && !tag.contains('{')
            && !tag.eq_ignore_ascii_case("none")
    };
    pieces.filter(is_tag).map(str::to_owned).collect()
}

fn first_word(document: &Document, span: Span) -> Option<Spanned<String>> {
    let word = regex!(r#"[^\s`*_#"',;:()/·—–]+"#).find(document.slice(&span))?;
    let value = word.as_str().trim_end_matches('.');
    let start = span.start + word.start();
    Some(Spanned {
        value: value.to_owned(),
        location: document.location(start..start + value.len()),
    })
}

pub fn parse_breadcrumb(document: &Document, all: &[Field]) -> Option<Breadcrumb> {
    let value = &fields::find(all, &["prior chain"])?.value;
    let (text, start) = (value.value.as_str(), value.location.span.start);
    if text.is_empty() {
        return None;
    }
    if links::names_no_file(text) {
        return Some(Breadcrumb { location: value.location.clone(), crumbs: Vec::new() });
    }
    let arrows = regex!(r"[-=]*>|&gt;|<-+|[→⇒➜›»←<]|, ").find_iter(text).map(|arrow| arrow.range());
    let (mut crumbs, mut from, mut end, mut runs_back) = (Vec::new(), 0, text.len(), false);
    for arrow in arrows.chain(std::iter::once(text.len()..text.len())) {
        let piece = &text[from..arrow.start];
        // An arrow or a comma inside a remark parts nothing.
        if piece.matches('(').count() > piece.matches(')').count() && arrow.end < text.len() {
            continue;
        }
        if let Some(this) =
            regex!(r"(?i-u)^[\s`*_]*this(?: handoff| file| one)?\b[`*_]*").find(piece)
        {
            // A trail may also start here, and run back.
            if from == 0 && arrow.end < text.len() {
                (from, runs_back) = (arrow.end, true);
                continue;
            }
            end = from + this.end();
            break;
        }
        crumbs.push(match links::find_file_name(piece) {
            Some(name) => Crumb::File(Spanned {
                value: piece[name.clone()].replace("\\_", "_"),
                location: document.location(shift_span(name, start + from)),
            }),
            None => Crumb::Gap,
        });
        from = arrow.end;
    }
    if runs_back {
        crumbs.reverse();
    }
    if matches!(crumbs.last(), Some(Crumb::File(last)) if last.value.ends_with(document.path.file_name()))
    {
        crumbs.pop();
    }
    Some(Breadcrumb { location: document.location(start..start + end), crumbs })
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
    fn every_spelling_of_the_chain_line() {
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
    fn a_tag_for_each_bead() {
        for text in [
            "Chain: `app-1, app-2` seq `1`",
            "Chain: `app-1`, `app-2` seq 1",
            "Chain: `app-1` `app-2` seq 1",
        ] {
            assert_eq!(parse_link(text).0.unwrap().tags, ["app-1", "app-2"]);
        }
    }

    #[test]
    fn flaws() {
        assert!(matches!(parse_link("Chain: cache").1, Some(FieldError::MissingSeq)));
        assert!(matches!(parse_link("Chain: cache seq two").1, Some(FieldError::InvalidSeq(_))));
        assert!(matches!(parse_link("Chain: cache seq 0").1, Some(FieldError::InvalidSeq(_))));
        assert!(matches!(
            parse_link("Chain: `{chain_tag}` seq `1`").1,
            Some(FieldError::MissingTag)
        ));
    }

    #[test]
    fn crumbs() {
        let (document, fields) =
            parse_header("Prior chain: … → `a.md` (seq 1, a > b) -> b.md > **this** (see x.md)");
        let trail = parse_breadcrumb(&document, &fields).unwrap();
        let [Crumb::Gap, Crumb::File(a), Crumb::File(b)] = &trail.crumbs[..] else {
            panic!("{trail:?}")
        };
        assert_eq!((a.value.as_str(), document.slice(&b.location.span)), ("a.md", "b.md"));
        assert!(document.slice(&trail.location.span).ends_with("**this**"));
    }
}
