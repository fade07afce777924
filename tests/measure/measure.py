#!/usr/bin/env python3
"""Measures a release binary on clones of real repositories. The clones are left unchanged.

measure.py speed BINARY CLONE...     time and peak memory of `check --all`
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


def speed(binary, clone):
    seconds, kilobytes = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        process = subprocess.Popen(
            [binary, "check", "--all"], cwd=clone, stdout=subprocess.DEVNULL
        )
        kilobytes.append(os.wait4(process.pid, 0)[2].ru_maxrss)
        seconds.append(time.perf_counter() - start)
    return f"{statistics.median(seconds):.2f} s, {max(kilobytes) // 1024} MB"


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
    measures = {"speed": speed, "renames": renames}
    if len(sys.argv) < 4 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    binary = Path(sys.argv[2]).resolve()
    for clone in map(Path, sys.argv[3:]):
        print(f"{clone.name}: {measures[sys.argv[1]](binary, clone)}")


if __name__ == "__main__":
    main()
