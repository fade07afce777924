//! Matches headings to a template's sections.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{
    none, roles,
    roles::title_key,
    suppressions,
    vocabulary::{Confidence, Topic, TopicMatch},
};
use crate::{
    model::{Document, Role, Section, SectionContent, SectionSpec, Spanned, Template, TitleMatch},
    text::{Span, markdown::BlockKind, regex},
};

/// The normalized titles and aliases of a template's sections.
struct TitleIndex<'a>(&'a [(String, TitleMatch)]);

impl<'a> TitleIndex<'a> {
    fn new(template: &'a Template) -> Self {
        Self(template.title_keys.get_or_init(|| {
            let specs = template.sections.iter().enumerate();
            let titles = specs
                .clone()
                .map(|(index, spec)| (title_key(&spec.title), TitleMatch::Title(index)));
            let aliases = specs.flat_map(|(index, spec)| {
                spec.aliases.iter().map(move |alias| (title_key(alias), TitleMatch::Alias(index)))
            });
            titles.chain(aliases).collect()
        }))
    }

    /// Finds the template section that a heading names. Any words may follow a section's title. An
    /// alias is short and common, so only a remark after punctuation may follow it: the alias
    /// "Files" matches "Files (all committed)", but not "Files to Modify".
    fn find(&self, heading: &str) -> Option<TitleMatch> {
        if self.0.is_empty() {
            return None;
        }
        let whole = title_key(heading);
        let mut pieces = regex!(r"[(\[:/—–,]| - ").split(heading).map(title_key);
        let without_remark = pieces.find(|piece| !piece.is_empty()).unwrap_or_default();
        let matches = |(known, kind): &&(String, TitleMatch)| match kind {
            TitleMatch::Title(_) => whole
                .strip_prefix(known)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')),
            TitleMatch::Alias(_) => *known == whole || *known == without_remark,
        };
        self.0.iter().find(matches).map(|(_, kind)| *kind)
    }
}

/// Starts a prompt that is placed below generated text. Any text after the prompt answers it.
pub const CLOSING_PROMPT: &str = "<!-- Write below:";

pub fn find_spec<'a>(template: &'a Template, title: &str) -> Option<&'a SectionSpec> {
    let (TitleMatch::Title(spec) | TitleMatch::Alias(spec)) =
        TitleIndex::new(template).find(title)?;
    template.sections.get(spec)
}

/// Works like [`find_spec`], but also accepts some of a title's words, such as `next_steps` or
/// `tried`, if they match only one section.
pub fn find_spec_fuzzy<'a>(template: &'a Template, name: &str) -> Option<&'a SectionSpec> {
    let name = regex!("([a-z])([A-Z])").replace_all(name, "$1 $2");
    let words = title_key(&name);
    let has_words = |title: &String| {
        !words.is_empty()
            && words.split(' ').all(|word| title_key(title).split(' ').contains(&word))
    };
    let is_match = |spec: &&SectionSpec| spec.aliases.iter().chain([&spec.title]).any(has_words);
    find_spec(template, &name).or(template.sections.iter().filter(is_match).exactly_one().ok())
}

/// Counts the template's sections that appear in `document` under their title rather than an alias.
pub fn count_matches(document: &Document, template: &Template) -> usize {
    let titles = TitleIndex::new(template);
    let found: Vec<_> = document.outline.headings.iter().map(|h| titles.find(&h.title)).collect();
    (0..template.sections.len())
        .filter(|spec| found.contains(&Some(TitleMatch::Title(*spec))))
        .count()
}

/// Returns the first heading if it is the document's title rather than a section.
pub fn find_title(document: &Document, template: &Template) -> Option<Spanned<String>> {
    let (first, others) = document.outline.headings.split_first()?;
    let above_all = others.iter().all(|other| other.level > first.level);
    let at_top = document.outline.blocks.first().is_some_and(|b| b.kind == BlockKind::Heading);
    // Without a template, a heading such as "Next steps" starts a section even if it comes first.
    let is_section = |found: TopicMatch| {
        let is_only_plan = others.is_empty() && roles::role_of(found.topic) == Role::NextSteps;
        found.confidence == Confidence::Exact && first.level > 1
            || found.confidence > Confidence::Ambiguous && is_only_plan
    };
    if template.sections.is_empty() && roles::find_topic(&first.title).is_some_and(is_section) {
        return None;
    }
    let known = TitleIndex::new(template).find(&first.title).is_some();
    let is_title =
        if first.level == 1 { above_all || !known } else { at_top && above_all && !known };
    // An XML-style tag always starts a section.
    let is_title = is_title && !document.slice(&first.span).starts_with('<');
    is_title.then(|| Spanned { value: first.title.clone(), ..document.spanned(first.span.clone()) })
}

