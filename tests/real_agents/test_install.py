"""The agents must find the program for a user who has only the VS Code extension."""

import json
import re
import shutil
from pathlib import Path

import pytest
from project import PROMPT
from test_hook import NEXT_STEP, commit_handoff, quoted_lines

PROJECT = Path(__file__).parents[2]


def move_into_extension(sandbox):
    link = sandbox.root / "bin/handoff"
    folder = ".vscode/extensions/handoff.handoff-0.1.0-linux-x64/dist"
    sandbox.write_in_home(f"{folder}/extension.js", "")
    binary = shutil.copy(link, sandbox.home / folder)
    link.unlink()
    return binary


def assert_is_briefed_and_has_the_tools(agent):
    commit_handoff(agent.sandbox)
    request = agent.run(PROMPT)
    assert NEXT_STEP in quoted_lines(request)
    assert re.search(r"mcp_+(plugin_)?handoff", json.dumps(request.body))


def test_init_replaces_the_commands_that_do_not_work(agent):
    agent.sandbox.run(move_into_extension(agent.sandbox), "init", "--agent", agent.name)

    assert_is_briefed_and_has_the_tools(agent)


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_the_plugin_finds_the_extension(agent):
    sandbox = agent.sandbox
    move_into_extension(sandbox)
    sandbox.run("git", "rm", "-r", ".claude", ".mcp.json")
    marketplace = sandbox.root / "marketplace"
    for folder in ["plugin", ".claude-plugin"]:
        shutil.copytree(PROJECT / folder, marketplace / folder)
    sandbox.run("claude", "plugin", "marketplace", "add", marketplace)
    sandbox.run("claude", "plugin", "install", "handoff@handoff")

    assert_is_briefed_and_has_the_tools(agent)
