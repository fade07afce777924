#!/usr/bin/env python3
"""Times a release binary against ripgrep, and prints the first table of docs/speed.md. For Linux.

speed.py BINARY CLONE...

Each clone must be of a Rust project with over 1,500 commits, and is left unchanged. A generated tree
is measured too. Needs rg and GNU time, and compares with marksman if that is on the PATH.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from editor import Editor
from timing import Ruler, Timing, clear_cache, measure, use_scratch_home
from trees import REMOVALS, SHAPES, Tree, generate, git

EDITS = 10_000
PAUSE = 0.05
# The seconds in which the search for the last edit ends.
SETTLING = 4
TYPED = " It calls `brand_new_helper` and `other_thing_{}` twice."
CHECK = ["check", "--output-format=json"]


def percentile_95(seconds):
    return statistics.quantiles(seconds, n=20)[-1]


def typing(editor, lines, pause):
    """Types a sentence at the end of each line, and yields the latency of each keystroke."""
    for line in lines:
        for character in TYPED.format(line):
            end = len(editor.lines[line])
            yield editor.replace(line, end, end, character)
            time.sleep(pause)


def marksman(tree, file):
    """Times marksman. It publishes only changes, so each keystroke breaks or fixes a link."""
    if not shutil.which("marksman"):
        return "not installed"
    file.write_text("[[#absent]]\n[[#state]]\n" + file.read_text())
    with Editor(["marksman", "server"], tree.folder, file) as editor:
        edits = [(1, 8, 8, "x"), (1, 8, 9, "")] * 20
        return (
            f"{percentile_95([editor.replace(*edit) for edit in edits]) * 1000:.0f} ms"
        )


def in_editor(binary, tree, file, ruler):
    with Editor([binary, "lsp"], tree.folder, file) as editor:
        unit = ruler.unit()
        keys = percentile_95(list(typing(editor, range(300, 305), PAUSE)))
        cells = {
            "Keystroke to diagnostics in 800 lines, 95th percentile | 0.2": Timing(
                keys, keys / unit
            )
        }
        for what in ["hover", "completion"]:
            places = [(what, line, 7) for line in range(10, 50)]
            seconds = [editor.time_request(*place) for place in places * 2]
            warm = statistics.median(filter(None, seconds[len(places) :]))
            cells[f"{what.title()}, once warm | 0.05"] = Timing(warm, warm / unit)
        before = editor.megabytes()
        for number in range(EDITS):
            editor.replace(400, 0, len(editor.lines[400]), f"- `name_{number}` is new.")
        time.sleep(SETTLING)
        cells[f"Server memory then, after {EDITS:,} edits (and its peak) | 100 MB"] = (
            f"{before} MB, {editor.megabytes()} MB ({editor.megabytes('VmHWM')} MB)"
        )
    return cells | {"A keystroke in marksman | ": marksman(tree, file)}


def with_old_handoff_open(binary, tree, file):
    """Measures the server's memory once it has shown the removals, the verdict and a completion."""
    clear_cache(tree.folder)
    with Editor([binary, "lsp"], tree.folder, file) as editor:
        while sum(it["code"] == "stale-identifier" for it in editor.latest) < REMOVALS:
            editor.diagnostics()
        assert editor.request(
            "textDocument/codeLens", {"textDocument": editor.document}
        )
        assert editor.time_request("completion", 100, 7)
        return f"{editor.megabytes()} MB ({editor.megabytes('VmHWM')} MB)"


def measure_recent(binary, tree, tiny):
    recent = tree.commits_ago(20)
    names = tree.names(recent, 200)
    ruler, check = Ruler(tree.folder, names), [binary, *CHECK]
    cells = {"One pass of ripgrep | ": f"{ruler.unit() * 1000:.0f} ms"}
    cells["ripgrep for one word that no file has | "] = ruler.time(
        ["rg", "--fixed-strings", "--quiet", "qzjx_no_such_word", "."]
    )
    cells["`check` with no handoff | "] = ruler.time(check)
    tiny.write([(tiny.history[0], names, 250)])
    (tiny.folder / "code.rs").write_text("\n".join(names))
    cells["`check` of 200 names, with next to no tree | "] = ruler.time(
        check, folder=tiny.folder
    )
    tree.write([(recent, names, 250)])
    cells["Cold `check`, 200 names, 20 commits old | 1"] = ruler.time(check)
    cells["`git log --raw` for the 512 commits that a missing name is sought in | "] = (
        ruler.time(["git", "log", "--raw", "--no-renames", "--max-count=512"])
    )
    cells["Cold `brief`, the same handoff | "] = ruler.time([binary, "brief"])
    return cells | in_editor(binary, tree, tree.write([(recent, names, 800)]), ruler)


