#!/usr/bin/env python3
"""Times `handoff session --json` on large transcripts against ripgrep. For Linux.

session_speed.py BINARY TRANSCRIPT... [--peer CLAUDE_HANDOFF]

The transcripts must be of one agent, with one record on each line. They are joined, again and again
if necessary, into a file of 100 MB. Needs rg and GNU time.
"""

import argparse
import os
import tempfile
from itertools import cycle
from pathlib import Path

from timing import measure

SIZE = 100_000_000
# As in speed.py, a pass of ripgrep looks for 60 names. A single absent word is its fastest case.
VERBS = ["read", "write", "load", "save", "parse", "find"]
NOUNS = ["file", "path", "name", "text", "line", "item", "list", "user", "data", "node"]
NAMES = "\n".join(f"{verb}_{noun}" for verb in VERBS for noun in NOUNS)


def join(transcripts, target):
    with target.open("wb") as file:
        for path in cycle(transcripts):
            if file.tell() >= SIZE:
                break
            file.write(path.read_bytes().rstrip() + b"\n")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="+")
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"], file = folder, Path(folder, "session.jsonl")
        join(options.transcripts, file)
        search = ["rg", "--count", "--word-regexp", "--fixed-strings", "--file=-", file]
        names, word = (
            measure(search, folder, it.encode())[0] for it in (NAMES, "zzqqxx")
        )
        print(
            f"ripgrep: {names * 1000:.0f} ms for 60 names, {word * 1000:.0f} ms for one absent word"
        )
        commands = [[options.binary.resolve(), "session", file, "--json"]]
        if options.peer:
            commands.append(
                [options.peer.resolve(), file, "--format=json", "--output=-"]
            )
        for command in commands:
            seconds, megabytes, _ = measure(command, folder)
            print(
                f"{command[0].name}: {seconds * 1000:.0f} ms, {megabytes} MB, "
                f"{seconds / names:.1f} and {seconds / word:.1f} passes"
            )


if __name__ == "__main__":
    main()
