//! Recognises, by their paths, new files that should not be committed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{MoveDetector, Repo};
use crate::{
    git::StatusEntry,
    text::{path::RepoPath, regex},
};

/// A new folder with this many files was most likely written by a program, whatever it is called.
const MANY_FILES: usize = 100;

/// A folder with a name such as `build` may be source, but probably not with this many new files.
const SEVERAL_FILES: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnwantedFile {
    /// A file of the kind that holds credentials or one person's settings.
    Private,
    /// A log, a backup, an editor's swap file, a compiled file or a local database.
    Scratch,
    /// The file is in this folder of build output, caches or installed packages.
    Generated(RepoPath),
    /// The file is in this folder, which has the size or name of build output but may be source.
    MaybeGenerated(RepoPath),
}

impl UnwantedFile {
    /// Classifies a file by its path alone.
    pub fn from_path(path: &RepoPath) -> Option<Self> {
        let generated = path.ancestors().find(is_output_folder);
        generated.map(Self::Generated).or_else(|| Self::from_file_name(path))
    }

    fn from_file_name(path: &RepoPath) -> Option<Self> {
        if is_private(path) {
            return Some(Self::Private);
        }
        is_scratch(path).then_some(Self::Scratch)
    }

    pub fn folder(&self) -> Option<&RepoPath> {
        match self {
            Self::Generated(folder) | Self::MaybeGenerated(folder) => Some(folder),
            Self::Private | Self::Scratch => None,
        }
    }
}

/// Classifies the entries of a status. A file in HEAD was added on purpose, so it is never unwanted.
pub struct UnwantedFileClassifier<'a> {
    /// The number of new files under each folder that HEAD does not have.
    new_folders: FxHashMap<RepoPath, usize>,
    /// New files that were only moved here from another folder.
    moved: FxHashSet<&'a RepoPath>,
    /// Folders with a file that marks them as a cache or a Python environment.
    marked_folders: FxHashSet<RepoPath>,
}

impl<'a> UnwantedFileClassifier<'a> {
    pub fn new(repo: &Repo, status: &'a [StatusEntry], moves: &MoveDetector) -> Self {
        let new_files = || status.iter().filter(|entry| entry.is_new()).map(|entry| &entry.path);
        let marks =
            new_files().filter(|path| matches!(path.file_name(), "pyvenv.cfg" | "CACHEDIR.TAG"));
        let marked_folders: FxHashSet<_> = marks.map(RepoPath::parent).collect();
        let moved: FxHashSet<_> = new_files().filter(|it| moves.has_changed_folder(it)).collect();
        let mut new_folders = FxHashMap::default();
        for folder in new_files().filter(|path| !moved.contains(path)).flat_map(RepoPath::ancestors)
        {
            *new_folders.entry(folder).or_default() += 1;
        }
        new_folders.retain(|folder, _| match &repo.history {
            // If HEAD is unreadable, treat the folder as new, so build output is not committed.
            Some(history) => !history.exists_in_head(folder).unwrap_or(false),
            // Before the first commit every folder is new, so only a name or marker file counts.
            None => {
                is_output_folder(folder) || may_be_output(folder) || marked_folders.contains(folder)
            }
        });
        Self { new_folders, moved, marked_folders }
    }

    pub fn classify(&self, entry: &StatusEntry) -> Option<UnwantedFile> {
        let path = &entry.path;
        if !entry.is_new() || self.moved.contains(path) {
            return None;
        }
        let new_folders =
            || path.ancestors().filter_map(|it| Some((*self.new_folders.get(&it)?, it)));
        let is_suspect = |(count, folder): &(usize, RepoPath)| {
            let is_at_top = folder.components().count() == 1;
            *count >= MANY_FILES || may_be_output(folder) && (is_at_top || *count >= SEVERAL_FILES)
        };
        let generated =
            new_folders().find(|(_, it)| is_output_folder(it) || self.marked_folders.contains(it));
        // Report the innermost folder that may be build output, to spare source code next to it.
        let suspect =
            || Some(UnwantedFile::MaybeGenerated(new_folders().filter(is_suspect).last()?.1));
        let generated = generated.map(|(_, folder)| UnwantedFile::Generated(folder));
        generated.or_else(|| UnwantedFile::from_file_name(path)).or_else(suspect)
    }
}

fn is_output_folder(folder: &RepoPath) -> bool {
    let pattern = regex!(
        r"(?x-u)(?:^|/)(?:
            node_modules|bower_components|\.pnpm-store|site-packages|\.?venv|__pycache__|htmlcov
          | [A-Za-z0-9_.-]+\.egg-info|\.(?:mypy|pytest|ruff)_cache|\.tox|\.ipynb_checkpoints
          | dist|_build|_site|\.(?:next|nuxt|output|svelte-kit|turbo|parcel-cache|angular|nyc_output)
          | \.(?:cache|gradle|terraform|dart_tool|zig-cache|build)|zig-out|DerivedData|CMakeFiles
          | cmake-build-[a-z]+|playwright-report|test-results|target/(?:debug|release|classes|doc)
          | (?:bin|obj)/(?:Debug|Release)
        )$"
    );
    pattern.is_match(folder.as_str())
}

fn may_be_output(folder: &RepoPath) -> bool {
    let names =
        ["build", "out", "output", "target", "obj", "coverage", "tmp", "temp", "logs", "scratch"];
    names.contains(&folder.file_name())
}

