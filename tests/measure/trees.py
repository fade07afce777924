"""The repositories and handoffs that the speed benchmark runs on."""

import random
import subprocess

REMOVALS = 60
DEFINITION = r"\bfn [a-z]+_[a-z0-9_]{6,}"


def git(folder, *arguments, stdin=None):
    done = subprocess.run(
        ["git", *arguments], cwd=folder, input=stdin, capture_output=True, check=False
    )
    return done.stdout.decode(errors="replace")


def generate(folder, files, commits):
    """Each file has 100 lines, each commit edits three files, and one in ten renames a function."""
    rng, renamed, edits = random.Random(1), set(), {}

    def entry(n):
        name = f"parse_item_{n}" + "_checked" * (n in renamed)
        functions = [
            f"/// Reads part {k}.\npub fn {name if k == 0 else f'read_part_{n}_{k}'}(input: &str) -> usize {{\n"
            f"    input.len() + {edits.get(n, 0) * (k == 19) + k * n}\n}}\n\n"
            for k in range(20)
        ]
        text = "".join(functions)
        return f"M 644 inline src/m{n % 10}/p{n // 100}/f{n}.rs\ndata {len(text)}\n{text}\n"

    script = []
    for number in range(commits + 1):
        changed = rng.sample(range(files), 3) if number else range(files)
        edits.update({n: number for n in changed})
        renamed.update(changed[: number % 10 == 5])
        script.append(
            f"commit refs/heads/main\ncommitter test <test@example.invalid> {1700000000 + number * 600} +0000\n"
            f"data 6\nChange\n{''.join(map(entry, changed))}"
        )
    git(folder.parent, "init", "-b", "main", folder)
    git(folder, "fast-import", "--quiet", stdin="".join(script).encode())
    git(folder, "gc", "--quiet")
    git(folder, "reset", "--hard")


class Tree:
    def __init__(self, folder):
        self.folder = folder
        self.history = git(folder, "rev-list", "--first-parent", "HEAD").split()
        self.now = self.defined("HEAD")
        self.notes = folder / "handoffs"

    def defined(self, commit):
        found = git(self.folder, "grep", "-hoP", DEFINITION, commit, "--", "*.rs")
        return {line.split()[-1] for line in found.splitlines()}

    def commits_ago(self, count):
        for commit in self.history:
            if int(git(self.folder, "rev-list", "--count", f"{commit}..HEAD")) >= count:
                break
        return commit

    def names(self, commit, count, removals=0):
        """Returns `count` function names from the commit, of which `removals` no longer exist."""
        then, rng = self.defined(commit), random.Random(1)
        gone = sorted(then - self.now)
        rng.shuffle(gone)
        gone = (name for name in gone if not git(self.folder, "grep", "-lw", name))
        gone = [name for _, name in zip(range(removals), gone)]
        return gone + rng.sample(sorted(then & self.now), count - len(gone))

    def write(self, handoffs):
        """Writes a chain of handoffs, each given as its commit, its names and its line count."""
        self.notes.mkdir(exist_ok=True)
        for old in self.notes.iterdir():
            old.unlink()
        for number, (commit, names, length) in enumerate(handoffs):
            lines = [f"- `{name}` handles its part." for name in names]
            lines += [
                f"- Run {n} took 4 ms on the small sample."
                for n in range(length - len(names) - 12)
            ]
            parent = f"`h{number - 1:03}.md`" if number else "none"
            text = (
                f"# Work {number}\n\nCommit: {commit}\nParent: {parent}\n\n## State\n\n"
                + "\n".join(lines)
                + "\n\n## Next steps\n\n1. Measure it.\n"
            )
            (self.notes / f"h{number:03}.md").write_text(text)
        return self.notes / "h000.md"
