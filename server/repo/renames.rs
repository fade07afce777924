//! Finds the current name of a removed name or file, by following one rename after another.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::{CancelToken, History, Removal, Repo, rename_evidence::NextName, stored::Key};
use crate::{
    code::SymbolRef,
    git::StoredId,
    text::{path::RepoPath, word::contains_word},
};

/// How many renames in a row are followed.
const MAX_HOPS: usize = 5;

#[derive(Clone, Debug)]
pub struct Rename {
    /// The old name, or the whole old path.
    pub from: String,
    pub to: String,
    /// Whether `to` is certainly the same item under a new name, and not just a replacement for it.
    pub is_certain: bool,
}

impl Rename {
    /// Returns whether `line` contains the new name.
    pub fn is_named_in(&self, line: &str) -> bool {
        let [old, new] = [&self.from, &self.to].map(|it| it.rsplit('/').next().unwrap_or_default());
        contains_word(line, if old == new { &self.to } else { new })
    }
}

/// A symbol that is being followed, under the latest name that it is known to have had.
#[derive(Clone)]
struct Followed {
    /// The position of the symbol among those that were asked about.
    index: usize,
    from: String,
    target: SymbolRef,
    removal: Removal,
    is_certain: bool,
}

impl Followed {
    /// Returns `None` for a path that stands for several files, or for a folder.
    fn new(index: usize, target: &SymbolRef, removal: &Removal) -> Option<Self> {
        let from = match (target, &removal.files[..]) {
            (SymbolRef::Name(name), _) => name.clone(),
            (SymbolRef::Path(partial), [file])
                if file.match_end(partial) == Some(file.as_str().len()) =>
            {
                file.to_string()
            }
            (SymbolRef::Path(_), _) => return None,
        };
        Some(Self {
            index,
            from,
            target: target.clone(),
            removal: removal.clone(),
            is_certain: true,
        })
    }
}

impl Repo {
    /// Returns the current name of `target` after one or more renames, each proved by its diff.
    pub fn find_rename(
        &self,
        target: &SymbolRef,
        removal: &Removal,
        cancel: &CancelToken,
    ) -> Result<Option<Rename>> {
        Ok(self.find_renames(&[(target, removal)], cancel)?.pop().flatten())
    }

    /// Works like `find_rename` for several symbols, which then share each search.
    pub fn find_renames(
        &self,
        removed: &[(&SymbolRef, &Removal)],
        cancel: &CancelToken,
    ) -> Result<Vec<Option<Rename>>> {
        let mut renames = vec![None; removed.len()];
        let Some(history) = &self.history else { return Ok(renames) };
        let start = |(index, &(target, removal))| Followed::new(index, target, removal);
        let mut pending = removed.iter().enumerate().filter_map(start).collect_vec();
        for _ in 0..MAX_HOPS {
            let renamed =
                pending.into_par_iter().with_max_len(1).map(|it| self.follow_rename(history, it));
            let renamed = renamed.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect_vec();
            let (gone, existing) = self.split_off_existing(history, renamed, cancel)?;
            for Followed { index, from, target, is_certain, .. } in existing {
                renames[index] = Some(Rename { from, to: target.text().to_owned(), is_certain });
            }
            pending = self.find_next_removals(history, gone, cancel)?;
        }
        Ok(renames)
    }

    /// Returns the names that earlier runs have had to search the code for, after they had found
    /// that some of `names` were renamed.
    pub fn later_names(&self, names: &[&str]) -> Vec<String> {
        let Some(history) = &self.history else { return Vec::new() };
        let keys = names.iter().map(|name| Key::LaterNames(name)).collect_vec();
        keys.iter().flat_map(|key| history.disk.get(key)).collect()
    }

