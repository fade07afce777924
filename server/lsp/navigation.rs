//! Converts definitions, document links and symbols to the protocol's types.

use serde_json::json;
use tower_lsp::lsp_types::{
    DocumentLink, DocumentSymbol, DocumentSymbolResponse, Location, Position, Range,
    SymbolInformation, SymbolKind, Url,
};

use super::view::View;
use crate::{
    ide::{self, Cursor, Definition, Symbol},
    model::Document,
};

/// The most symbols in one reply. The client searches again as the user types more.
const MAX_SYMBOLS: usize = 500;

fn to_location(view: &View, definition: Definition) -> Option<Location> {
    let start = view.features.encoding.position(definition.line, &definition.line_prefix);
    Some(Location::new(view.uri(&definition.path)?, Range::new(start, start)))
}

pub fn definition(view: &View, cursor: Cursor) -> Option<Location> {
    to_location(view, ide::definition(cursor)?)
}

/// Returns the URI with its position as a fragment such as `#L3,5`, which editors understand.
pub fn link_target(Location { mut uri, range }: Location) -> Url {
    let Position { line, character } = range.start;
    let fragment = (line + character > 0).then(|| format!("L{},{}", line + 1, character + 1));
    uri.set_fragment(fragment.as_deref());
    uri
}

/// Returns a document's links. A link whose target is looked up later has its position in `data`.
pub fn document_links(view: &View, document: &Document) -> Option<Vec<DocumentLink>> {
    let (handoff, uri) = (view.handoff_for(&document.path)?, view.uri(&document.path)?);
    let links = ide::document_links(handoff, &document.path, &view.cancel).into_iter();
    let links = links.map(|(span, definition)| {
        let range = view.range(document, &span);
        let position = || json!({"textDocument": {"uri": uri}, "position": range.start});
        let data = definition.is_none().then(position);
        let target = definition.and_then(|it| to_location(view, it)).map(link_target);
        DocumentLink { range, target, tooltip: None, data }
    });
    Some(links.collect())
}

/// Converts a symbol's kind. A step is an `EVENT`, or a `FIELD` if the client lacks that kind.
fn symbol_kind(symbol: &Symbol, supported: &[SymbolKind]) -> SymbolKind {
    match symbol.kind {
        ide::SymbolKind::Handoff => SymbolKind::FILE,
        ide::SymbolKind::Section => SymbolKind::NAMESPACE,
        ide::SymbolKind::Step if supported.contains(&SymbolKind::EVENT) => SymbolKind::EVENT,
        ide::SymbolKind::Step => SymbolKind::FIELD,
    }
}

#[allow(deprecated, reason = "the struct cannot be built without its `deprecated` field")]
fn nested_symbol(view: &View, document: &Document, symbol: &Symbol) -> DocumentSymbol {
    let children = symbol.children.iter().map(|child| nested_symbol(view, document, child));
    DocumentSymbol {
        name: symbol.name.clone(),
        kind: symbol_kind(symbol, &view.features.document_symbol_kinds),
        range: view.range(document, &symbol.span),
        selection_range: view.range(document, &symbol.selection),
        children: Some(children.collect()),
        detail: None,
        tags: None,
        deprecated: None,
    }
}

#[allow(deprecated, reason = "the struct cannot be built without its `deprecated` field")]
fn flat_symbols(
    view: &View,
    document: &Document,
    root: &Symbol,
    supported: &[SymbolKind],
) -> Vec<SymbolInformation> {
    let Some(uri) = view.uri(&document.path) else { return Vec::new() };
    let (mut stack, mut symbols) = (vec![root], Vec::new());
    while let Some(symbol) = stack.pop() {
        stack.extend(symbol.children.iter().rev());
        symbols.push(SymbolInformation {
            name: symbol.name.clone(),
            kind: symbol_kind(symbol, supported),
            location: Location::new(uri.clone(), view.range(document, &symbol.selection)),
            container_name: (!symbols.is_empty()).then(|| root.name.clone()),
            tags: None,
            deprecated: None,
        });
    }
    symbols
}

pub fn document_symbols(view: &View, document: &Document) -> Option<DocumentSymbolResponse> {
    let handoff = view.handoff_for(&document.path).filter(|it| !it.kind.is_pointer_or_index())?;
    let root = ide::outline(handoff, document);
    Some(if view.features.nests_symbols {
        vec![nested_symbol(view, document, &root)].into()
    } else {
        flat_symbols(view, document, &root, &view.features.document_symbol_kinds).into()
    })
}

/// Returns the symbols that contain every word of `query`, with whole handoffs first.
pub fn workspace_symbols(views: &[View], query: &str) -> Vec<SymbolInformation> {
    let query = query.to_lowercase();
    let mut matches = Vec::new();
    for view in views {
        let kinds = &view.features.workspace_symbol_kinds;
        for handoff in view.workspace().entries().filter(|it| !view.is_excluded(*it)) {
            for document in &handoff.documents {
                let symbols = flat_symbols(view, document, &ide::outline(handoff, document), kinds);
                matches.extend(symbols.into_iter().filter(|symbol| {
                    let is_file = symbol.kind == SymbolKind::FILE;
                    let file_name = if is_file { document.path.file_name() } else { "" };
                    let text = format!("{} {file_name}", symbol.name).to_lowercase();
                    query.split_whitespace().all(|word| text.contains(word))
                }));
            }
        }
    }
    matches.sort_by_key(|symbol| symbol.kind != SymbolKind::FILE);
    matches.truncate(MAX_SYMBOLS);
    matches
}
