import json
import shutil
import signal
import subprocess
import tarfile

import pytest
from user import INIT, NEXT_STEP

NPX = ["npx", "--yes", "handoff-lsp"]


def test_no_package_has_an_install_script(tarballs):
    assert len(tarballs) == 2
    for file in tarballs:
        with tarfile.open(file) as archive:
            manifest = json.load(archive.extractfile("package/package.json"))
        assert "scripts" not in manifest


def test_npx_runs_the_program_with_its_input_and_exit_code(user):
    assert NEXT_STEP in user.run(*NPX, "brief")
    user.commit("prices.py", "def add_fee(): ...\n")
    assert "stale-identifier" in user.run(*NPX, "check", code=1)
    assert "unrecognized subcommand" in user.run(*NPX, "no-such-command", code=2)
    user.run(*NPX, "advance", "--from", "-", stdin='{"state": "Fees are rounded."}')
    assert "Fees are rounded." in (user.repo / "HANDOFF.md").read_text()
    assert "npx --yes handoff-lsp@" in user.run(*NPX, "demo", user.home / "demo")


def test_agents_work_with_npx_alone(user, source):
    user.run(*NPX, *INIT)
    user.assert_plugin_works(source / "plugin")
    assert "npx --yes handoff-lsp@" in user.settings()
    user.assert_agents_work()
    assert "set up already" in user.run(*NPX, *INIT)


@pytest.mark.parametrize(("pinned", "is_kept"), [("0.0.9", False), ("10.0.0", True)])
def test_init_only_raises_the_version(user, pinned, is_kept):
    user.run(*NPX, *INIT)
    current = user.settings()
    version = user.run(*NPX, "--version").split()[1]
    user.run("git", "add", "--all")
    for path in user.run("git", "grep", "-l", f"handoff-lsp@{version}").splitlines():
        file = user.repo / path
        file.write_text(file.read_text().replace(f"@{version}", f"@{pinned}"))
    edited = user.settings()
    user.run(*NPX, *INIT)
    assert user.settings() == (edited if is_kept else current)


def test_agents_work_with_a_dependency_of_the_project(user, source):
    user.commit(".gitignore", "node_modules\n")
    user.run("npm", "install", "--save-dev", "handoff-lsp")
    user.environment["npm_config_offline"] = "true"
    user.run("npx", "handoff-lsp", *INIT)
    assert "npx --no-install handoff-lsp hook" in user.settings()
    user.assert_agents_work()
    user.assert_plugin_works(source / "plugin")
    user.run("git", "worktree", "add", "../other")
    user.repo = user.home / "other"
    user.assert_plugin_works(source / "plugin")


def test_agents_work_with_a_global_install_from_files(user, source, tarballs):
    user.run("npm", "install", "--global", "--offline", *tarballs)
    user.run("handoff", *INIT)
    assert '"handoff hook' in user.settings()
    user.assert_agents_work()
    user.assert_plugin_works(source / "plugin")


def test_a_package_from_a_file_is_not_looked_for_in_a_registry(user, tarballs):
    packages = [f"--package={file}" for file in tarballs]
    user.run("npx", "--yes", "--offline", *packages, "handoff", *INIT)
    assert "npx" not in user.settings()
    shutil.rmtree(user.home / ".npm")
    user.assert_agents_work()


def test_a_missing_binary_is_explained_and_does_not_block_an_agent(user):
    user.run("npm", "install", "--omit=optional", "handoff-lsp")
    message = user.run("npx", "handoff-lsp", "hook", code=127)
    assert "without --omit=optional" in message


def test_a_signal_reaches_the_program(user):
    user.run("npm", "install", "--global", "handoff-lsp")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = ["handoff", "lsp"]
    with subprocess.Popen(
        command, cwd=user.repo, env=user.environment, **pipes
    ) as server:
        server.stdin.write(b"Content-Length: 1\r\n\r\n?")
        server.stdin.flush()
        assert server.stdout.readline().startswith(b"Content-Length")
        server.terminate()
        # The output ends only when the binary has gone, since its input is still open.
        server.stdout.read()
        assert server.wait() == 128 + signal.SIGTERM
