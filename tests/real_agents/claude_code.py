"""How to set up and drive Claude Code."""

import json

from agent import Agent
from model_apis import AnthropicMessages
from scripted_model import ToolCall
from steps import CreateFile, RecordPlan, ReplaceLine, RunCommand


class ClaudeCode(Agent):
    name = "claude"
    api = AnthropicMessages()
    transcript_folder = ".claude/projects"

    def configure(self):
        settings = {"permissions": {"allow": ["Bash", "Edit", "Write"]}}
        self.sandbox.write_in_home(".claude/settings.json", json.dumps(settings))

    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
            # Without this, the model would have to search for the plan tools first.
            "ENABLE_TOOL_SEARCH": "false",
        }

    def command(self, prompt, resume):
        return ["claude", *(["--continue"] if resume else []), "--print", prompt]

    def tool_calls(self, step):
        match step:
            case CreateFile(path, text):
                file = {"file_path": str(self.sandbox.repo / path)}
                return [ToolCall("Write", {**file, "content": text})]
            case ReplaceLine(path, old, new):
                file = {"file_path": str(self.sandbox.repo / path)}
                # Claude Code edits only a file that the model has read.
                return [
                    ToolCall("Read", file),
                    ToolCall("Edit", {**file, "old_string": old, "new_string": new}),
                ]
            case RunCommand(command):
                return [ToolCall("Bash", {"command": command})]
            case RecordPlan(completed, pending):
                return [
                    ToolCall(
                        "TaskCreate", {"subject": completed, "description": completed}
                    ),
                    ToolCall(
                        "TaskCreate", {"subject": pending, "description": pending}
                    ),
                    ToolCall("TaskUpdate", {"taskId": "1", "status": "completed"}),
                ]
