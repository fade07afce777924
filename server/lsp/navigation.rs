//! Definitions, document links, references and symbols.

use serde_json::json;
use tower_lsp::lsp_types::{
    DocumentLink, DocumentSymbol, DocumentSymbolResponse, Location, Position, Range,
    SymbolInformation, SymbolKind, TextDocumentIdentifier, TextDocumentPositionParams, Url,
};

use super::view::View;
use crate::{
    ide::{self, Definition, Symbol},
    model::Document,
    text::path::RepoPath,
};

/// A picker asks again as more is typed.
const MAX_SYMBOLS: usize = 500;

fn to_location(
    view: &View,
    Definition { path, line, line_prefix: before }: Definition,
) -> Option<Location> {
    let start = view.features.encoding.position(line, &before);
    Some(Location::new(view.uri(&path)?, Range::new(start, start)))
}

pub fn definition(view: &View, path: &RepoPath, position: Position) -> Option<Location> {
    to_location(view, ide::definition(&view.project.workspace, path, view.offset(path, position)?)?)
}

/// With the line in the form that editors follow.
pub fn link_target(Location { mut uri, range }: Location) -> Url {
    let Position { line, character } = range.start;
    uri.set_fragment(
        (line + character > 0).then(|| format!("L{},{}", line + 1, character + 1)).as_deref(),
    );
    uri
}

/// One without a target holds the place to ask about.
pub fn document_links(view: &View, path: &RepoPath) -> Option<Vec<DocumentLink>> {
    let (document, uri) = (view.project.workspace.document(path)?, view.uri(path)?);
    let links = ide::document_links(view.handoff_for(path)?, path, &view.cancel).into_iter().map(
        |(span, to)| {
            let range = view.features.encoding.range(document, &span);
            let location = TextDocumentPositionParams::new(
                TextDocumentIdentifier::new(uri.clone()),
                range.start,
            );
            let data = to.is_none().then(|| json!(location));
            DocumentLink {
                range,
                target: to.and_then(|to| to_location(view, to)).map(link_target),
                tooltip: None,
                data,
            }
        },
    );
    Some(links.collect())
}

pub fn references(
    view: &View,
    path: &RepoPath,
    position: Position,
    with_declaration: bool,
) -> Option<Vec<Location>> {
    let locations = ide::references(
        &view.project.workspace,
        path,
        view.offset(path, position)?,
        with_declaration,
    );
    Some(
        locations
            .iter()
            .filter_map(|location| {
                Some(Location::new(view.uri(&location.path)?, view.range(location)?))
            })
            .collect(),
    )
}

/// `known` lists the client's kinds. Of ours, only `EVENT` is newer than the 18 that all clients know.
fn symbol_kind(symbol: &Symbol, known: &[SymbolKind]) -> SymbolKind {
    match symbol.kind {
        ide::SymbolKind::Handoff => SymbolKind::FILE,
        ide::SymbolKind::Section => SymbolKind::NAMESPACE,
        ide::SymbolKind::Step if known.contains(&SymbolKind::EVENT) => SymbolKind::EVENT,
        ide::SymbolKind::Step => SymbolKind::FIELD,
    }
}

#[allow(deprecated, reason = "the field has to be given")]
fn nested_symbol(view: &View, document: &Document, symbol: Symbol) -> DocumentSymbol {
    DocumentSymbol {
        kind: symbol_kind(&symbol, &view.features.document_symbol_kinds),
        range: view.features.encoding.range(document, &symbol.span),
        selection_range: view.features.encoding.range(document, &symbol.selection),
        children: Some(
            symbol.children.into_iter().map(|child| nested_symbol(view, document, child)).collect(),
        ),
        name: symbol.name,
        detail: None,
        tags: None,
        deprecated: None,
    }
}

#[allow(deprecated, reason = "the field has to be given")]
fn flat_symbols(
    view: &View,
    document: &Document,
    root: &Symbol,
    kinds: &[SymbolKind],
) -> Vec<SymbolInformation> {
    let Some(uri) = view.uri(&document.path) else { return Vec::new() };
    let (mut stack, mut all) = (vec![root], Vec::new());
    while let Some(symbol) = stack.pop() {
        stack.extend(symbol.children.iter().rev());
        all.push(SymbolInformation {
            name: symbol.name.clone(),
            kind: symbol_kind(symbol, kinds),
            location: Location::new(
                uri.clone(),
                view.features.encoding.range(document, &symbol.selection),
            ),
            container_name: (!all.is_empty()).then(|| root.name.clone()),
            tags: None,
            deprecated: None,
        });
    }
    all
}

pub fn document_symbols(
    view: &View,
    path: &RepoPath,
    nests: bool,
) -> Option<DocumentSymbolResponse> {
    let document = view.project.workspace.document(path)?;
    let root =
        ide::outline(view.handoff_for(path).filter(|it| !it.kind.is_pointer_or_index())?, document);
    Some(if nests {
        vec![nested_symbol(view, document, root)].into()
    } else {
        flat_symbols(view, document, &root, &view.features.document_symbol_kinds).into()
    })
}

/// Those that have every word of the query, the handoffs themselves first.
pub fn workspace_symbols(views: &[View], query: &str) -> Vec<SymbolInformation> {
    let query = query.to_lowercase();
    let mut all = Vec::new();
    for view in views {
        let handoffs =
            view.project.workspace.entries().filter(|it| view.handoff_for(it.path()).is_some());
        for (handoff, document) in
            handoffs.flat_map(|it| it.handoff().documents.iter().map(move |own| (it, own)))
        {
            let root = ide::outline(handoff, document);
            all.extend(
                flat_symbols(view, document, &root, &view.features.workspace_symbol_kinds)
                    .into_iter()
                    .filter(|symbol| {
                        let file = if symbol.kind == SymbolKind::FILE {
                            document.path.file_name()
                        } else {
                            ""
                        };
                        let known = format!("{} {file}", symbol.name).to_lowercase();
                        query.split_whitespace().all(|word| known.contains(word))
                    }),
            );
        }
    }
    all.sort_by_key(|symbol| symbol.kind != SymbolKind::FILE);
    all.truncate(MAX_SYMBOLS);
    all
}
