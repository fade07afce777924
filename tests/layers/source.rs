//! Reads the modules of `server/` and their imports, leaving out tests and comments.

use std::{collections::BTreeMap, fs, path::Path, sync::LazyLock};

use regex::Regex;
use syn::{Item, UseTree};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\s*//.*").unwrap());
static TESTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"#\[cfg\(test\)\]\n(?:#.*\n)*mod tests \{").unwrap());
static USE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^(?:pub\S* )?use [^;]*;").unwrap());
static INLINE_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:crate|super)(?:::[A-Za-z_0-9]+)+").unwrap());

pub struct Source {
    /// By path from the crate's root, such as `repo::history`.
    pub modules: BTreeMap<String, Module>,
}

pub struct Module {
    pub code: String,
    /// The paths that it uses inside the crate, from the crate's root.
    pub imports: Vec<String>,
}

impl Source {
    pub fn read() -> Self {
        let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("server");
        let mut files = Vec::new();
        for entry in ignore::Walk::new(&server) {
            let file = entry.unwrap().into_path();
            let path = file.strip_prefix(&server).unwrap().to_str().unwrap().replace('\\', "/");
            // The files at the top belong to no layer, and `syntaxes` is compiled only for tests.
            if let Some(path) = path.strip_suffix(".rs").filter(|path| path.contains('/'))
                && !path.ends_with("/tests")
                && path != "app/syntaxes"
            {
                let name = path.trim_end_matches("/mod").replace('/', "::");
                files.push((name, fs::read_to_string(&file).unwrap()));
            }
        }
        let source = Self::parse(files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        assert!(source.formats().count() > 1, "the formats were not found");
        source
    }

    pub fn parse<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let modules =
            files.into_iter().map(|(name, text)| (name.into(), Module::parse(name, text)));
        Self { modules: modules.collect() }
    }

    pub fn formats(&self) -> impl Iterator<Item = &str> {
        let defined = self.modules.iter().filter(|(_, it)| it.code.contains("static FORMAT:"));
        defined.filter_map(|(name, _)| name.strip_prefix("formats::"))
    }

    /// Returns the module that defines `path`, following re-exports.
    pub fn defining_module(&self, path: &str) -> &str {
        if let Some((name, _)) = self.modules.get_key_value(path) {
            return name;
        }
        let (parent, item) = path.rsplit_once("::").unwrap_or_else(|| panic!("no module {path}"));
        let imports = self.modules.get(parent).into_iter().flat_map(|module| &module.imports);
        let mut origins = imports.filter(|it| it.ends_with(&format!("::{item}")) && *it != path);
        self.defining_module(origins.next().map_or(parent, String::as_str))
    }
}

impl Module {
    fn parse(name: &str, text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let text = TESTS.split(&text).next().unwrap();
        let (mut paths, mut children) = (Vec::new(), Vec::new());
        for item in syn::parse_file(text).unwrap().items {
            match item {
                Item::Use(item) => flatten(&item.tree, "", &mut paths),
                Item::Mod(item) => children.push(item.ident.to_string()),
                _ => {}
            }
        }
        let code = COMMENT.replace_all(text, "").into_owned();
        let body = USE.replace_all(&code, "");
        paths.extend(INLINE_PATH.find_iter(&body).map(|path| path.as_str().to_owned()));
        let imports = paths.iter().filter_map(|path| from_root(name, &children, path)).collect();
        Self { code, imports }
    }
}

fn flatten(tree: &UseTree, prefix: &str, paths: &mut Vec<String>) {
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &format!("{prefix}{}::", path.ident), paths),
        UseTree::Group(group) => group.items.iter().for_each(|tree| flatten(tree, prefix, paths)),
        UseTree::Name(name) => paths.push(format!("{prefix}{}", name.ident)),
        UseTree::Rename(rename) => paths.push(format!("{prefix}{}", rename.ident)),
        UseTree::Glob(_) => paths.push(format!("{prefix}self")),
    }
}

/// Rewrites a path in `module` to start at the crate's root. Returns `None` for another crate.
fn from_root(module: &str, children: &[String], path: &str) -> Option<String> {
    let first = path.split("::").next()?;
    if !["crate", "self", "super"].contains(&first) && !children.iter().any(|it| it == first) {
        return None;
    }
    let mut names: Vec<_> = module.split("::").collect();
    for name in path.split("::") {
        match name {
            "crate" => names.clear(),
            "super" => drop(names.pop()),
            "self" => {}
            name => names.push(name),
        }
    }
    Some(names.join("::"))
}