fn is_private(path: &RepoPath) -> bool {
    let pattern = regex!(
        r"(?xi-u)(?:^|/)(?:
            \.env(?:[._-][a-z0-9._-]+)?|\.envrc|\.dev\.vars|\.secrets?|\.vault[_-]?pass(?:word)?(?:\.txt)?
          | \.npmrc|\.pypirc|[._]netrc|\.pgpass|\.my\.cnf|\.htpasswd|\.git-credentials|\.s3cfg|\.boto
          | \.dockercfg|\.docker/config\.json|\.kube/config|kubeconfig(?:\.ya?ml)?|\.[a-z]+_history
          | id_(?:rsa|dsa|ecdsa|ed25519)(?:_[a-z0-9_-]+)?|local_settings\.py|local\.properties
          | \.?(?:credentials?|secrets?|passwords?|cookies|tokens?)(?:\.txt)?|(?:auth|token)\.json
          | \.?(?:[a-z0-9-]+[._-])*(?:credentials|secrets|client_secret[a-z0-9_.-]*|service[_-]?account(?:[_-]?key)?)
              (?:\.[a-z]+)?\.(?:json|ya?ml|toml|ini|conf|cfg|properties|xml|csv|txt)
          | (?:terraform|secrets?|[a-z0-9_-]+\.auto)\.tfvars|token\.pickle|local\.settings\.json
          | \.[a-z0-9_-]*(?:token|api[_-]?key)|[a-z0-9_-]*(?:token|api[_-]?key)\.txt|(?:deploy|ssh|private)[_-]key
          )$
        | (?:^|/)\.(?:ssh|aws|gnupg|secrets)/
        | \.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|ovpn|tfstate|tfstate\.backup)$
        | \.local(?:\.(?:json|ya?ml|toml|ini|conf|md))?$"
    );
    let is_example =
        regex!(r"(?i-u)[._-](?:example|sample|template|dist|schema|defaults?)(?:\.|$)");
    // Translations and source files may be named like a private file, but are not private.
    let is_source =
        regex!(r"(?i-u)(?:^|/)(?:locales?|i18n|lang|translations|messages)/|\.(?:[jt]s|py)$");
    pattern.is_match(path.as_str())
        && !is_example.is_match(path.file_name())
        && (!is_source.is_match(path.as_str()) || path.file_name() == "local_settings.py")
}

fn is_scratch(path: &RepoPath) -> bool {
    let pattern = regex!(
        r"(?xi)
            \.(?:log(?:\.[0-9]+)?(?:\.gz)?|orig|rej|bak|backup|old|save|tmp|temp|sw[a-p]|pid|stackdump)$
          | \.(?:py[co]|o|class|tsbuildinfo|dmp|h?prof|cpuprofile|heapsnapshot|har)$
          | \.(?:db|sqlite3?)(?:-wal|-shm|-journal)?$
          | ~$ | ^\#.*\#$ | ^(?:\.\#|~\$|\._)
          | ^(?:nohup\.out|a\.out|core\.[0-9]+|perf\.data|\.DS_Store|Thumbs\.db|desktop\.ini|\.coverage)$
          | ^(?:dump\.rdb|\.(?:es|style)lintcache|\.aider\.(?:chat|input)\..*)$
          | ^(?:(?:tmp|temp)[0-9]*\.(?:txt|md|json)|scratch[0-9]*\.(?:txt|md|json|py|js|sh|sql))$
          # As files, these are links to another work tree's packages.
          | ^(?:node_modules|\.?venv)$
          | _(?-i:BACKUP|BASE|LOCAL|REMOTE)_[0-9]+(?:\.|$)"
    );
    let is_test_data = regex!(r"(?-u:(?:^|/)(?:fixtures|testdata)/).*\.(?:log|db|sqlite3?|har)$");
    (pattern.is_match(path.file_name()) || path.as_str().ends_with(".idea/workspace.xml"))
        && !is_test_data.is_match(path.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(paths: &str, expected: Option<UnwantedFile>) {
        for path in paths.split_whitespace() {
            assert_eq!(UnwantedFile::from_path(&RepoPath::new(path)), expected, "{path}");
        }
    }

    #[test]
    fn private_and_scratch_files_are_recognised_by_name() {
        assert_all(
            ".env api/.env.production staging.env .pypirc tls/site.key id_ed25519 .aws/config \
             k8s/db-secrets.yml client_secret_12.apps.json .claude/settings.local.json \
             .vault-token maps_api_key.txt deploy_key prod.auto.tfvars",
            Some(UnwantedFile::Private),
        );
        assert_all(
            "run.log run.log.1 a.rs.orig .a.rs.swp a.rs~ #a.rs# nohup.out dev.sqlite3 a_BASE_41.rs \
             web/node_modules heap.hprof .idea/workspace.xml",
            Some(UnwantedFile::Scratch),
        );
        assert_all("web/dist/a/b.js", Some(UnwantedFile::Generated(RepoPath::new("web/dist"))));
    }

    #[test]
    fn source_with_a_similar_name_is_not_unwanted() {
        assert_all(
            ".env.example secrets.sample.yaml src/credentials.rs src/env.ts src/log.rs id_rsa.pub \
             src/keys.py locales/en/auth.json docs/secrets.md src/core.c src/distance/a.rs tokens.json \
             bin/get-token tests/fixtures/crash.log",
            None,
        );
    }
}
