import subprocess

import pytest


class Repo:
    def __init__(self, root):
        self.root = root

    def run(self, *command):
        return subprocess.run(
            command, cwd=self.root, capture_output=True, text=True, check=False
        )

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def commit(self, subject):
        self.run("git", "add", "-A")
        return self.run("git", "commit", "-m", subject)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """The handoff names `load_tokens`, which is gone, and `save_tokens`, which is not."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    for role in ["AUTHOR", "COMMITTER"]:
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    repo = Repo(tmp_path / "repo")
    repo.write(
        "notes/HANDOFF.md", "# Tokens\n\n`load_tokens` and `save_tokens` work.\n"
    )
    repo.write("store.py", "def load_tokens(): ...\ndef save_tokens(): ...\n")
    repo.run("git", "init", "-b", "main")
    repo.commit("Start")
    repo.write("store.py", "def save_tokens(): ...\n")
    repo.commit("Drop loading")
    return repo