def measure_old(binary, tree):
    old = tree.commits_ago(1500)
    names = tree.names(old, 200, REMOVALS)
    file, ruler, check = (
        tree.write([(old, names, 250)]),
        Ruler(tree.folder, names),
        [binary, *CHECK],
    )
    checks = {
        "Cold `check`, 1,500 commits old, 60 removals | 5": ruler.time(check),
        "The same again | 1.5": ruler.time(check, prepare=lambda _: None),
        "The same after one more commit | 1.5": ruler.time(
            check, prepare=lambda _: tree.commit_an_edit()
        ),
    }
    cold, warm, later = (json.loads(it.output)["findings"] for it in checks.values())
    assert cold == warm == later and sum(bool(it["commit"]) for it in cold) == REMOVALS
    git(tree.folder, "reset", "--hard", tree.history[0])
    tree.refresh_index()
    return checks | {
        "Cold `brief`, 1,500 commits old | 6": ruler.time([binary, "brief"]),
        "`git log -S` in the Rust files, for one of those 60 names | ": ruler.time(
            [
                "git",
                "log",
                "--no-renames",
                f"-S{names[0]}",
                f"{old}..HEAD",
                "--",
                "*.rs",
            ]
        ),
        "Server memory with that handoff open (and its peak) | 100 MB": with_old_handoff_open(
            binary, tree, file
        ),
    }


def measure_many(binary, tree):
    pool = tree.names(tree.commits_ago(200), 2000)
    bases = [tree.commits_ago(20 + age * 20) for age in range(10)]
    tree.write(
        [(bases[(199 - n) // 20], pool[n * 10 : n * 10 + 50], 250) for n in range(200)]
    )
    timing = Ruler(tree.folder, pool).time([binary, *CHECK, "--all"])
    assert len(json.loads(timing.output)["files"]) == 200
    cells = {"Cold `check --all`, 200 handoffs, 2,000 names | 10": timing}
    event = json.dumps(
        {"hook_event_name": "SessionStart", "cwd": str(tree.folder)}
    ).encode()
    for shape in SHAPES:
        timings = {}
        for count in [100, 1000]:
            tree.commit_sessions(shape, count, pool)
            timings[count] = Ruler(tree.folder, pool[:200]).time(
                [binary, "hook"], event
            )
            assert b"HANDOFF_work-" in timings[count].output
        growth = timings[1000].seconds / timings[100].seconds
        cells[f"Cold start hook, 1,000 handoffs, {shape} | 10, × 11"] = (
            f"{timings[1000]}, × {growth:.1f}"
        )
    return cells


def measure_edit_hook(binary, tree):
    cells = {}
    edit = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Edit",
        "cwd": str(tree.folder),
    }
    for kind, file in [("code", "src/main.rs"), ("other Markdown", "notes.md")]:
        (tree.folder / "notes.md").write_text("# Notes\n\nSome words.\n" * 100)
        event = json.dumps(edit | {"tool_input": {"file_path": file}}).encode()
        seconds = measure([binary, "hook"], tree.folder, event)[0]
        cells[f"`hook` after an edit of {kind} | 20 ms"] = f"{seconds * 1000:.1f} ms"
    return cells


def main():
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    binary, *clones = (Path(path).resolve() for path in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        use_scratch_home(scratch)
        for clone in clones:
            git(scratch, "clone", "--shared", clone, clone.name)
        generate(scratch / "generated", 10_000, 1520)
        generate(scratch / "tiny", 3, 0)
        columns = {}
        for title in [*(clone.name for clone in clones), "generated"]:
            tree = Tree(scratch / title)
            tree.refresh_index()
            columns[title] = (
                measure_recent(binary, tree, Tree(scratch / "tiny"))
                | measure_old(binary, tree)
                | measure_edit_hook(binary, tree)
                | measure_many(binary, tree)
            )
            print(f"Measured {title}.", file=sys.stderr)
        print(
            f"| Work | Aim | {' | '.join(columns)} |\n|---|---|{'---|' * len(columns)}"
        )
        for row in columns["generated"]:
            print(f"| {row} | {' | '.join(str(it[row]) for it in columns.values())} |")


if __name__ == "__main__":
    main()
