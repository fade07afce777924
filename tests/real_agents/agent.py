"""Runs any of the agents without its terminal interface, while the model follows a script."""

import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from queue import SimpleQueue

from scripted_model import Answer
from steps import FillContext, RunCommand, WaitForTranscript

FINAL_ANSWER = "That is all for now."
RUN_TIMEOUT_SECONDS = 120
SAVE_TIMEOUT_SECONDS = 20


class Agent(ABC):
    name: str
    api: object
    transcript_folder: str

    def __init__(self, sandbox, model):
        self.sandbox = sandbox
        self.model = model
        self.log = sandbox.root / "agent.log"

    @abstractmethod
    def configure(self):
        """Writes the user's settings into the scratch home folder."""

    @abstractmethod
    def environment(self):
        """Returns the variables that the agent needs besides those of the sandbox."""

    @abstractmethod
    def command(self, prompt, resume):
        """Returns the command line for one prompt."""

    @abstractmethod
    def tool_calls(self, step):
        """Returns the calls of the agent's own tools that carry out a step."""

    def run(self, prompt, steps=(), *, resume=False):
        """Has the model take the steps and end its turn, and returns its last request."""
        answered = []

        def script():
            yield from self.replies(steps)
            answered.append(self.model.latest_turn)
            yield Answer(FINAL_ANSWER)

        self.model.load(script())
        assert wait_for_exit(self.start(prompt, resume)) == 0, self.log.read_text()
        assert answered, f"The agent left the script early:\n{self.log.read_text()}"
        return answered[0]

    def run_until_killed(self, prompt, steps):
        """Has the model take the steps, and kills the agent while it waits for the next."""
        started = SimpleQueue()

        def script():
            yield from self.replies(steps)
            os.killpg(started.get().pid, signal.SIGKILL)

        self.model.load(script())
        process = self.start(prompt, resume=False)
        started.put(process)
        assert wait_for_exit(process) == -signal.SIGKILL, self.log.read_text()

    def transcripts(self):
        return list((self.sandbox.home / self.transcript_folder).rglob("*.jsonl"))

    def start(self, prompt, resume):
        with self.log.open("a") as log:
            return subprocess.Popen(
                self.command(prompt, resume),
                cwd=self.sandbox.repo,
                env=self.sandbox.environment | self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def replies(self, steps):
        for step in steps:
            match step:
                case WaitForTranscript(text):
                    self.wait_for_transcript(text)
                case FillContext():
                    [call] = self.tool_calls(RunCommand("git status --short"))
                    yield replace(call, input_tokens=990_000)
                    # Claude Code asks again if the summary is not in these tags.
                    yield Answer("<summary>The work is under way.</summary>")
                case _:
                    yield from self.tool_calls(step)

    def wait_for_transcript(self, text):
        deadline = time.monotonic() + SAVE_TIMEOUT_SECONDS
        while not any(text.encode() in it.read_bytes() for it in self.transcripts()):
            assert time.monotonic() < deadline, f"No transcript contains {text!r}."
            time.sleep(0.01)


def wait_for_exit(process):
    try:
        return process.wait(RUN_TIMEOUT_SECONDS)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
