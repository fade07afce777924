"""The repositories and handoffs that the speed benchmark runs on."""

import random
import subprocess
import time

REMOVALS = 60
SHAPES = ["all live", "all but one archived", "one chain"]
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

    def commit(self, files):
        """Commits each (path, text) on top of the original HEAD, in one commit for each."""
        start = int(git(self.folder, "log", "-1", "--format=%ct", self.history[0]))
        script = [f"reset refs/heads/benchmark\nfrom {self.history[0]}\n"]
        for number, (path, text) in enumerate(files, 1):
            script.append(
                f"commit refs/heads/benchmark\ncommitter test <test@example.invalid> {start + number * 600} +0000\n"
                f"data 6\nChange\nM 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
            )
        stdin = "".join(script).encode()
        git(self.folder, "fast-import", "--quiet", "--force", stdin=stdin)
        git(self.folder, "reset", "--hard", "benchmark")
        self.refresh_index()

    def commit_an_edit(self):
        """Adds a line to a source file, and commits that."""
        path = git(self.folder, "ls-files", "*.rs").splitlines()[0]
        with (self.folder / path).open("a") as file:
            file.write("const ONE_MORE: usize = 1;\n")
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        git(
            self.folder,
            *identity,
            "-c",
            "maintenance.auto=false",
            "commit",
            "--message",
            "Change",
            path,
        )

    def refresh_index(self):
        """Git rereads files that are as new as the index. This refreshes it, as normal use would."""
        time.sleep(1)
        git(self.folder, "status")

    def commit_sessions(self, shape, count, pool):
        """Replaces the handoffs with `count` committed ones in the chain format."""
        self.write([])
        handoffs = (session(shape, number, count, pool) for number in range(count))
        self.commit(handoffs)


def session(shape, number, count, pool):
    """Returns the path and the text of a handoff with 50 names and 250 lines."""
    is_linked = shape == "one chain"
    is_archived = shape == "all but one archived" and number < count - 1
    parent = f"`HANDOFF_work-{number - 1}.md`" if is_linked and number else "none"
    chain = f"`work` seq `{number + 1}`" if is_linked else f"`work-{number}` seq `1`"
    names = random.Random(number).sample(pool, 50)
    sections = {
        "The Goal": [f"Make part {number} of the work fast."],
        "Where We Are": [f"- `{name}` handles its part." for name in names],
        "What We Tried": [
            f"- A lock around step {n}, which was slow." for n in range(5)
        ],
        "Key Decisions": [f"- Keep queue {number} small, because it is copied."],
        "Evidence & Data": [
            f"- Run {n} took {number} ms on the small sample." for n in range(160)
        ],
        "Where We're Going": ["1. Measure it.", f"2. Split `{names[0]}` in two."],
        "Open Questions": ["None"],
        "Quick Start for Next Session": ["Next action: measure it."],
    }
    text = f"# Work {number}\n\n**Status:** IN PROGRESS\n**Chain:** {chain}\n**Parent:** {parent}\n"
    for title, lines in sections.items():
        text += f"\n## {title}\n\n" + "\n".join(lines) + "\n"
    folder = "plans/handoffs/archive" if is_archived else "plans/handoffs"
    return f"{folder}/HANDOFF_work-{number}.md", text