    /// Returns the symbol under the name that its removal gave it, if the removal was a rename.
    fn follow_rename(&self, history: &History, followed: Followed) -> Result<Option<Followed>> {
        let Followed { target, removal, .. } = &followed;
        let read_diff = || {
            let changes = match &removal.commit {
                Some(commit) => history.changes(commit)?,
                None => self.uncommitted_changes()?,
            };
            match target {
                SymbolRef::Name(name) => self.find_new_name(name, removal, &changes),
                SymbolRef::Path(_) => {
                    let path = self.find_new_path(removal, &changes)?;
                    Ok(path.map(|path| NextName { text: path.to_string(), is_certain: true }))
                }
            }
        };
        let next = match &removal.commit {
            Some(commit) => history.load_or_compute(
                &Key::NextName(StoredId(commit.id), target, &removal.files),
                read_diff,
            )?,
            None => read_diff()?,
        };
        let symbol = if target.is_name() { SymbolRef::Name } else { SymbolRef::Path };
        Ok(next.map(|next| Followed {
            target: symbol(next.text),
            is_certain: followed.is_certain && next.is_certain,
            ..followed
        }))
    }

    /// Returns the symbols that the work tree lacks, and then those that it has.
    fn split_off_existing(
        &self,
        history: &History,
        all: Vec<Followed>,
        cancel: &CancelToken,
    ) -> Result<(Vec<Followed>, Vec<Followed>)> {
        let (mut existing, elsewhere): (Vec<_>, Vec<_>) =
            all.into_par_iter().partition(|it| match &it.target {
                SymbolRef::Name(name) => self.work_tree.is_in_files(name, &it.removal.files),
                SymbolRef::Path(path) => self.work_tree.listing.get(&RepoPath::new(path)).is_some(),
            });
        let mut names = Vec::new();
        for followed in elsewhere.iter().filter(|it| it.target.is_name()) {
            let name = followed.target.text();
            if !self.later_names(&[&followed.from]).iter().any(|known| known == name) {
                history.disk.insert(&Key::LaterNames(&followed.from), &name);
            }
            names.push(name.to_owned());
        }
        let names = names.iter().map(String::as_str).collect_vec();
        let missing = self.work_tree.missing_from_code(&names, cancel)?;
        let (gone, found): (Vec<_>, Vec<_>) = elsewhere
            .into_iter()
            .partition(|it| !it.target.is_name() || missing.contains(&it.target.text()));
        existing.extend(found);
        Ok((gone, existing))
    }

    /// Returns the symbols whose new names were removed in turn, each with that removal.
    fn find_next_removals(
        &self,
        history: &History,
        gone: Vec<Followed>,
        cancel: &CancelToken,
    ) -> Result<Vec<Followed>> {
        let queries =
            gone.iter().filter_map(|it| Some((it.removal.commit.as_ref()?.id, &it.target)));
        let mut queries = queries.collect_vec();
        let uncommitted =
            self.recent_removals(&queries.iter().map(|(_, it)| *it).collect_vec(), 0, cancel)?;
        let uncommitted = |target| uncommitted.get(target).filter(|it| it.commit.is_none());
        queries.retain(|(_, target)| uncommitted(*target).is_none());
        let committed = history.removals_of_additions(&queries, cancel)?;
        let next = gone.iter().filter_map(|followed| {
            let query = (followed.removal.commit.as_ref()?.id, &followed.target);
            let removal = match queries.iter().position(|other| *other == query) {
                Some(position) => committed[position].clone()?,
                None => uncommitted(&followed.target)?.clone(),
            };
            Some(Followed { removal, ..followed.clone() })
        });
        Ok(next.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn a_longer_word_that_contains_the_old_name_is_not_renamed() {
        let (sandbox, body) =
            (Sandbox::new(), "(url):\n    payload = get(url)\n    return payload\n");
        sandbox.write("a.py", format!("def load{body}"));
        sandbox.commit("Start");
        sandbox.write("a.py", format!("def fetch{body}"));
        let removal = Removal { commit: None, files: vec![RepoPath::new("a.py")] };
        let (repo, target) = (sandbox.project().workspace.repo, SymbolRef::Name("load".to_owned()));
        let rename = repo.find_rename(&target, &removal, &CancelToken::default()).unwrap();
        assert_eq!(rename.unwrap().to, "fetch");
    }
}
