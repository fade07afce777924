import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest

PROJECT = Path(__file__).parents[2]


def agnix(repo):
    report = json.loads(repo.run("agnix", "--format", "json", ".").stdout)
    assert report["files_checked"] >= 2
    return [it for it in report["diagnostics"] if it["level"] != "info"]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cursor"])
def test_agnix_passes_what_init_writes(repo, agent):
    shutil.rmtree(repo.root / "notes")
    assert repo.run("handoff", "init", "--agent", agent).returncode == 0
    assert agnix(repo) == []


def test_agnix_passes_the_plugin_and_can_fail(repo):
    shutil.rmtree(repo.root / "notes")
    for folder in ["plugin", ".claude-plugin"]:
        shutil.copytree(PROJECT / folder, repo.root / folder)
    assert agnix(repo) == []
    repo.write("plugin/skills/handoff/SKILL.md", "---\nname: Not Valid\n---\n")
    assert agnix(repo) != []


def test_sarif_fits_its_schema(repo):
    log = json.loads(repo.run("handoff", "check", "--output-format", "sarif").stdout)
    assert len(log["runs"][0]["results"]) == 1
    # GitHub asks for more than the schema does.
    for rule in log["runs"][0]["tool"]["driver"]["rules"]:
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
    jsonschema.validate(log, json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text()))


def test_pre_commit_stops_a_rename_and_lets_old_debt_through(repo):
    hooks = type(repo)(repo.root.parent / "hooks")
    hooks.write(
        ".pre-commit-hooks.yaml", (PROJECT / ".pre-commit-hooks.yaml").read_text()
    )
    hooks.run("git", "init")
    hooks.commit("Hooks")
    source = {
        "repo": str(hooks.root),
        "rev": hooks.run("git", "rev-parse", "HEAD").stdout.strip(),
        "hooks": [{"id": "handoff-system"}],
    }
    repo.write(".pre-commit-config.yaml", json.dumps({"repos": [source]}))
    assert repo.run("pre-commit", "install").returncode == 0
    assert repo.run("handoff", "check").returncode == 1

    repo.write("other.py", "x = 1\n")
    unrelated = repo.commit("Unrelated")
    assert unrelated.returncode == 0 and "Passed" in unrelated.stderr

    repo.write("store.py", "def write_tokens(): ...\n")
    renaming = repo.commit("Say write")
    assert renaming.returncode == 1 and "`save_tokens` is gone" in renaming.stderr
    assert "`load_tokens` is gone" not in renaming.stderr
