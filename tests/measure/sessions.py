#!/usr/bin/env python3
"""Scores `handoff session` on labelled transcripts, and prints the tables of docs/sessions.md.

sessions.py BINARY TRANSCRIPT... [--peer CLAUDE_HANDOFF] [--misses]

Beside each NAME.jsonl is NAME.labels.json, with lists of texts: `words` that the user typed,
`injected` texts that no user typed, the paths of `edits`, and commands that `failed` or `passed`.
The labels quote other people's sessions, so they are not in this repository.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

MEASURES = {
    "words": "User's words found",
    "injected": "Injected text kept out",
    "edits": "Edits found",
    "failed": "Failed commands seen",
    "passed": "Passing runs not called failed",
}
# With these options, claude-handoff leaves out as little as it can.
PEER_OPTIONS = ["--format=json", "--full", "--max-chars=1000000000", "--output=-"]


@dataclass
class Reading:
    messages: list[str]
    edits: list[str]
    failed: list[str]


def run(command, home):
    """Returns the JSON that a tool prints and its time. It runs in an empty home folder."""
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=home, env={"HOME": home}, capture_output=True, check=False
    )
    return json.loads(done.stdout or "{}"), time.perf_counter() - started


def read_with_handoff(binary, path, home):
    session, seconds = run([binary, "session", path, "--json"], home)
    commands = session.get("commands", [])
    messages = [it["text"] for it in session.get("user_messages", [])]
    edits = [it["path"] for it in session.get("edits", [])]
    failed = [it["command"] for it in commands if it["outcome"] == "failed"]
    return Reading(messages, edits, failed), seconds


def read_with_peer(binary, path, home):
    session, seconds = run([binary, path, *PEER_OPTIONS], home)
    messages = [it["text"] for it in session.get("turns", []) if it["role"] == "user"]
    edits = list(session.get("activity", {}).get("files_written", []))
    return Reading(messages, edits, []), seconds


def fingerprint(text):
    """Returns the first letters and digits outside paths, which a tool may rewrite."""
    words = [it for it in text.split() if not re.search(r"[/\\~]|^\W*$", it)]
    return re.sub(r"\W", "", "".join(words))[:60]


def without_paths(text):
    return re.sub(r"\W", "", re.sub(r"\S*[/\\~]\S*", "", text))


def command_key(command):
    """Keeps only the last name of each path in a command."""
    names = re.sub(r"""[^\s'"=]*[/\\]""", "", command)
    return re.sub(r"\W", "", re.sub(r"\bcd \S+", "", names))[:150]


def judge(labels, reading):
    """Yields the measure, the text and the verdict for each label."""
    messages = [without_paths(it) for it in reading.messages]
    typed = [without_paths(it) for it in labels["words"]]
    for text in labels["words"]:
        yield "words", text, any(fingerprint(text) in it for it in messages)
    for text in labels["injected"]:
        start = fingerprint(text)
        if start and not any(start in it for it in typed):
            yield "injected", text, not any(start in it for it in messages)
    edits = [it.replace("\\", "/").removeprefix("~") for it in reading.edits]
    for path in labels["edits"]:
        own = path.replace("\\", "/")
        yield "edits", path, any(own.endswith(it) or it.endswith(own) for it in edits)
    failed = Counter(map(command_key, reading.failed))
    for command in labels["failed"]:
        failed[command_key(command)] -= 1
        yield "failed", command, failed[command_key(command)] >= 0
    for command in labels["passed"]:
        failed[command_key(command)] -= 1
        yield "passed", command, failed[command_key(command)] < 0


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="+")
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    verdicts, times = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as home:
        for path in map(Path.resolve, options.transcripts):
            labels = json.loads(path.with_suffix(".labels.json").read_text())
            agent = path.name.split("-")[0]
            ours = read_with_handoff(options.binary.resolve(), path, home)
            readings = {agent: ours, "all": ours}
            if options.peer and agent == "claude":
                readings["peer"] = read_with_peer(options.peer.resolve(), path, home)
            for column, (reading, seconds) in readings.items():
                times[column].append(seconds)
                for measure, text, is_right in judge(labels, reading):
                    verdicts[measure, column].append(is_right)
                    if options.misses and column == agent and not is_right:
                        print(measure, path.name, json.dumps(text[:200]))
    columns = sorted(times)
    print("| |", " | ".join(f"{it} ({len(times[it])})" for it in columns), "|")
    for measure, title in MEASURES.items():
        cells = [verdicts[measure, it] for it in columns]
        cells = [f"{sum(it)} of {len(it)}" for it in cells]
        print(f"| {title} |", " | ".join(cells), "|")
    cells = [f"{statistics.median(times[it]) * 1000:.0f} ms" for it in columns]
    print("| Median time |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
