//! The outline of a handoff.

use crate::{
    actions::select::headline,
    model::Document,
    text::{Span, phrase::truncate, trim_span},
    workspace::Entry,
};

pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub span: Span,
    /// What to select.
    pub selection: Span,
    pub children: Vec<Symbol>,
}

#[derive(Clone, Copy)]
pub enum SymbolKind {
    Handoff,
    Section,
    Step,
}

impl Symbol {
    fn new(name: &str, kind: SymbolKind, whole: Span, head: Span) -> Self {
        let name =
            Some(truncate(name, 100)).filter(|name| !name.is_empty()).unwrap_or("…".to_owned());
        Self {
            name,
            kind,
            span: whole.start..whole.end.max(head.end),
            selection: head,
            children: Vec::new(),
        }
    }

    /// Puts a later symbol inside the innermost one that holds it.
    fn insert_nested(&mut self, symbol: Self) {
        match self.children.last_mut().filter(|last| symbol.span.end <= last.span.end) {
            Some(last) => last.insert_nested(symbol),
            None => self.children.push(symbol),
        }
    }
}

/// One file of it, with its sections and steps inside.
pub fn outline(handoff: Entry, document: &Document) -> Symbol {
    let trimmed = |span| trim_span(&document.text, span);
    let sections =
        handoff.sections.iter().filter(|it| it.heading.path == document.path).map(|it| {
            let whole = trimmed(it.heading.span.start..it.body.span.end);
            Symbol::new(&it.title, SymbolKind::Section, whole, it.heading.span.clone())
        });
    let steps = handoff
        .numbered_steps()
        .into_iter()
        .filter(|step| step.entry.lines.path == document.path)
        .map(|step| {
            let span = trimmed(step.entry.lines.span.clone());
            Symbol::new(
                &format!("{}. {}", step.number, step.entry.summary),
                SymbolKind::Step,
                span.clone(),
                span,
            )
        });
    let anchors = handoff.anchors.iter().map(|it| {
        let name = format!("{}: {}", it.id.value, it.title);
        Symbol::new(&name, SymbolKind::Step, it.location.span.clone(), it.id.location.span.clone())
    });
    let mut all: Vec<_> = sections.chain(steps).chain(anchors).collect();
    all.sort_by_key(|symbol| symbol.span.start);
    let head = Some(handoff.title_location())
        .filter(|it| it.path == document.path)
        .map_or(0..0, |it| it.span);
    let mut root =
        Symbol::new(&headline(handoff), SymbolKind::Handoff, 0..document.text.len(), head);
    all.into_iter().for_each(|symbol| root.insert_nested(symbol));
    root
}
