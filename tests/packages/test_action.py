import base64
import os
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest
from registry import serve
from runner import run_action

ZEROS = "0" * 40
TOKEN = "token-of-the-job"


@pytest.fixture
def history(user):
    """`main` has removed `add_tax` already, and the branch `fees` then removes `add_fee`."""
    main = user.commit("prices.py", "def add_fee(): ...\n")
    user.run("git", "switch", "--create", "fees")
    user.commit("prices.py", "def add_tip(): ...\n")
    harmless = user.commit("tips.py", "TIP = 1\n")
    user.commit("tips.py", "TIP = 2\n")
    user.run("git", "switch", "--detach", "main")
    user.run("git", "merge", "--no-ff", "--no-edit", "fees")
    user.run("git", "update-ref", "refs/pull/1/merge", "HEAD")
    user.run("git", "config", "uploadpack.allowFilter", "true")
    return {"main": main, "harmless": harmless}


@pytest.fixture
def job(user, source, history):
    """Checks a ref out as actions/checkout does, with one commit, and runs the action."""

    def run(ref, context, *, url=None, env=None, is_installed=True, only=None):
        if is_installed:
            user.run("npm", "install", "--global", "handoff-lsp")
        workspace = user.home / f"job-{len(list(user.home.glob('job-*')))}"
        user.run("git", "init", workspace)
        git = ["git", "-C", workspace]
        user.run(*git, "remote", "add", "origin", url or user.repo.as_uri())
        local = ref.replace("refs/heads/", "refs/remotes/origin/").replace(
            "refs/pull/", "refs/remotes/pull/"
        )
        remote = [f"--filter={only}", "origin"] if only else [user.repo.as_uri()]
        user.run(*git, "fetch", "--depth=1", *remote, f"+{ref}:{local}")
        if only:
            user.run(*git, "sparse-checkout", "set", "--no-cone", "tips.py")
        branch = ref.removeprefix("refs/heads/")
        user.run(*git, "checkout", *(["-B", branch] if branch != ref else []), local)
        context = {"github.event.repository.default_branch": "main"} | context
        server = url.rsplit("/", 1)[0] if url else "https://example.invalid"
        env = {"GITHUB_REF": ref, "GITHUB_SERVER_URL": server} | (env or {})
        return run_action(user, source, workspace, context, env)

    return run


def assert_reports(result, names):
    code, output = result
    lines = [line for line in output.splitlines() if line.startswith("::warning ")]
    found = [name for name in ["add_tax", "add_fee"] if f"`{name}`" in "".join(lines)]
    assert (code, found) == (1 if names else 0, names), output


def test_a_pull_request_gets_only_its_own_findings(job):
    context = {"github.base_ref": "main"}
    assert_reports(job("refs/pull/1/merge", context), ["add_fee"])
    assert job("refs/pull/1/merge", context | {"inputs.fail-on": "error"})[0] == 0


@pytest.mark.parametrize("only", ["blob:none", "tree:0"])
def test_a_partial_and_sparse_checkout_gets_the_same_findings(job, only):
    result = job("refs/pull/1/merge", {"github.base_ref": "main"}, only=only)
    assert_reports(result, ["add_fee"])


def test_a_push_is_compared_with_the_commit_before_it(job, history):
    for before, names in [
        (history["harmless"], []),
        (history["main"], ["add_fee"]),
        # A new branch, and a forced push whose old commit is gone.
        (ZEROS, ["add_fee"]),
        ("1" * 40, ["add_fee"]),
    ]:
        assert_reports(job("refs/heads/fees", {"github.event.before": before}), names)


def test_everything_is_reported_if_there_is_nothing_to_compare_with(job):
    assert_reports(job("refs/heads/main", {"github.event.before": ZEROS}), ["add_tax"])


def test_since_names_any_revision_and_is_never_run(job, user):
    for since in ["main", "origin/main", "HEAD~3", "origin/fees~3", "main^0"]:
        assert_reports(job("refs/heads/fees", {"inputs.since": since}), ["add_fee"])
    for since in ["$(touch ../ran)", "--upload-pack=touch ../ran"]:
        code, output = job("refs/heads/fees", {"inputs.since": since})
        assert code == 2 and "'since' was not found" in output
    assert not (user.home / "ran").exists()


def test_the_token_fetches_a_private_repository(job, user):
    expected = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()

    class PrivateServer(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != expected:
                self.send_response(401)
                self.send_header("WWW-Authenticate", "Basic")
                return self.end_headers()
            path, _, query = self.path.partition("?")
            request = {
                "GIT_PROJECT_ROOT": str(user.home),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers["Git-Protocol"],
                "CONTENT_TYPE": self.headers["Content-Type"] or "",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
            }
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            env = user.environment | request
            answer = subprocess.check_output(
                ["git", "http-backend"], input=body, env=env
            )
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

        do_POST = do_GET

    with serve(PrivateServer) as server:
        context, url = {"github.base_ref": "main"}, f"{server}/shop"
        code, output = job("refs/pull/1/merge", context, url=url)
        assert code == 2 and "fetch-depth: 0" in output
        result = job("refs/pull/1/merge", context | {"github.token": TOKEN}, url=url)
    assert_reports(result, ["add_fee"])
    assert TOKEN not in result[1]


def test_the_action_builds_the_program_if_the_job_has_none(job, user):
    (user.bin / "cargo").symlink_to(shutil.which("cargo"))
    (user.bin / "rustc").symlink_to(shutil.which("rustc"))
    home = os.path.expanduser("~")
    env = {
        "CARGO_HOME": os.environ.get("CARGO_HOME", f"{home}/.cargo"),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", f"{home}/.rustup"),
        "CARGO_TARGET_DIR": os.environ["CARGO_TARGET_DIR"],
        "CARGO_NET_OFFLINE": "true",
        "HANDOFF_PROFILE": os.environ["PROFILE"],
    }
    context = {"github.base_ref": "main"}
    assert_reports(
        job("refs/pull/1/merge", context, env=env, is_installed=False), ["add_fee"]
    )
    assert (user.home / "handoff-action/bin/handoff").exists()
