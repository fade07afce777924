//! Keeps facts about git's objects in a file, for later runs.
//!
//! Each fact is one line: a checksum, the hash of its key, and its value in JSON. Lines are only
//! appended, so processes can share the file without a lock. A line that is damaged or half written
//! fails its checksum, and is ignored. No failure is reported, because it only costs time.

use std::{
    cmp::Reverse,
    env,
    fs::{self, File},
    hash::BuildHasher,
    io::{Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{
    edit::overwrite_file,
    git::Git,
    text::{Span, regex},
};

const FOLDER: &str = "handoff-cache";
/// A file that would grow larger than this is cut down to its newest half.
const MAX_BYTES: usize = 8 << 20;
/// Each build of the program has a file of its own. Only the newest few are kept.
const MAX_FILES: usize = 4;

const CHECKSUM_LENGTH: usize = 16;
const KEY_LENGTH: usize = 32;

pub struct DiskCache {
    /// `None` if the cache is turned off.
    path: Option<PathBuf>,
    loaded: Mutex<Option<Arc<Lines>>>,
    unsaved: Mutex<String>,
}

#[derive(Default)]
struct Lines {
    bytes: Vec<u8>,
    /// The lines of each key, oldest first.
    by_key: FxHashMap<[u8; KEY_LENGTH], Vec<Span>>,
}

impl DiskCache {
    /// Chooses the file, but does not read it until a fact is asked for.
    pub fn new(git: &Git) -> Self {
        let is_off = env::var_os("HANDOFF_NO_CACHE").is_some_and(|it| !it.is_empty() && it != "0");
        let name = file_name(git).ok().filter(|_| !is_off);
        Self::at(name.map(|name| git.common_dir().join(FOLDER).join(name)))
    }

    fn at(path: Option<PathBuf>) -> Self {
        Self { path, loaded: Mutex::default(), unsaved: Mutex::default() }
    }

    /// Returns the values that were saved for `key`, newest first.
    pub fn get<V: DeserializeOwned>(&self, key: &impl Serialize) -> impl Iterator<Item = V> {
        let load = || {
            Arc::new(self.path.as_deref().and_then(|it| Lines::read(it).ok()).unwrap_or_default())
        };
        let lines = self.loaded.lock().get_or_insert_with(load).clone();
        let key = (!lines.by_key.is_empty()).then(|| hash_key(key));
        let spans = key.and_then(|key| lines.by_key.get(key.as_bytes()).cloned());
        spans.into_iter().flatten().rev().filter_map(move |span| {
            let (checksum, rest) = lines.bytes[span].split_at(CHECKSUM_LENGTH);
            let value =
                (checksum == compute_checksum(rest).as_bytes()).then(|| &rest[KEY_LENGTH..])?;
            serde_json::from_slice(value).ok()
        })
    }

    /// Adds a fact, which `get` returns once it has been saved.
    pub fn insert(&self, key: &impl Serialize, value: &impl Serialize) {
        if let Some(Ok(value)) = self.path.is_some().then(|| serde_json::to_string(value)) {
            let rest = hash_key(key) + &value;
            let checksum = compute_checksum(rest.as_bytes());
            // The line break comes first, so that it also ends a line that another process cut short.
            self.unsaved.lock().extend(["\n", &checksum, &rest]);
        }
    }

    /// Writes the new facts, unless `is_trusted` is false. The file is then read again when needed.
    pub fn flush(&self, is_trusted: bool) {
        let unsaved = std::mem::take(&mut *self.unsaved.lock());
        let Some(path) = self.path.as_ref().filter(|_| is_trusted && !unsaved.is_empty()) else {
            return;
        };
        *self.loaded.lock() = None;
        if let Err(error) = append(path, &unsaved) {
            tracing::debug!(path = %path.display(), "the cache was not saved: {error:#}");
        }
    }
}

impl Lines {
    fn read(path: &Path) -> Result<Self> {
        let metadata = path.symlink_metadata()?;
        ensure!(metadata.is_file(), "it is not a file");
        // Processes that append at the same moment can take the file past its limit.
        let length = metadata.len().min(2 * MAX_BYTES as u64);
        let mut bytes = Vec::with_capacity(length as usize + 1);
        File::open(path)?.take(length).read_to_end(&mut bytes)?;
        let mut by_key = FxHashMap::<_, Vec<_>>::default();
        for (before, end) in memchr::memchr_iter(b'\n', &bytes).chain([bytes.len()]).tuple_windows()
        {
            if let Some(key) =
                bytes[before + 1..end].get(CHECKSUM_LENGTH..).and_then(<[u8]>::first_chunk)
            {
                by_key.entry(*key).or_default().push(before + 1..end);
            }
        }
        Ok(Self { bytes, by_key })
    }
}

/// Names the file after everything that a fact depends on besides its key: the program, and what
/// changes how git's objects are read.
fn file_name(git: &Git) -> Result<String> {
    let program = env::current_exe()?.metadata()?;
    let overrides = git.history_overrides().iter().join(" ");
    Ok(hash_key(&(env!("CARGO_PKG_VERSION"), program.len(), program.modified()?, overrides)))
}

fn append(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().context("the path has no folder")?;
    let metadata = path.symlink_metadata().ok();
    fs::create_dir(folder).ok();
    ensure!(folder.symlink_metadata()?.is_dir(), "the folder is a link or a file");
    if metadata.is_none() {
        remove_old_files(folder)?;
    }
    // A link is replaced, like a full file, so that nothing outside the folder is ever written.
    let fits = |it: fs::Metadata| it.is_file() && it.len() + text.len() as u64 <= MAX_BYTES as u64;
    if metadata.map_or(text.len() <= MAX_BYTES, fits) {
        return Ok(File::options()
            .create(true)
            .append(true)
            .open(path)?
            .write_all(text.as_bytes())?);
    }
    let all =
        String::from_utf8_lossy(&Lines::read(path).unwrap_or_default().bytes).into_owned() + text;
    overwrite_file(path, &all[all.ceil_char_boundary(all.len().saturating_sub(MAX_BYTES / 2))..])
}

/// Makes room for one more file.
fn remove_old_files(folder: &Path) -> Result<()> {
    let own_name = regex!(r"^(?:[0-9a-f]{32}|\.handoff-writing-[0-9A-Za-z]+)$");
    let files = fs::read_dir(folder)?.flatten();
    let own = files.filter(|file| own_name.is_match(&file.file_name().to_string_lossy()));
    let newest =
        own.sorted_by_cached_key(|it| Reverse(it.metadata().and_then(|it| it.modified()).ok()));
    newest.skip(MAX_FILES - 1).for_each(|file| drop(fs::remove_file(file.path())));
    Ok(())
}

/// Keys are hashed, so that the file holds no text from a handoff.
fn hash_key(key: &impl Serialize) -> String {
    let digest: [u8; 32] =
        Sha256::digest(serde_json::to_vec(key).expect("a key is plain data")).into();
    format!("{:032x}", u128::from_be_bytes(digest.as_chunks().0[0]))
}

fn compute_checksum(bytes: &[u8]) -> String {
    format!("{:016x}", FxBuildHasher.hash_one(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    fn save(path: &Path, key: &str, value: &str) {
        let cache = DiskCache::at(Some(path.to_owned()));
        cache.insert(&key, &value);
        cache.flush(true);
    }

    fn load(path: &Path, key: &str) -> Vec<String> {
        DiskCache::at(Some(path.to_owned())).get(&key).collect()
    }

    #[test]
    fn damage_to_any_byte_loses_facts_but_never_changes_one() {
        let folder = Sandbox::without_git();
        let path = folder.root.join("cache/file");
        save(&path, "a", "old");
        save(&path, "a", "new");
        assert_eq!(load(&path, "a"), ["new", "old"]);
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[at] ^= 1;
            fs::write(&path, damaged).unwrap();
            let values = load(&path, "a");
            assert!(values.len() < 2 && values.iter().all(|it| it == "old" || it == "new"), "{at}");

            fs::write(&path, &whole[..at]).unwrap();
            save(&path, "b", "later");
            assert_eq!(load(&path, "b"), ["later"]);
        }
    }

    #[test]
    fn a_full_file_keeps_its_newest_facts() {
        let folder = Sandbox::without_git();
        let (path, value) = (folder.root.join("cache/file"), "x".repeat(MAX_BYTES / 5));
        for key in ["1", "2", "3", "4", "5"] {
            save(&path, key, &value);
            assert!(path.metadata().unwrap().len() <= MAX_BYTES as u64);
        }
        assert_eq!(["1", "5"].map(|key| load(&path, key).len()), [0, 1]);
    }

    #[test]
    fn only_the_files_of_a_few_builds_are_kept() {
        let folder = Sandbox::without_git();
        folder.write("cache/notes.txt", "Not ours.");
        for build in 0..10 {
            save(&folder.root.join("cache").join(hash_key(&build)), "a", "b");
        }
        assert_eq!(fs::read_dir(folder.root.join("cache")).unwrap().count(), MAX_FILES + 1);
        assert_eq!(folder.read("cache/notes.txt"), "Not ours.");
    }

    #[cfg(unix)]
    #[test]
    fn nothing_is_written_through_a_link() {
        let folder = Sandbox::without_git();
        folder.write("cache/other", "Precious.");
        let path = folder.root.join("cache/file");
        std::os::unix::fs::symlink("other", &path).unwrap();
        save(&path, "a", "b");
        assert_eq!(folder.read("cache/other"), "Precious.");
        assert_eq!(load(&path, "a"), ["b"]);
    }
}
