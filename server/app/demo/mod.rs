//! Creates the demo: a small git repository whose handoffs have one fault of each kind.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, ensure};

use crate::{edit::create_file, git::builder::RepoBuilder};

pub const LATEST_HANDOFF: &str = "plans/handoffs/HANDOFF_shop-42_token-expiry_2026-03-04.md";
const FIRST_HANDOFF: &str = "plans/handoffs/HANDOFF_shop-42_token-cache_2026-03-02.md";

/// Creates the repository in `folder`, which must be empty or absent.
pub fn create(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    ensure!(fs::read_dir(folder)?.next().is_none(), "the folder is not empty; choose a new one");
    let code = [
        ("shop/tokens.py", include_str!("tokens.py.txt")),
        ("shop/login.py", include_str!("login.py.txt")),
    ];
    let initial = [code[0], code[1], ("handoff.toml", "tier = \"light\"\n")];
    let first = [(FIRST_HANDOFF, include_str!("first.md.txt"))];
    let second = [(LATEST_HANDOFF, include_str!("second.md.txt"))];
    let renamed = code.map(|(path, text)| (path, text.replace("load_tokens", "read_token_file")));
    let renamed = renamed.each_ref().map(|(path, text)| (*path, text.as_str()));

    let mut builder = RepoBuilder::init(folder).context("cannot create a git repository")?;
    let mut files = BTreeMap::new();
    for (time, subject, changed) in [
        ("2026-03-02T10:00:00Z", "Keep tokens between runs", &initial[..]),
        ("2026-03-02T17:00:00Z", "Hand off the token cache", &first),
        ("2026-03-04T17:00:00Z", "Hand off token expiry", &second),
        ("2026-03-06T11:00:00Z", "Say what the loader reads", &renamed),
    ] {
        builder.commit(time.parse()?, subject, changed)?;
        files.extend(changed.iter().copied());
    }
    for (path, text) in files {
        create_file(&folder.join(path), text, None)?;
    }
    builder.finish()
}
