import os
import shutil
import socket
import sys
from pathlib import Path

import project
import pytest
from claude_code import ClaudeCode
from codex import Codex, LegacyCodex
from gemini_cli import GeminiCli
from sandbox import Sandbox
from scripted_model import ScriptedModel

AGENTS = {
    "claude": ClaudeCode,
    "codex": Codex,
    "codex-legacy": LegacyCodex,
    "gemini": GeminiCli,
}


def pytest_configure():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        raise pytest.UsageError(
            "The agents may run only where loopback is the sole network interface. "
            "Use tests/real_agents/run."
        )


def programs_for(agent_name):
    files = {
        agent_name: Path(os.environ["AGENTS_BIN"], agent_name),
        "handoff": os.environ["HANDOFF_BINARY"],
        "python3": sys.executable,
        "git": shutil.which("git"),
        "node": shutil.which("node"),
    }
    for name, file in files.items():
        assert file and Path(file).exists(), f"{name} is not installed."
    return {name: Path(file).resolve() for name, file in files.items()}


@pytest.fixture(params=AGENTS)
def agent(request, tmp_path_factory):
    """An agent in a repository that has the project's files and no handoff."""
    agent_class = AGENTS[request.param]
    # The path is kept short because agents create Unix sockets under it.
    root = tmp_path_factory.mktemp(request.param)
    print(f"The repository, the transcripts and the requests are in {root}.")
    sandbox = Sandbox(root, programs_for(agent_class.name))
    for path, text in project.FILES.items():
        sandbox.write(path, text)
    sandbox.run("handoff", "init", "--agent", agent_class.name)
    sandbox.commit("Start")
    with ScriptedModel(agent_class.api, root / "requests") as model:
        agent = agent_class(sandbox, model)
        agent.configure()
        yield agent
