//! Reports quoted code that no longer matches the repository.

use super::{Rule, RuleContext, RuleInput, staleness};
use crate::model::{Finding, Level};

pub static RULE: Rule = Rule {
    name: "stale-snippet",
    level: Level::Warning,
    input: RuleInput::History,
    summary: "Quoted code matched the repository when the handoff was written, and no longer does.",
    explanation: "\
The names in the quoted code still exist, so a search would not reveal the change. The finding shows the current code.

| Quoted code | Reported when |
|---|---|
| `load(path, strict)`, `load(from:)`, `fn load() -> Store` | No definition has those parameters or that return type. A new optional parameter makes a quoted definition stale, but not a quoted call |
| `MAX_AGE = 300`, or `` `MAX_AGE` is 300 `` | The name is now set to a different literal, and nowhere to this one |
| `Store.load` | No file contains both names, and `load` did not move to a type named in the declaration of `Store` |
| `--force` | The code used to declare the flag, and no longer does |
| An expression, or a line of a code block | No file has the same tokens in that order. A block is reported once |

Layout, comments, quote marks, brackets and moves between files are ignored. The finding's level is
only info in a section about past work, and in a handoff that is unlikely to be resumed. There is no
fix, because the surrounding sentence may be wrong too.",
    check,
};

fn check(context: &RuleContext) -> Vec<Finding> {
    let handoff = context.handoff.handoff();
    let changes = context.evidence.changed_snippets(handoff);
    let findings = changes.into_iter().map(|(snippet, change)| {
        let (problem, current) = staleness::describe_snippet(handoff, snippet, change);
        let advice = match current {
            Some(current) => format!("{current}; update the line"),
            None => "Update the quoted code, or say that the code has changed".to_owned(),
        };
        let subject = handoff.text(&snippet.mention.location).to_owned();
        let finding = staleness::build_finding(&RULE, context, &snippet.mention, &change.removal);
        Finding { subject, ..finding }.with_message(problem, advice)
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::Sandbox;

    /// Returns the messages after `file` changes from `old` to `new`. In `new`, a line `=== NAME`
    /// starts another file.
    fn messages_after(text: &str, file: &str, old: &str, new: &str) -> Vec<String> {
        let repo = Sandbox::new();
        repo.write("HANDOFF.md", text);
        repo.write(file, old);
        repo.commit("Start");
        let mut files = new.split("=== ");
        repo.write(file, files.next().unwrap());
        files
            .filter_map(|file| file.split_once('\n'))
            .for_each(|(path, code)| repo.write(path, code));
        let commit = repo.commit("Change it");
        repo.commit("Later");
        let findings =
            repo.check().findings.into_iter().filter(|finding| finding.rule == "stale-snippet");
        findings
            .inspect(|finding| assert_eq!(finding.commit.as_ref(), Some(&commit)))
            .map(|finding| finding.message())
            .collect()
    }

    #[test]
    fn each_kind_of_finding_shows_the_current_code() {
        for (text, file, old, new, expected) in [
            (
                "`load(path)` reads it.",
                "a.py",
                "def load(self, path):\n",
                "def load(\n  self, path,\n  mode,\n):\n",
                "a.py:1 has `def load(self, path, mode):`",
            ),
            (
                "`Api.fetch(token:)`",
                "a.swift",
                "func fetch(token: T) {}",
                "func fetch(token: T, plan: P) {}",
                "plan: P",
            ),
            (
                "```rust\npub fn size() -> u32 {\n```",
                "a.rs",
                "pub fn size() -> u32 { 1 }",
                "pub fn size() -> u64 { 1 }",
                "-> u64",
            ),
            (
                "`fn open() -> Store`",
                "a.rs",
                "fn open() -> Store {}",
                "fn open() -> Result<Store> {}",
                "Result<Store>",
            ),
            (
                "`Save(DateTime)`",
                "a.cs",
                "  public void Save(DateTime at)\n{}",
                "  public void Save(DateTime at, int n)\n{}",
                "int n",
            ),
            (
                "`MAX_AGE = 300`",
                "a.rs",
                "const MAX_AGE: u64 = 300;",
                "const MAX_AGE: u64 = 600; // 300",
                "= 600;`",
            ),
            (
                "`maxAge` is 1000 ms.",
                "a.unheard",
                "val maxAge = 1_000",
                "val maxAge = 2000",
                "2000",
            ),
            (
                "`Store.flush` writes.",
                "a.ts",
                "class Store {\n  flush() {}\n}",
                "class Store {}\n=== b.ts\nclass Disk {\n  flush() {}\n}",
                "b.ts:2",
            ),
            (
                "Run `tool --force`.",
                "a.py",
                "p.add_argument(\"--force\")\nforce()",
                "force()",
                "`--force` no longer",
            ),
            (
                "```js\nconst total = price * count;\nshow(total + fee + tax);\n```",
                "a.js",
                "const total = price * count\nshow(total + fee + tax)",
                "const total = price + count\nshow(total - fee + tax)",
                "price + count",
            ),
        ] {
            let found = messages_after(text, file, old, new);
            assert!(found.len() == 1 && found[0].contains(expected), "{text}: {found:?}");
        }
    }

    #[test]
    fn equivalent_code_is_not_reported() {
        for (text, file, old, new) in [
            ("`load(path)`", "a.py", "def load(path): pass", "def load(path: str, mode=1): pass"),
            (
                "`load(path)`",
                "a.py",
                "def load(path): pass",
                "=== b.py\ndef load(\n  path,\n): pass",
            ),
            ("`load(file)`", "a.py", "def load(path): pass", "def load(path, mode): pass"),
            (
                "`load()`, and we replaced `load(path)` with it.",
                "a.py",
                "def load(path): pass",
                "def load(a, b): pass",
            ),
            ("`MAX_AGE = 300`", "a.py", "MAX_AGE = 300", "MAX_AGE = 5 * 60"),
            ("`LOG_NAME = 'a'`", "a.py", "LOG_NAME = 'a'", "LOG_NAME: str = \"a\""),
            (
                "`Store.flush`",
                "a.py",
                "class Store:\n  def flush(s): pass",
                "class Store(Base): pass\n=== b.py\nclass Base:\n  def flush(s): pass",
            ),
            ("`cargo build --release`", "a.py", "run([\"cargo\", \"--release\"])", "release()"),
            (
                "```js\nshow('a', total + fee)\n```",
                "a.js",
                "show('a', total + fee)",
                "=== b.js\nshow(\n  \"a\", // why\n  (total + fee),\n);",
            ),
            ("`load_all(path)`", "a.py", "def load_all(path): pass", "pass"),
        ] {
            assert_eq!(messages_after(text, file, old, new), [""; 0], "{text}");
        }
    }
}