/// Returns a section for every heading except the title, in order, including subsections.
pub fn parse(document: &Document, template: &Template) -> Vec<Section> {
    let skipped = usize::from(find_title(document, template).is_some());
    let headings = &document.outline.headings[skipped..];
    let titles = TitleIndex::new(template);
    let matches: Vec<_> = headings.iter().map(|heading| titles.find(&heading.title)).collect();
    let matched = || headings.iter().zip(&matches).filter_map(|(h, it)| Some((h.level, (*it)?)));
    // The main level is the heading level at which the most headings match the template.
    let count_at = |level| matched().filter(|(other, _)| *other == level).count();
    let main_level = (1..=6).max_by_key(|level| (count_at(*level), Reverse(*level))).unwrap_or(2);
    let at_main_level: Vec<_> =
        matched().filter(|(level, _)| *level <= main_level).map(|(_, found)| found).collect();

    let mut sections: Vec<Section> = Vec::new();
    let mut ancestors: Vec<(usize, Role)> = Vec::new();
    for (index, (heading, found)) in headings.iter().zip(&matches).enumerate() {
        // A heading below the main level is a subsection, unless it has the title of a template
        // section that no heading at or above the main level has.
        let spec = match *found {
            Some(TitleMatch::Title(at) | TitleMatch::Alias(at)) if heading.level <= main_level => {
                Some(at)
            }
            Some(found @ TitleMatch::Title(at)) if !at_main_level.contains(&found) => Some(at),
            _ => None,
        };
        ancestors.retain(|(level, _)| *level < heading.level);
        let inherited = ancestors.last().map(|(_, role)| *role).filter(|role| *role != Role::Other);
        let role = match spec {
            Some(spec) => template.sections[spec].role,
            None => infer_role(&heading.title, inherited, template),
        };
        ancestors.push((heading.level, role));
        let next = headings[index + 1..].iter().find(|next| next.level <= heading.level);
        let end = next.map_or(document.text.len(), |next| next.span.start);
        let body = heading.span.end..end;
        sections.push(Section {
            title: heading.title.clone(),
            spec,
            role,
            level: heading.level,
            heading: document.location(heading.span.clone()),
            content: classify_content(document, &body, &heading.title),
            body: document.location(body),
        });
    }
    sections
}

/// Returns the role of a section that is not in the template. `inherited` is its parent's role.
fn infer_role(title: &str, inherited: Option<Role>, template: &Template) -> Role {
    let Some(TopicMatch { topic, confidence }) = roles::find_topic(title) else {
        return inherited.unwrap_or(Role::Other);
    };
    let (own, has_template) = (roles::role_of(topic), !template.sections.is_empty());
    let keeps_own_role = match inherited {
        // A list of things not to do is a constraint, even under "Next steps".
        Some(Role::NextSteps) if roles::is_prohibition(title) => true,
        // A template has its own sections for these roles, so a guess must not displace them.
        _ if has_template => inherited.is_none() && confidence > Confidence::Ambiguous,
        None => true,
        // Finished and current steps stay in the list of steps.
        Some(Role::NextSteps) => {
            own == Role::HumanSteps
                || confidence == Confidence::Exact
                    && !matches!(topic, Topic::History | Topic::InProgress | Topic::Verification)
        }
        // In a log of sessions, each session may end with its own next steps.
        Some(Role::History) => {
            matches!(
                own,
                Role::NextSteps | Role::HumanSteps | Role::FailedAttempts | Role::Rejected
            ) && confidence > Confidence::Ambiguous
                || matches!(topic, Topic::InProgress | Topic::KnownIssues)
        }
        Some(_) => confidence > Confidence::Ambiguous || own == Role::NextSteps,
    };
    if keeps_own_role && own != Role::Other { own } else { inherited.unwrap_or(Role::Other) }
}

/// Decides whether a section is empty, holds only a prompt, or has been written.
pub fn classify_content(document: &Document, body: &Span, title: &str) -> SectionContent {
    let comments =
        || document.outline.comments_from(body.start).iter().take_while(|c| c.start < body.end);
    let closing_prompts =
        comments().filter(|span| document.slice(span).starts_with(CLOSING_PROMPT));
    if let Some(prompt) = closing_prompts.last() {
        let answer = document.strip_comments(&(prompt.end.min(body.end)..body.end));
        if !answer.contains(char::is_alphanumeric) {
            return SectionContent::Placeholder;
        }
    }
    let text = document.strip_comments(body);
    // Some templates write their prompts in braces instead of comments.
    let unprompted =
        regex!(r#"(?m)^[-* \t]*\{[^{}"\s][^{}]* [^{}]*\}[ \t\r]*$"#).replace_all(&text, "");
    let scaffold =
        regex!(r"(?m)^[ \t]*(?:#{1,6} .*|```.*|~~~.*|[0-9]+[.)][ \t\r]*|[-*+] \[ \][ \t\r]*)$");
    let has_fenced_text = document.outline.blocks_in(body).iter().any(|block| {
        matches!(block.kind, BlockKind::CodeBlock { .. })
            && document.slice(&block.span).contains(char::is_alphanumeric)
    });
    let rest = scaffold.replace_all(&unprompted, "");
    let has_text = matches!(rest.trim(), "—" | "–") || rest.contains(char::is_alphanumeric);
    if regex!(r"(?i-u)^[-*_\s]*(?:todo|tbd)[-*_.\s]*$").is_match(&rest) {
        return SectionContent::Placeholder;
    }
    if has_text || has_fenced_text || none::is_in_heading(title) {
        return SectionContent::Written;
    }
    let is_prompt = |comment: &Span| {
        body.contains(&comment.start) && !suppressions::is_directive(document.slice(comment))
    };
    let has_prompt = unprompted.len() < text.len() || comments().any(is_prompt);
    if has_prompt { SectionContent::Placeholder } else { SectionContent::Empty }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_ignores_case_numbering_and_punctuation() {
        for title in [
            "Where We're Going",
            "7. WHERE WE’RE GOING:",
            "🚀 2.1 Where we're going",
            "IV. Where We're Going",
        ] {
            assert_eq!(title_key(title), "where were going");
        }
        assert_eq!(title_key("The Risks & Blockers"), title_key("risks and blockers"));
        assert_eq!(title_key("Что сделано 2026"), "что сделано 2026");
    }

    #[test]
    fn a_key_keeps_digits_that_start_a_word() {
        assert_eq!(title_key("2FA setup"), "2fa setup");
        assert_ne!(title_key("2D rendering"), title_key("3D rendering"));
        assert_eq!(title_key("2.Setup"), "setup");
    }
}
