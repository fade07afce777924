"""What the hook says must reach the model."""

import pytest
from agent import FINAL_ANSWER
from project import (
    CORRECTION,
    PROMPT,
    RAISE_TAX,
    RUN_TESTS,
    TEST_FAILURE,
    handoff_text,
)
from steps import CreateFile, FillContext, WaitForTranscript

NEXT_STEP = "Round the tax to whole cents."


def commit_handoff(sandbox):
    sandbox.write("HANDOFF.md", handoff_text("`TAX_PERCENT` is fixed.", NEXT_STEP))
    sandbox.commit("Write a handoff")


def quoted_lines(request):
    """Gemini CLI escapes `>`, so the hook starts its quoted lines with `|` there."""
    lines = request.text.splitlines()
    return "\n".join(line for line in lines if line.startswith(("> ", "| ")))


def test_a_new_session_gets_the_briefing(agent):
    commit_handoff(agent.sandbox)

    request = agent.run(PROMPT)

    assert NEXT_STEP in quoted_lines(request)


def test_a_new_session_learns_what_a_killed_one_did(agent):
    commit_handoff(agent.sandbox)
    agent.run_until_killed(
        PROMPT, [RAISE_TAX, RUN_TESTS, WaitForTranscript(TEST_FAILURE)]
    )
    assert RAISE_TAX.new in (agent.sandbox.repo / RAISE_TAX.path).read_text()

    request = agent.run("Carry on.")

    assert PROMPT in request.text
    assert RUN_TESTS.command in request.text
    # An agent may name the file by itself, in a listing or a git status.
    assert RAISE_TAX.path in quoted_lines(request)


def test_a_claim_that_tests_pass_is_reported_after_they_failed(agent):
    handoff = CreateFile("HANDOFF.md", handoff_text("All tests pass.", NEXT_STEP))

    request = agent.run(PROMPT, [RUN_TESTS, WaitForTranscript(TEST_FAILURE), handoff])

    assert (agent.sandbox.repo / handoff.path).read_text() == handoff.text
    assert "unsupported-claim" in request.text


# Gemini CLI has no event after a compaction.
@pytest.mark.parametrize("agent", ["claude", "codex", "codex-legacy"], indirect=True)
def test_a_correction_is_repeated_after_a_compaction(agent):
    commit_handoff(agent.sandbox)
    agent.run(PROMPT, [RUN_TESTS])

    request = agent.run(
        CORRECTION, [WaitForTranscript(CORRECTION), FillContext()], resume=True
    )

    assert FINAL_ANSWER not in request.text, "There was no compaction."
    lines = request.text.splitlines()
    assert any(line.startswith("> ") and CORRECTION in line for line in lines)
