//! Builds the outline of a handoff.

use crate::{
    actions::select::headline,
    model::{Anchor, Document},
    text::{Span, phrase::truncate, trim_span},
    workspace::Entry,
};

pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub span: Span,
    /// The part of `span` that the editor selects, such as a section's heading.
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
    fn new(name: &str, kind: SymbolKind, span: &Span, selection: &Span) -> Self {
        let name = truncate(name, 100);
        let name = if name.is_empty() { "…".to_owned() } else { name };
        let span = span.start..span.end.max(selection.end);
        Self { name, kind, span, selection: selection.clone(), children: Vec::new() }
    }

    /// Adds `symbol` to the innermost symbol that contains it. Symbols must be added in text order.
    fn insert_nested(&mut self, symbol: Self) {
        match self.children.last_mut() {
            Some(last) if symbol.span.end <= last.span.end => last.insert_nested(symbol),
            _ => self.children.push(symbol),
        }
    }
}

/// Returns the symbol for one file of a handoff, with its sections and steps as descendants.
pub fn outline(handoff: Entry, document: &Document) -> Symbol {
    let mut symbols = Vec::new();
    for section in handoff.sections.iter().filter(|it| it.heading.path == document.path) {
        let heading = &section.heading.span;
        let span = trim_span(&document.text, heading.start..section.body.span.end);
        symbols.push(Symbol::new(&section.title, SymbolKind::Section, &span, heading));
    }
    for step in handoff.numbered_steps().iter().filter(|it| it.entry.lines.path == document.path) {
        let name = format!("{}. {}", step.number, step.entry.summary);
        let span = trim_span(&document.text, step.entry.lines.span.clone());
        symbols.push(Symbol::new(&name, SymbolKind::Step, &span, &span));
    }
    for Anchor { id, title, location, .. } in &handoff.anchors {
        let name = format!("{}: {title}", id.value);
        symbols.push(Symbol::new(&name, SymbolKind::Step, &location.span, &id.location.span));
    }
    symbols.sort_by_key(|symbol| symbol.span.start);
    let (title, whole) = (handoff.title_location(), 0..document.text.len());
    let selection = if title.path == document.path { title.span } else { 0..0 };
    let mut root = Symbol::new(&headline(handoff), SymbolKind::Handoff, &whole, &selection);
    symbols.into_iter().for_each(|symbol| root.insert_nested(symbol));
    root
}
