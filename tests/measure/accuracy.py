#!/usr/bin/env python3
"""Scores `handoff check` on the real history of clones, which are left unchanged. Needs Pygments.

accuracy.py BINARY CLONE[:COMMITS]...

Writes a handoff about the code as it was COMMITS ago (1,500 unless given), and checks it at HEAD.
The expected results come from git and Pygments' lexers, independently of handoff.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String

SAMPLE = 300
RENAMES_SHOWN = 50
CODE = (".rs", ".py", ".go", ".ts", ".tsx", ".js", ".mjs", ".swift", ".cs", ".java")
PROSE = (".md", ".txt", ".rst", ".adoc")
WORD = re.compile(r"[A-Za-z_]\w*")
DEFINITION = re.compile(
    r"\b(?:fn|def|func|function|class|struct|enum|trait|interface|const) +(\w{6,})"
)
CODE_SHAPED = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]")


class Clone:
    def __init__(self, folder):
        self.folder = folder
        self.words = cache(self.words)

    def git(self, *arguments):
        command = ["git", "-c", "core.quotePath=false", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, check=False
        )
        return done.stdout.decode(errors="replace")

    def files(self, commit):
        rows = self.git("ls-tree", "-r", commit).splitlines()
        return {row.split("\t")[1]: row.split()[2] for row in rows if " blob " in row}

    def words(self, path, blob):
        """Returns two sets: the file's words in code, and its words in strings or data."""
        text = self.git("cat-file", "blob", blob)
        if not path.endswith(CODE):
            return set(), set() if path.endswith(PROSE) else set(WORD.findall(text))
        code, other = set(), set()
        for kind, token in get_lexer_for_filename(path).get_tokens(text):
            if (
                kind in Comment.Preproc
                or kind not in Comment
                and kind not in String.Doc
            ):
                (other if kind in String else code).update(WORD.findall(token))
        return code, other

    def has_name(self, commit, name):
        for hit in self.git("grep", "-Iwl", name, commit).splitlines():
            blob = self.git("rev-parse", hit).strip()
            if any(name in words for words in self.words(hit.split(":", 1)[1], blob)):
                return True
        return False

    def commits_ago(self, count):
        history = self.git("rev-list", "--first-parent", "HEAD").split()
        for commit in history:
            since = int(self.git("rev-list", "--count", f"{commit}..HEAD"))
            if since >= count:
                break
        return commit, since


def sample_names(clone, old):
    """Returns the removed and the kept names, among those defined in files changed since `old`.

    A name that remains only in a string, a data file or a file name is in neither list.
    """
    now, code, other = clone.files("HEAD"), set(), set()
    for path, blob in now.items():
        code_words, other_words = clone.words(path, blob)
        code |= code_words
        other |= other_words | set(WORD.findall(path))
    defined = {}
    for path, blob in clone.files(old).items():
        if path.endswith(CODE) and now.get(path) != blob:
            names = set(DEFINITION.findall(clone.git("cat-file", "blob", blob)))
            defined.update(
                {name: (path, blob) for name in names if CODE_SHAPED.search(name)}
            )
    names = sorted(defined)
    random.Random(1).shuffle(names)
    removed = [name for name in names if name not in code and name not in other]
    removed = [name for name in removed if name in clone.words(*defined[name])[0]]
    return removed[:SAMPLE], [name for name in names if name in code][:SAMPLE]


def changed_pair(clone, old, name, new):
    """Returns a removed line with the old name and an added line with the new name."""
    diff = clone.git("diff", "--unified=0", old, "HEAD", f"-G{name}|{new}").splitlines()

    def best(sign, word):
        lines = [it for it in diff if it[:1] == sign and word in WORD.findall(it)]
        defining = [it for it in lines if word in DEFINITION.findall(it)]
        return " ".join((defining or lines or [sign])[0].split())[:130]

    return f"    {best('-', name)}\n    {best('+', new)}"


def score(binary, clone, count):
    old, since = clone.commits_ago(count)
    removed, kept = sample_names(clone, old)
    lines = "".join(f"- `{name}` works.\n" for name in sorted(removed + kept))
    path = clone.folder / "HANDOFF_accuracy.md"
    path.write_text(f"# Accuracy\n\nCommit: {old}\n\n## State\n\n{lines}")
    command = [binary, "check", path, "--output-format", "json"]
    report = json.loads(
        subprocess.run(command, capture_output=True, check=False).stdout
    )
    stale = {
        it["subject"]: it
        for it in report["findings"]
        if it["rule"] == "stale-identifier"
    }
    reported = {it["subject"] for it in report["findings"]}

    def has_right_commit(name):
        commit = stale[name]["commit"]
        return (
            commit
            and clone.has_name(f"{commit}^", name)
            and not clone.has_name(commit, name)
        )

    found = [name for name in removed if name in stale]
    wrong_commit = [name for name in found if not has_right_commit(name)]
    print(
        f"  over {since} commits, {len(found)} of {len(removed)} removed names were found, "
        f"{len(found) - len(wrong_commit)} with the right commit\n"
        f"  missed: {sorted(set(removed) - set(found))}\n  wrong commit: {wrong_commit}\n"
        f"  reported, of {len(kept)} kept names: {sorted(reported & set(kept))}"
    )
    offers = [
        (name, new)
        for name in found
        for new in re.findall(r"It is now `(.*?)`", stale[name]["message"])
    ]
    print(f"  {len(offers)} renames were offered as certain:")
    for name, new in offers[:RENAMES_SHOWN]:
        print(changed_pair(clone, old, name, new))


def main():
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for argument in sys.argv[2:]:
        source, _, count = argument.partition(":")
        print(Path(source).name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(
                ["git", "clone", "--quiet", "--shared", source, scratch], check=True
            )
            score(Path(sys.argv[1]).resolve(), Clone(Path(scratch)), int(count or 1500))


if __name__ == "__main__":
    main()
