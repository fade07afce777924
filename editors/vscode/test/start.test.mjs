// A newcomer who has only the extension, and follows the README.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { inEditor } from "./codeServer.mjs";

inEditor("the README leads to a checked handoff, its briefing and an agent that gets it", async (editor) => {
  rmSync(editor.root, { recursive: true });
  editor.write("tokens.py", "def load_tokens(): ...\n");
  editor.git("init", "--initial-branch", "main");
  editor.commit("Start");
  await editor.start("tokens.py");

  await editor.palette("Handoff: Generate a Short Handoff");
  await editor.answer("New handoff", "Token expiry");
  await editor.sees(".squiggly-warning");
  await editor.sees(".statusbar-item", "selected");
  await editor.page.keyboard.insertText("Every token is returned by `load_tokens`.");
  await editor.move("Tab");
  await editor.page.keyboard.insertText("1. Drop the old ones.");
  await editor.palette("File: Save");
  await editor.sees(".squiggly-warning", undefined, "detached");
  await editor.palette("Handoff: Show the Briefing");
  await editor.report().getByText("Drop the old ones.").first().waitFor();
  assert.match(await editor.report().innerText(), /Verdict: current/);

  await editor.palette("Handoff: Set Up a Coding Agent");
  await editor.pick("Claude Code");
  await editor.sees(".tab.active", "Agent Set-up");
  await editor.photograph("agent-set-up");
  const { hooks } = JSON.parse(readFileSync(join(editor.root, ".claude/settings.json"), "utf8"));
  const answer = execFileSync("sh", ["-c", hooks.SessionStart[0].hooks[0].command], {
    cwd: editor.root,
    env: { HOME: editor.home, PATH: "/usr/bin:/bin" },
    input: JSON.stringify({ hook_event_name: "SessionStart" }),
    encoding: "utf8",
  });
  assert.match(answer, /Drop the old ones/);
});
