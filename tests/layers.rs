//! Imports point down the layers, never up or across. docs/architecture.md says why.

use std::{fs, path::Path};

use regex::Regex;

/// From the top. Those in one row do not know each other.
const LAYERS: &[&[&str]] = &[
    &["cli", "lsp"],
    &["ide", "agent"],
    &["app"],
    &["formats"],
    &["actions"],
    &["rules"],
    &["evidence"],
    &["workspace"],
    &["reading", "repo", "trackers"],
    &["model"],
    &["edit"],
    &["text"],
];

/// A library, and the only layer that may name it.
const CONFINED: &[(&str, &str)] = &[
    ("gix", "repo"),
    ("tower_lsp", "lsp"),
    ("clap", "cli"),
    ("rmcp", "agent"),
    ("pulldown_cmark", "text"),
];

fn row(layer: &str) -> usize {
    LAYERS
        .iter()
        .position(|row| row.contains(&layer))
        .unwrap_or_else(|| panic!("`{layer}` is in no layer"))
}

/// The first name of each path that starts at `crate`, in braces too.
fn imported_layers(source: &str) -> Vec<&str> {
    let name = Regex::new(r"^\s*([a-z_]+)").unwrap();
    let mut starts = Vec::new();
    for rest in source.split("crate::").skip(1) {
        starts.push(rest);
        let mut depth = 0;
        for (at, c) in rest.char_indices().take_while(|_| rest.starts_with('{')) {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => starts.push(&rest[at + 1..]),
                _ => {}
            }
        }
    }
    starts.into_iter().filter_map(|start| Some(name.captures(start)?.get(1)?.as_str())).collect()
}

fn faults(path: &str, source: &str) -> Vec<String> {
    let layer = path.split('/').next().unwrap();
    let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let upward = imported_layers(source).into_iter().filter(|other| {
        let is_another_format = *other == "formats" && layer == "formats";
        is_another_format || ![layer, "testing"].contains(other) && row(other) <= row(layer)
    });
    let escaped = CONFINED
        .iter()
        .filter(|(library, home)| *home != layer && source.contains(&format!("{library}::")));
    upward
        .chain(escaped.map(|(library, _)| *library))
        .map(|other| format!("{path} uses {other}"))
        .collect()
}

#[test]
fn no_layer_knows_one_above_it() {
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("server");
    let files = ignore::Walk::new(&server).map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|file| {
        file.extension().is_some_and(|e| e == "rs")
            && file.parent() != Some(&server)
            && !file.ends_with("tests.rs")
    });
    let found: Vec<_> = sources
        .map(|file| {
            let path = file.strip_prefix(&server).unwrap().to_str().unwrap().replace('\\', "/");
            faults(&path, &fs::read_to_string(file).unwrap().replace("\r\n", "\n"))
        })
        .collect();
    assert!(found.len() > LAYERS.len());
    assert_eq!(found.concat(), [""; 0]);
}

#[test]
fn an_upward_import_would_be_seen() {
    let source =
        "use crate::{\n    text::{a, b},\n    app::c,\n};\nfn f() { crate::reading::g(gix::h()) }";
    assert_eq!(faults("repo/a.rs", source), ["repo/a.rs uses app", "repo/a.rs uses reading"]);
    assert_eq!(faults("rules/a.rs", source), ["rules/a.rs uses app", "rules/a.rs uses gix"]);
}
