#!/usr/bin/env python3
"""Runs `unsupported-claim` on real sessions, and prints each finding as a line of JSON to be judged.

claims.py BINARY TRANSCRIPT...

Few public sessions write a handoff, so the summary with which the agent ends a turn stands in for
one. It is checked against the transcript up to that point. Takes Claude Code's and Codex's files.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MAY_CLAIM = re.compile(r"pass|green|succe|compiles|builds|clean", re.IGNORECASE)
SUBAGENT = re.compile(r'"isSidechain": ?true|"source": ?\{"subagent"')


def summaries(lines):
    """Yields the number and the text of each line with the agent's last words in a turn."""
    last = None
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line)
        except ValueError:
            continue
        payload = record.get("payload", {})
        if payload.get("type") == "task_complete" and payload.get("last_agent_message"):
            yield number, payload["last_agent_message"]
        elif record.get("type") == "assistant":
            block = record["message"]["content"][-1]
            last = (number, block["text"]) if block["type"] == "text" else None
        elif record.get("type") == "user" and last:
            yield last
            last = None
    if last:
        yield last


def check(binary, folder, summary, lines):
    (folder / "HANDOFF.md").write_text(f"# Summary\n\n{summary}\n")
    (folder / ".git/session.jsonl").write_text("".join(lines))
    done = subprocess.run(
        [binary, "check", "--session=.git/session.jsonl", "--output-format=json"],
        cwd=folder,
        env={"HOME": str(folder / ".git")},
        capture_output=True,
        check=False,
    )
    assert done.returncode in (0, 1), done.stderr
    findings = json.loads(done.stdout)["findings"]
    return [it for it in findings if it["rule"] == "unsupported-claim"]


def main():
    binary, count = Path(sys.argv[1]).resolve(), 0
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        for path in map(Path, sys.argv[2:]):
            with path.open(errors="replace") as file:
                lines = list(file)
            if SUBAGENT.search(lines[0]):
                continue
            for number, summary in summaries(lines):
                if not MAY_CLAIM.search(summary):
                    continue
                count += 1
                for finding in check(binary, Path(folder), summary, lines[:number]):
                    claim = summary.split("\n")[finding["line"] - 3]
                    row = {"file": path.name, "line": number, "claim": claim}
                    row |= {key: finding[key] for key in ("severity", "message")}
                    print(json.dumps(row, ensure_ascii=False), flush=True)
    print(f"{count} summaries were checked", file=sys.stderr)


if __name__ == "__main__":
    main()
