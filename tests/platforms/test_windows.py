"""The Windows binary, under Wine. There is no git.exe, so nothing here commits."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

LINUX, WINDOWS = os.environ["LINUX_BINARY"], os.environ["WINDOWS_BINARY"]
WINE = shutil.which("wine")
PROJECT = Path(__file__).parents[2]
FAULTY = "plans/handoffs/HANDOFF_shop-42_token-expiry_2026-03-04.md"
GOAL = "No command should fail because its token ran out halfway."


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def run(command, folder, stdin="", **env):
    """Returns the exit code and the output. The home folder is the one that holds `folder`."""
    own = {name: os.environ[name] for name in ["WINEPREFIX", "WINEDEBUG"]}
    # The Linux binary gets no git either.
    own["PATH"] = os.defpath if command[0] == WINE else ""
    result = subprocess.run(
        command,
        cwd=folder,
        env=own | {"HOME": str(folder.parent), "LANG": "C.UTF-8"} | env,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        check=False,
    )
    return result.returncode, result.stdout


def make_demo(program, parent):
    parent.mkdir()
    code, output = run([*program, "demo", "shop"], parent)
    assert code == 0 and "stale-identifier" in output, output
    return parent / "shop"


@pytest.fixture
def repo(tmp_path):
    return make_demo([WINE, WINDOWS], tmp_path / "Büro 2")


def normalize(text):
    """Hides times, generated ids, and the kind of slash in a path."""
    text = re.sub(r"\d\d:\d\d(:\d\d)?|\d{8}-\d{4,6}|standalone-\w+", "*", text)
    return text.replace("\\", "/")


def files(repo):
    found = (it for it in repo.rglob("*") if it.is_file() and ".git" not in it.parts)
    return {
        normalize(str(it.relative_to(repo))): normalize(it.read_bytes().decode())
        for it in found
    }


def work(format_name):
    selected = f"--format {format_name}"
    return [
        f"generate Renewal {selected}",
        f"note Slow --kind tried {selected}",
        f"take-over --by me {selected}",
        "check --all --output-format concise",
        "search Slow",
        f"finish {selected}",
        "archive --finished",
        "list --all",
    ]


SCRIPTS = {name: work(name) for name in ["plain", "chain", "stream", "execution"]}
SCRIPTS["reading"] = [
    "brief",
    "check --json",
    "check --since HEAD~1 --output-format github",
    "check --staged",
    "check --fix",
    "diff",
    "advance --title Next",
    "init",
]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("script", SCRIPTS)
def test_it_prints_and_writes_what_it_does_on_linux(repo, tmp_path, script, line_end):
    reference = make_demo([LINUX], tmp_path / "linux")
    for folder in [repo, reference]:
        if line_end == b"\r\n":
            with (folder / ".git/config").open("a") as config:
                config.write("[core]\n\tautocrlf = true\n")
            for name in files(folder):
                file = folder / name
                file.write_bytes(file.read_bytes().replace(b"\n", line_end))
    for command in SCRIPTS[script]:
        code, output = run([WINE, WINDOWS, *command.split()], repo)
        expected_code, expected = run([LINUX, *command.split()], reference)
        assert expected_code < 2, expected
        assert (code, normalize(output)) == (expected_code, normalize(expected))
    assert files(repo) == files(reference)


def test_it_takes_paths_as_windows_spells_them(repo):
    absolute = windows_path(repo / FAULTY)
    for path in ["..\\" + FAULTY.replace("/", "\\"), absolute, "z" + absolute[1:]]:
        for command, wanted in [("check", "stale-identifier"), ("brief", GOAL)]:
            assert wanted in run([WINE, WINDOWS, command, path], repo / "shop")[1]
    code, output = run([WINE, WINDOWS, "search", "--file", "shop\\login.py"], repo)
    assert code == 0 and "sign_in" in output, output


def test_a_path_in_another_letter_case_is_the_same_file(repo):
    check = [WINE, WINDOWS, "check", "--since", "HEAD", FAULTY.upper()]
    code, output = run(check, repo)
    assert code == 0 and "Checked 1 handoff" in output, output


def test_it_sees_other_worktrees_and_works_without_git(repo):
    other = repo.with_name("other")
    subprocess.run(["git", "worktree", "add", other], cwd=repo, check=True)
    run([WINE, WINDOWS, "generate", "Exports", "--format", "plain"], other)
    _, listing = run([WINE, WINDOWS, "list"], repo)
    assert f"worktree {windows_path(other)}" in listing and "Exports" in listing

    shutil.rmtree(repo / ".git")
    _, report = run([WINE, WINDOWS, "check", FAULTY], repo)
    assert f"--> {FAULTY}" in report.replace("\\", "/")


def test_the_language_server_takes_the_uris_of_vs_code(repo):
    root = "file:///z%3A" + quote(str(repo))
    document = {"uri": f"{root}/{FAULTY}", "languageId": "markdown", "version": 1}
    document["text"] = (repo / FAULTY).read_text()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["timeout", "120", WINE, WINDOWS, "lsp"], **pipes) as server:

        def send(method, params, **identifier):
            message = {"jsonrpc": "2.0", "method": method, "params": params}
            body = json.dumps(message | identifier).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            server.stdin.flush()

        def wait_for(text):
            while True:
                length = int(server.stdout.readline().split(b":")[1])
                server.stdout.readline()
                if text in (body := server.stdout.read(length).decode()):
                    return json.loads(body)

        send("initialize", {"rootUri": root, "capabilities": {}}, id=1)
        wait_for("capabilities")
        send("initialized", {})
        send("textDocument/didOpen", {"textDocument": document})
        assert wait_for("stale-identifier")["params"]["uri"] == document["uri"]
        brief = {"command": "handoff.brief", "arguments": [{"uri": document["uri"]}]}
        send("workspace/executeCommand", brief, id="brief")
        assert GOAL in wait_for('"id":"brief"')["result"]["report"]


def test_the_hook_takes_the_folder_of_each_agent(repo):
    for place in [
        {"cwd": windows_path(repo)},
        {"workspace_roots": [f"/z:{repo}"]},
    ]:
        event = json.dumps({"hook_event_name": "SessionStart"} | place)
        assert GOAL in run([WINE, WINDOWS, "hook"], repo.parent, event)[1]


def test_an_agent_finds_the_binary_of_the_extension(repo):
    home = repo.parent
    dist = home / ".vscode/extensions/handoff.handoff-0.1.0-win32-x64/dist"
    dist.mkdir(parents=True)
    (dist / "extension.js").touch()
    shutil.copy(WINDOWS, dist)

    def run_as_user(*command, stdin=""):
        # Wine sets USERPROFILE itself, so a script has to change it.
        line = subprocess.list2cmdline(command).replace("%", "%%").replace("&", "^&")
        script = f"@set USERPROFILE=%HOME_FOLDER%\r\n@{line}\r\n"
        (home / "user.cmd").write_text(script)
        start = [WINE, "cmd", "/c", "..\\user.cmd"]
        return run(start, repo, stdin, HOME_FOLDER=windows_path(home))

    launcher = windows_path(PROJECT / "plugin/bin/handoff.cmd")
    assert GOAL in run_as_user(launcher, "brief")[1]
    assert "Copied the program" in run_as_user(launcher, "init", "--agent", "claude")[1]
    shutil.rmtree(dist)

    server = json.loads((repo / ".mcp.json").read_text())["mcpServers"]["handoff"]
    params = {"protocolVersion": "2025-06-18", "capabilities": {}}
    params["clientInfo"] = {"name": "test", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    stdin = json.dumps(request) + "\n"
    _, answer = run_as_user(server["command"], *server["args"], stdin=stdin)
    assert "serverInfo" in answer
