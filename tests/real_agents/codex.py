"""How to set up and drive Codex."""

import json
from pathlib import Path

from agent import Agent
from model_apis import OpenAiResponses
from scripted_model import ToolCall
from steps import CreateFile, RecordPlan, ReplaceLine, RunCommand


class Codex(Agent):
    name = "codex"
    api = OpenAiResponses()
    transcript_folder = ".codex/sessions"

    def configure(self):
        settings = f"""\
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "workspace-write"
analytics.enabled = false
features.plugins = false
tools.update_plan.enabled = true

[model_providers.scripted]
name = "Scripted model"
base_url = "{self.model.url}/v1"

[projects.{json.dumps(str(self.sandbox.repo))}]
trust_level = "trusted"
"""
        self.sandbox.write_in_home(".codex/config.toml", settings)

    def environment(self):
        return {}

    def command(self, prompt, resume):
        session = ["resume", "--last"] if resume else []
        return ["codex", "exec", "--dangerously-bypass-hook-trust", *session, prompt]

    def tool_calls(self, step):
        match step:
            case CreateFile(path, text):
                added = [f"+{line}" for line in text.splitlines()]
                return [patch(f"*** Add File: {path}", *added)]
            case ReplaceLine(path, old, new):
                return [patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")]
            case RunCommand(command):
                return [script("exec_command", {"cmd": command})]
            case RecordPlan(completed, pending):
                plan = [
                    {"step": completed, "status": "completed"},
                    {"step": pending, "status": "pending"},
                ]
                return [script("update_plan", {"plan": plan})]


class LegacyCodex(Codex):
    """Codex with the legacy dialect of transcript, which a resumed thread keeps."""

    def command(self, prompt, resume):
        if resume:
            return super().command(prompt, resume)
        return ["python3", Path(__file__).with_name("codex_legacy_client.py"), prompt]


def patch(*lines):
    return script(
        "apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    )


def script(tool, argument):
    """Codex's model calls a tool by writing JavaScript. This prints the whole result."""
    source = (
        f"const result = await tools.{tool}({json.dumps(argument)});\ntext(result);"
    )
    return ToolCall("exec", source)
