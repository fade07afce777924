"""The things that a test can have the model do, in terms that suit every agent."""

from dataclasses import dataclass


@dataclass
class CreateFile:
    path: str
    text: str


@dataclass
class ReplaceLine:
    """An edit of an existing file, which fails if the file has no line `old`."""

    path: str
    old: str
    new: str


@dataclass
class RunCommand:
    command: str


@dataclass
class RecordPlan:
    completed: str
    pending: str


@dataclass
class WaitForTranscript:
    """The model holds back its next reply until the agent has saved this text.

    Agents save their transcripts in the background. A real model is slow enough for
    that to finish between two replies, but the scripted one is not.
    """

    text: str


@dataclass
class FillContext:
    """The model reports a full context window, and then gives the agent a summary."""
