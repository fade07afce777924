#!/usr/bin/env python3
"""Times each command on a usual input and on ten times that, and prints the table of docs/speed.md.

growth.py BINARY

Needs GNU time. Everything is generated. Commands that would write are run with --dry-run.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import measure, use_scratch_home
from trees import Tree, generate, git

NAMES = [f"read_part_{n}_{k}" for n in range(100) for k in range(1, 20)]


def create(folder, files=1000, commits=150):
    generate(folder, files, commits)
    tree = Tree(folder)
    tree.refresh_index()
    return tree


def plain_handoff(number, lines):
    points = (
        f"- `{NAMES[(number + n) % len(NAMES)]}` took {n} ms."
        for n in range(lines // 2)
    )
    decisions = (f"- Keep queue {number} of part {n} small." for n in range(lines // 2))
    sections = {
        "Goal": ["Be fast."],
        "State": points,
        "Decisions": decisions,
        "Next steps": ["1. Measure it."],
    }
    return "# Work\n" + "".join(
        f"\n## {title}\n\n" + "\n".join(body) + "\n" for title, body in sections.items()
    )


def with_old_handoff(tree):
    tree.write([(tree.history[-1], tree.names(tree.history[-1], 200, 10), 250)])


def with_files(folder, scale):
    with_old_handoff(create(folder, files=1000 * scale))


def with_commits(folder, scale):
    with_old_handoff(create(folder, commits=150 * scale))


def with_lines(folder, scale):
    create(folder).commit([("HANDOFF.md", plain_handoff(0, 250 * scale))])


def with_versions(folder, scale):
    create(folder).commit(
        ("HANDOFF.md", plain_handoff(n, 250)) for n in range(30 * scale)
    )


def with_chain(folder, scale):
    create(folder).commit_sessions("one chain", 20 * scale, NAMES)


def with_worktrees(folder, scale):
    with_lines(folder, 1)
    for number in range(3 * scale):
        git(folder, "worktree", "add", "-b", f"work-{number}", f"{folder}-{number}")


def with_transcript(folder, scale):
    with_lines(folder, 1)
    with (folder / ".git/session.jsonl").open("w") as file:
        for n in range(1000 * scale):
            call = {
                "type": "tool_use",
                "id": f"t{n}",
                "name": "Bash",
                "input": {"command": f"cargo test part_{n}"},
            }
            result = {
                "type": "tool_result",
                "tool_use_id": f"t{n}",
                "content": "test a ... ok\n" * 120,
            }
            turn = [
                ("user", f"Speed up part {n}."),
                ("assistant", [call]),
                ("user", [result]),
            ]
            for step, (role, content) in enumerate(turn, 3 * n):
                ids = {"uuid": str(step), "parentUuid": str(step - 1) if step else None}
                record = {
                    "type": role,
                    "cwd": str(folder),
                    "message": {"role": role, "content": content},
                }
                print(json.dumps(ids | record), file=file)


SESSION = "--session=.git/session.jsonl"
READERS = ["check", "brief"]
WRITERS = ["note Hello", "advance", "finish"]
INPUTS = [
    ("1,000 files", with_files, READERS),
    ("150 commits since", with_commits, READERS),
    ("250 lines", with_lines, [*READERS, "search queue", *WRITERS]),
    ("30 versions", with_versions, [*READERS, "search queue", "diff"]),
    (
        "20 handoffs",
        with_chain,
        [
            "check --all",
            "list --all",
            "search queue",
            *WRITERS,
            "archive --answer unfinished=archive",
        ],
    ),
    ("3 worktrees", with_worktrees, ["list", "take-over", "advance"]),
    (
        "A transcript of 2 MB",
        with_transcript,
        ["session .git/session.jsonl", f"check {SESSION}", f"advance {SESSION}"],
    ),
]
WRITING_COMMANDS = ["note", "advance", "finish", "archive", "take-over"]


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    binary = Path(sys.argv[1]).resolve()
    print(
        "| Usual input | Command | Time | At ten times the input | Memory then |\n|---|---|---|---|---|"
    )
    for title, build, commands in INPUTS:
        with tempfile.TemporaryDirectory() as scratch:
            use_scratch_home(scratch)
            folders = {scale: Path(scratch) / f"times-{scale}" for scale in [1, 10]}
            for scale, folder in folders.items():
                build(folder, scale)
            for command in commands:
                words = command.split()
                flags = ["--dry-run"] * (words[0] in WRITING_COMMANDS)
                (usual, _, _), (large, megabytes, _) = (
                    measure([binary, *words, *flags], it, runs=3)
                    for it in folders.values()
                )
                name = (
                    words[0]
                    + " --all" * ("--all" in words)
                    + " --session" * (SESSION in words)
                )
                cells = (
                    f"{usual * 1000:.0f} ms | × {large / usual:.1f} | {megabytes} MB"
                )
                print(
                    f"| {title * (command == commands[0])} | `{name}` | {cells} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
