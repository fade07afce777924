"""A user with a new home folder, git and npm, and a repository that has a handoff."""

import json
import os
import shutil
import subprocess
import tomllib

NEXT_STEP = "Round the tax to whole cents."
HANDOFF = f"# Prices\n\n## State\n\n`add_tax` and `add_fee` work.\n\n## Next steps\n\n1. {NEXT_STEP}\n"
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
SERVER_FILES = [".mcp.json", ".gemini/settings.json", ".cursor/mcp.json"]
INIT = ["init", "--agent", ",".join(HOOK_FILES)]


class User:
    def __init__(self, home, registry):
        self.home, self.repo, self.bin = home, home / "shop", home / "bin"
        self.repo.mkdir(parents=True)
        self.bin.mkdir()
        for name in ["node", "npm", "npx", "git"]:
            (self.bin / name).symlink_to(shutil.which(name))
        self.environment = {
            "HOME": str(home),
            "PATH": f"{self.bin}:{os.defpath}",
            "npm_config_registry": registry,
            "npm_config_prefix": str(home),
            "npm_config_ignore_scripts": "true",
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
        }
        (home / ".gitconfig").write_text(
            "[user]\nname = test\nemail = test@example.invalid\n"
        )
        self.run("git", "init", "--initial-branch", "main")
        (self.repo / "HANDOFF.md").write_text(HANDOFF)
        self.commit("prices.py", "def add_tax(): ...\ndef add_fee(): ...\n")

    def run(self, *command, code=0, stdin="", cwd=None, env=None):
        """Returns all the output of a command, which must exit with `code`."""
        result = subprocess.run(
            command,
            cwd=cwd or self.repo,
            env=self.environment | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result.stdout + result.stderr

    def commit(self, path, text):
        (self.repo / path).write_text(text)
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", f"Change {path}")
        return self.run("git", "rev-parse", "HEAD").strip()

    def read_json(self, path):
        return json.loads((self.repo / path).read_text())

    def settings(self):
        files = [*HOOK_FILES.values(), *SERVER_FILES, ".codex/config.toml"]
        return "".join((self.repo / path).read_text() for path in files)

    def assert_hook_works(self, hooks, env=None):
        event, [entry] = next(iter(hooks["hooks"].items()))
        command = entry.get("hooks", [entry])[0]["command"]
        transcript = self.home / "session.jsonl"
        transcript.touch()
        message = {
            "hook_event_name": event,
            "cwd": str(self.repo),
            "transcript_path": str(transcript),
        }
        answer = self.run("sh", "-c", command, stdin=json.dumps(message), env=env)
        assert NEXT_STEP in answer

    def assert_server_works(self, command, arguments):
        client = {"name": "test", "version": "1"}
        params = {"protocolVersion": "2025-06-18", "capabilities": {}}
        params["clientInfo"] = client
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
        arguments = [
            it.replace("${workspaceFolder}", str(self.repo)) for it in arguments
        ]
        with subprocess.Popen(
            [command, *arguments],
            cwd=self.repo,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            print(json.dumps(request), file=server.stdin, flush=True)
            answer = json.loads(server.stdout.readline())
        assert answer["result"]["serverInfo"]["name"] == "handoff"

    def assert_agents_work(self):
        """Runs each hook and each MCP server as its agent's settings say."""
        assert str(self.home) not in self.settings()
        for path in HOOK_FILES.values():
            self.assert_hook_works(self.read_json(path))
        codex = tomllib.loads((self.repo / ".codex/config.toml").read_text())
        servers = [self.read_json(path)["mcpServers"] for path in SERVER_FILES]
        for server in [*servers, codex["mcp_servers"]]:
            entry = server["handoff"]
            self.assert_server_works(entry["command"], entry["args"])

    def assert_plugin_works(self, plugin):
        # Claude Code puts the plugin's own launcher on the PATH, where it must not find itself.
        path = f"{plugin}/bin:{self.environment['PATH']}"
        hooks = json.loads((plugin / "hooks/hooks.json").read_text())
        self.assert_hook_works(hooks, {"CLAUDE_PLUGIN_ROOT": str(plugin), "PATH": path})
        entry = json.loads((plugin / ".mcp.json").read_text())["mcpServers"]["handoff"]
        command = entry["command"].replace("${CLAUDE_PLUGIN_ROOT}", str(plugin))
        self.assert_server_works(command, entry["args"])
