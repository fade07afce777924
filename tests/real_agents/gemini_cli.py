"""How to set up and drive Gemini CLI."""

import json

from agent import Agent
from model_apis import GeminiGenerateContent
from scripted_model import ToolCall
from steps import CreateFile, RecordPlan, ReplaceLine, RunCommand


class GeminiCli(Agent):
    name = "gemini"
    api = GeminiGenerateContent()
    transcript_folder = ".gemini/tmp"

    def configure(self):
        settings = {
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self.sandbox.write_in_home(".gemini/settings.json", json.dumps(settings))

    def environment(self):
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "unused",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def command(self, prompt, resume):
        session = ["--resume", "latest"] if resume else []
        return ["gemini", "--yolo", *session, "--prompt", prompt]

    def tool_calls(self, step):
        match step:
            case CreateFile(path, text):
                return [ToolCall("write_file", {"file_path": path, "content": text})]
            case ReplaceLine(path, old, new):
                edit = {
                    "file_path": path,
                    "instruction": "Replace the line.",
                    "old_string": old,
                    "new_string": new,
                }
                return [ToolCall("replace", edit)]
            case RunCommand(command):
                return [ToolCall("run_shell_command", {"command": command})]
            case RecordPlan(completed, pending):
                todos = [
                    {"description": completed, "status": "completed"},
                    {"description": pending, "status": "pending"},
                ]
                return [ToolCall("write_todos", {"todos": todos})]
