//! A small real repository, whose history leaves a chain with one fault of each kind.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use crate::{edit::create_file, git::builder::RepoBuilder};

pub const LATEST_HANDOFF: &str = "plans/handoffs/HANDOFF_shop-42_token-expiry_2026-03-04.md";

const TOKENS: &str = include_str!("tokens.py.txt");
const LOGIN: &str = include_str!("login.py.txt");

/// Its time, its subject, and the path and text of each file that it writes.
type Commit<'a> = (&'a str, &'a str, &'a [(&'a str, &'a str)]);

/// Makes the repository in `folder`, which must be empty or absent.
pub fn create(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    ensure!(fs::read_dir(folder)?.next().is_none(), "it is not empty; name a new folder");
    let renamed = |code: &str| code.replace("load_tokens", "read_token_file");
    let (tokens, login) = (renamed(TOKENS), renamed(LOGIN));
    let commits: [Commit; 4] = [
        (
            "2026-03-02T10:00:00Z",
            "Keep tokens between runs",
            &[
                ("shop/tokens.py", TOKENS),
                ("shop/login.py", LOGIN),
                ("handoff.toml", "tier = \"light\"\n"),
            ],
        ),
        (
            "2026-03-02T17:00:00Z",
            "Hand off the token cache",
            &[(
                "plans/handoffs/HANDOFF_shop-42_token-cache_2026-03-02.md",
                include_str!("first.md.txt"),
            )],
        ),
        (
            "2026-03-04T17:00:00Z",
            "Hand off token expiry",
            &[(LATEST_HANDOFF, include_str!("second.md.txt"))],
        ),
        (
            "2026-03-06T11:00:00Z",
            "Say what the loader reads",
            &[("shop/tokens.py", &tokens), ("shop/login.py", &login)],
        ),
    ];
    let mut scratch = RepoBuilder::init(folder).context("cannot start a git repository")?;
    let mut files = std::collections::BTreeMap::new();
    for (time, subject, changed) in commits {
        scratch.commit(time.parse()?, subject, changed)?;
        files.extend(changed.iter().copied());
    }
    for (path, text) in files {
        create_file(&folder.join(path), text, None)?;
    }
    scratch.finish()
}
