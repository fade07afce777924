"""`handoff session` must find and understand the transcript that each agent writes."""

import json

import pytest
from project import CORRECTION, PROMPT, RAISE_TAX, TEST_FAILURE, handoff_text
from steps import CreateFile, RecordPlan, ReplaceLine, RunCommand

PLAN = RecordPlan(completed="Add the discount", pending="Fix the tax rate")
NEW_FILE = CreateFile("shop/discounts.py", "DISCOUNT_PERCENT = 5\n")
FAILING_EDIT = ReplaceLine("test_tax.py", "from nowhere import nothing", "import os")
OUTCOMES = [
    ("git status --short", "passed"),
    ("git switch nowhere", "failed"),
    # The pipe hides the exit code, so only the output shows the failure.
    ("python3 -m unittest 2>&1 | tail -5", "failed"),
]


def test_a_resumed_session_is_read(agent):
    sandbox = agent.sandbox
    # The handoff puts a briefing into the transcript, which is not the user's text.
    sandbox.write(
        "HANDOFF.md", handoff_text("`TAX_PERCENT` is fixed.", "Round the tax.")
    )
    sandbox.commit("Write a handoff")
    commands = [RunCommand(command) for command, _ in OUTCOMES]
    agent.run(PROMPT, [PLAN, NEW_FILE, RAISE_TAX, FAILING_EDIT, *commands])
    request = agent.run(CORRECTION, resume=True)
    assert TEST_FAILURE in request.text, "The resumed session lacks the test run."
    changes = sandbox.run("git", "status", "--short", "--untracked-files=all")
    assert changes.splitlines() == [f" M {RAISE_TAX.path}", f"?? {NEW_FILE.path}"]

    session = json.loads(sandbox.run("handoff", "session", "--json"))

    assert session["version"] == 1
    assert session["agent"] == agent.name
    assert [it["text"] for it in session["user_messages"]] == [PROMPT, CORRECTION]
    assert [(it["command"], it["outcome"]) for it in session["commands"]] == OUTCOMES
    edited = sorted(it["path"] for it in session["edits"])
    assert edited == [RAISE_TAX.path, NEW_FILE.path]
    assert [(it["text"], it["status"]) for it in session["plan"]] == [
        (PLAN.completed, "completed"),
        (PLAN.pending, "pending"),
    ]


@pytest.mark.parametrize(
    ("agent", "dialect"),
    [("codex", "paginated"), ("codex-legacy", "legacy")],
    indirect=["agent"],
)
def test_the_suite_covers_both_dialects_of_codex(agent, dialect):
    agent.run(PROMPT)

    [transcript] = agent.transcripts()
    header = json.loads(transcript.read_text().splitlines()[0])
    assert header["payload"]["history_mode"] == dialect
