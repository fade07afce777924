#!/usr/bin/env python3
"""Measures a release binary on clones of real repositories. The clones are left unchanged.

measure.py speed BINARY CLONE...     time and peak memory of `check --all`
measure.py actions BINARY CLONE...   the same for generate, take-over, advance and list
measure.py renames BINARY CLONE...   how many injected renames are reported
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL

RUNS = 9
NAMES_PER_CLONE = 60
LEFT_UNCOMMITTED = 5
NOT_PROSE = ["--", ":!*.md", ":!*.txt"]


def output(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return done.stdout.decode(errors="replace")


def check(binary, folder):
    return json.loads(
        output(folder, binary, "check", "--all", "--output-format", "json")
    )


def timed(command, folder, before=lambda: None):
    seconds, kilobytes = [], []
    for _ in range(RUNS):
        before()
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        kilobytes.append(usage.ru_maxrss)
    milliseconds = statistics.median(seconds) * 1000
    code = os.waitstatus_to_exitcode(status)
    return f"{milliseconds:.0f} ms, {max(kilobytes) // 1024} MB, exit {code}"


def speed(binary, clone):
    return timed([binary, "check", "--all"], clone)


def answered(command, folder):
    """The command with the first option of each question that it asks."""
    while question := json.loads(output(folder, *command, "--dry-run", "--json")).get(
        "question"
    ):
        command = [
            *command,
            "--answer",
            f"{question['id']}={question['options'][0]['id']}",
        ]
    return command


def actions(binary, clone):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(clone, Path(scratch) / "clone", symlinks=True)

        def reset():
            output(folder, "git", "reset", "--hard")
            output(folder, "git", "clean", "--force")

        def take_over():
            reset()
            output(folder, *answered([binary, "take-over"], folder))

        times = []
        for action, before in [
            (["generate"], reset),
            (["take-over"], reset),
            (["advance"], take_over),
            (["list"], reset),
        ]:
            before()
            command = [binary, *action]
            command = command if action == ["list"] else answered(command, folder)
            times.append(f"{action[0]} {timed(command, folder, before)}")
    return "; ".join(times)


def mentioned_names(binary, folder):
    """Code-shaped names that a handoff sets in backticks and a line of code holds."""
    files = check(binary, folder)["files"]
    text = "\n".join((folder / file["path"]).read_text() for file in files)
    spans = set(re.findall(r"`([A-Za-z_][A-Za-z0-9_]{4,})(?:\(\))?`", text))
    names = sorted(
        n for n in spans if "_" in n.strip("_") or re.search("[a-z][A-Z]", n)
    )
    random.Random(1).shuffle(names)
    for name in names:
        lines = output(folder, "git", "grep", "-Iwh", name, *NOT_PROSE).splitlines()
        if any(not re.match(r"\s*(//|#|\*|/\*|--)", line) for line in lines):
            yield name


def rename(folder, old, new):
    files = output(folder, "git", "grep", "-Iwlz", old, *NOT_PROSE).split("\0")[:-1]
    for file in (folder / file for file in files):
        pattern = rb"\b" + old.encode() + rb"\b"
        file.write_bytes(re.sub(pattern, new.encode(), file.read_bytes()))


def renames(binary, clone):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(clone, Path(scratch) / "clone", symlinks=True)
        names = list(mentioned_names(binary, folder))[:NAMES_PER_CLONE]
        new_names = {
            name: [f"{name}V2", f"new_{name}", f"other{n}name"][n % 3]
            for n, name in enumerate(names)
        }
        for n, name in enumerate(names):
            rename(folder, name, new_names[name])
            if n < len(names) - LEFT_UNCOMMITTED:
                author = ["-c", "user.name=test", "-c", "user.email=t@example.invalid"]
                output(folder, "git", *author, "commit", "-am", f"Rename {name}")
        findings = check(binary, folder)["findings"]
    stale = {
        f["subject"]: f["message"] for f in findings if f["rule"] == "stale-identifier"
    }
    missed = [name for name in names if name not in stale]
    offers = {
        name: re.findall(r"It is now `(.*?)`", stale.get(name, "")) for name in names
    }
    right = sum(offer == [new_names[name]] for name, offer in offers.items())
    wrong = sum(map(len, offers.values())) - right
    return (
        f"{len(names) - len(missed)} of {len(names)} reported; "
        f"new name right for {right}, wrong for {wrong}; missed {missed}"
    )


def main():
    measures = {"speed": speed, "actions": actions, "renames": renames}
    if len(sys.argv) < 4 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    binary = Path(sys.argv[2]).resolve()
    for clone in map(Path, sys.argv[3:]):
        print(f"{clone.name}: {measures[sys.argv[1]](binary, clone)}")


if __name__ == "__main__":
    main()
