"""Times commands, alone or against ripgrep."""

import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

RUNS = 9


def use_scratch_home(folder):
    """Keeps the hook from finding the transcripts of whoever runs the benchmark."""
    variables = ["HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"]
    os.environ.update(dict.fromkeys(variables, str(folder)))


def clear_cache(folder):
    shutil.rmtree(Path(folder) / ".git/handoff-cache", ignore_errors=True)


def run(command, folder, stdin=b""):
    """Returns the time that the command took in seconds, and the finished process."""
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, input=stdin, capture_output=True, check=False
    )
    seconds = time.perf_counter() - started
    assert done.returncode in (0, 1), (command, done.stdout, done.stderr)
    return seconds, done


def measure(command, folder, stdin=b"", runs=RUNS):
    """Returns the command's median time without a cache, its peak memory in megabytes and its output."""
    seconds = []
    for _ in range(runs):
        clear_cache(folder)
        seconds.append(run(command, folder, stdin)[0])
    clear_cache(folder)
    # Use GNU time, because the peak memory of a direct child includes this process's memory.
    _, done = run(["time", "--format=%M", *command], folder, stdin)
    return statistics.median(seconds), int(done.stderr.split()[-1]) // 1024, done.stdout


def time_ripgrep(folder, names):
    command = ["rg", "--word-regexp", "--fixed-strings", "--file=-", "."]
    return run(command, folder, "\n".join(names).encode())[0]


@dataclass
class Timing:
    seconds: float
    passes: float
    output: bytes = b""

    def __str__(self):
        return f"{self.passes:.2f} ({self.seconds * 1000:.{1 if self.seconds < 0.02 else 0}f} ms)"


@dataclass
class Ruler:
    """Measures in passes of ripgrep over `folder` for `names`."""

    folder: Path
    names: list

    def unit(self):
        return statistics.median(
            time_ripgrep(self.folder, self.names) for _ in range(RUNS)
        )

    def time(self, command, stdin=b"", prepare=clear_cache, folder=None):
        """Runs ripgrep right before each run, because a machine's speed drifts. `prepare` is not timed."""
        folder, pairs = folder or self.folder, []
        for _ in range(RUNS):
            prepare(folder)
            unit = time_ripgrep(self.folder, self.names)
            seconds, done = run(command, folder, stdin)
            pairs.append((seconds, seconds / unit))
        return Timing(*map(statistics.median, zip(*pairs)), done.stdout)
