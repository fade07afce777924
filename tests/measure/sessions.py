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
from collections import defaultdict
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
PEER_OPTIONS = ["--format=json", "--full", "--no-redact", "--max-chars=1000000000"]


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
    session, seconds = run([binary, path, *PEER_OPTIONS, "--output=-"], home)
    messages = [it["text"] for it in session.get("turns", []) if it["role"] == "user"]
    edits = list(session.get("activity", {}).get("files_written", []))
    return Reading(messages, edits, []), seconds


def tokens(text):
    return [it for it in re.findall(r"\w+", text) if it not in ("REDACTED", "home")]


def file_name(path):
    return re.split(r"[/\\]", path)[-1]


def is_copy(shown, original):
    """Returns whether `shown` is `original`, perhaps with paths shortened and keys removed."""
    own, remaining = tokens(shown), iter(tokens(original))
    outside_paths = tokens(re.sub(r'"/[^"]*"|\S*[/\\]\S*', "", original))
    is_long_enough = len(own) >= 0.7 * len(outside_paths)
    return is_long_enough and all(it in remaining for it in own)


def contains_start(shown, original):
    """Returns whether `shown` has the first 60 letters of `original`, apart from paths."""
    own, start = (re.sub(r"\S*[/\\~]\S*|\W", "", it) for it in (shown, original))
    return bool(start) and start[:60] in own


def judge(labels, reading):
    """Yields the measure, the text and the verdict for each label."""
    for text in labels["words"]:
        found = (
            is_copy(it, text) or contains_start(it, text) for it in reading.messages
        )
        yield "words", text, any(found)
    for text in labels["injected"]:
        if not any(contains_start(it, text) for it in labels["words"]):
            leaked = (contains_start(it, text) for it in reading.messages)
            yield "injected", text, not any(leaked)
    for path in labels["edits"]:
        same_name = (it for it in reading.edits if file_name(it) == file_name(path))
        yield "edits", path, any(is_copy(it, path) for it in same_name)
    failed = sorted(reading.failed, key=len, reverse=True)
    for measure in ("failed", "passed"):
        for command in labels[measure]:
            match = next((it for it in failed if is_copy(it, command)), None)
            if match is not None:
                failed.remove(match)
            yield measure, command, (match is not None) == (measure == "failed")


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
