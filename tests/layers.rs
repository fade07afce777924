//! Checks the structure that docs/architecture.md describes: imports point down the layers and form
//! no cycle, and only a format's own folder and the registry name that format.

#[path = "layers/source.rs"]
mod source;

use std::collections::BTreeSet;

use regex::Regex;

use self::source::Source;

/// The layers, from the top. Layers in the same row may not import each other.
const LAYERS: &[&[&str]] = &[
    &["cli", "lsp"],
    &["ide", "agent"],
    &["app"],
    &["formats"],
    &["actions"],
    &["rules"],
    &["evidence"],
    &["workspace", "transcript"],
    &["parse", "repo", "sources"],
    &["git", "model"],
    &["code", "edit"],
    &["text", "progress"],
];

/// Imports that point down, but that would give a layer knowledge it must not have.
const FORBIDDEN: &[(&str, &str)] = &[
    ("repo", "model"),
    ("sources", "model"),
    ("parse", "git"),
    ("rules", "git::Git"),
    ("git", "code"),
];

/// Each library, with the only files that may use it.
const CONFINED: &[(&str, &[&str])] = &[
    ("gix", &["git"]),
    ("tower_lsp", &["lsp"]),
    ("clap", &["cli", "actions::options", "actions::request"]),
    ("rmcp", &["agent"]),
    ("pulldown_cmark", &["text"]),
];

/// File names and keys that belong to one format.
const FORMAT_MARKERS: &[&str] = &[
    ".wai",
    ".continue-here",
    ".pending-resume",
    "project_notes",
    "ordered_execution_plan",
    "step_id",
];

fn row(layer: &str) -> usize {
    let row = LAYERS.iter().position(|row| row.contains(&layer));
    row.unwrap_or_else(|| panic!("`{layer}` is in no layer"))
}

fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn layer_of(path: &str) -> &str {
    path.split("::").next().unwrap()
}

/// Returns the format whose folder holds `path`. A format is a module of `formats` with a `FORMAT`.
fn format_of<'a>(source: &'a Source, path: &str) -> Option<&'a str> {
    source.formats().find(|format| is_within(path, &format!("formats::{format}")))
}

fn layer_violations(source: &Source) -> Vec<String> {
    let mut violations = Vec::new();
    for (name, module) in &source.modules {
        let layer = layer_of(name);
        for path in &module.imports {
            let points_up = layer_of(path) != layer && row(layer_of(path)) <= row(layer);
            let is_forbidden =
                FORBIDDEN.iter().any(|(from, to)| *from == layer && is_within(path, to));
            if points_up || is_forbidden {
                violations.push(format!("{name} uses {path}"));
            }
        }
        for (library, homes) in CONFINED {
            let is_home = homes.iter().any(|home| is_within(name, home));
            if !is_home && module.code.contains(&format!("{library}::")) {
                violations.push(format!("{name} uses {library}"));
            }
        }
    }
    violations
}

/// Comments, help texts and rule explanations may mention a format. Code may not.
fn format_violations(source: &Source) -> Vec<String> {
    let names: Vec<_> = source.formats().collect();
    let markers: Vec<_> = FORMAT_MARKERS.iter().map(|marker| regex::escape(marker)).collect();
    let quoted_name = Regex::new(&format!(r#""(?:{})""#, names.join("|"))).unwrap();
    let marker = Regex::new(&format!(r#""[^"\s]*(?:{})\b"#, markers.join("|"))).unwrap();
    let mut violations = Vec::new();
    for (name, module) in source.modules.iter().filter(|(name, _)| *name != "formats") {
        let own = format_of(source, name);
        for path in &module.imports {
            if format_of(source, path).is_some_and(|format| Some(format) != own) {
                violations.push(format!("{name} uses {path}"));
            }
        }
        if own.is_none() {
            // The model's one name for the header field `Chain` is spelled like the format.
            let code = module.code.replace("const FIELD: &str = \"chain\"", "");
            let found = quoted_name.find_iter(&code).chain(marker.find_iter(&code));
            violations.extend(found.map(|text| format!("{name} names {}", text.as_str())));
        }
    }
    violations
}

/// Returns the modules that import themselves through others. A module may use its own children
/// while they use it, as in any Rust crate, so those imports are not followed.
fn modules_in_cycles(source: &Source) -> Vec<&str> {
    let is_in_cycle = |start: &&str| {
        let (mut seen, mut queue) = (BTreeSet::new(), vec![*start]);
        while let Some(name) = queue.pop() {
            let used = source.modules[name].imports.iter().map(|path| source.defining_module(path));
            queue.extend(used.filter(|used| !is_within(used, name) && seen.insert(*used)));
        }
        seen.contains(start)
    };
    source.modules.keys().map(String::as_str).filter(is_in_cycle).collect()
}

#[test]
fn imports_point_down_the_layers() {
    assert_eq!(layer_violations(&Source::read()), [""; 0]);
}

#[test]
fn shared_code_names_no_format() {
    assert_eq!(format_violations(&Source::read()), [""; 0]);
}

#[test]
fn imports_form_no_cycle() {
    assert_eq!(modules_in_cycles(&Source::read()), [""; 0]);
}

#[test]
fn an_upward_import_and_an_escaped_library_are_found() {
    let code = "use crate::{text::{a, b}, app::c};\nfn f() { crate::parse::g(gix::h()) }";
    let source = Source::parse([("repo::a", code)]);
    assert_eq!(
        layer_violations(&source),
        ["repo::a uses app::c", "repo::a uses parse::g", "repo::a uses gix"]
    );
}

#[test]
fn a_format_in_shared_code_or_in_another_format_is_found() {
    let source = Source::parse([
        ("formats", "use self::red::FORMAT;"),
        ("formats::red", "pub static FORMAT: Format = new(\"red\");"),
        ("formats::blue", "use super::red::Parser;\npub static FORMAT: Format = new(\"blue\");"),
        ("app", "/// Not for \"blue\".\nfn f() { g(\"red\", \"a/.wai\") }"),
    ]);
    let expected =
        ["app names \"red\"", "app names \"a/.wai", "formats::blue uses formats::red::Parser"];
    assert_eq!(format_violations(&source), expected);
}

#[test]
fn a_cycle_through_a_re_export_is_found() {
    let source = Source::parse([
        ("repo", "mod a; mod b; mod c; pub use a::A; use self::c::C; pub struct Repo;"),
        ("repo::a", "use super::b::B;"),
        ("repo::b", "use super::A;"),
        ("repo::c", "use super::{A, Repo};"),
    ]);
    assert_eq!(modules_in_cycles(&source), ["repo::a", "repo::b"]);
}

/// A pattern is compiled on first use, so an invalid one in a rare branch would panic only there.
#[test]
fn every_regular_expression_is_valid() {
    let literal = Regex::new(r##"(?s)regex!\(\s*r(?:#"(.*?)"#|"([^"]*)")"##).unwrap();
    let source = Source::read();
    let found = source.modules.values().flat_map(|module| literal.captures_iter(&module.code));
    let patterns: Vec<_> = found.filter_map(|it| it.get(1).or(it.get(2))).collect();
    assert!(patterns.len() > 100, "the patterns were not found");
    for pattern in patterns {
        Regex::new(pattern.as_str()).unwrap();
    }
}
