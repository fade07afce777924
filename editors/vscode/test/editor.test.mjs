import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { binary, extension, FAULTY, inEditor, PROBLEM, TOAST } from "./codeServer.mjs";

/** A draft opens at its first prompt, and a lens that is scrolled out of view is not drawn. */
async function seesThirdHandoff(editor) {
  await editor.sees(".statusbar-item", "selected");
  await editor.goTo(1, 1);
  await editor.sees(".codelens-decoration a", "Handoff 3 of 3");
}

inEditor("a handoff is typed, mended, taken over and advanced", async (editor) => {
  const typed = join(editor.root, "plans/handoffs/HANDOFF_typed.md");
  writeFileSync(typed, "");
  await editor.start("plans/handoffs/HANDOFF_typed.md");
  const { keyboard } = editor.page;
  await editor.sees(".codelens-decoration a", "Take over");
  await editor.find(".view-lines").click();
  for (const line of readFileSync(join(extension, "../../tests/editors/typed.txt"), "utf8").split("\n")) {
    await keyboard.insertText(`${line}\n`);
  }
  await keyboard.type("`read", { delay: 50 });
  // An underscore opens the list again, which VS Code closes there if the first reply is slow.
  await editor.sees(".suggest-widget .monaco-list-row", "read_token_file", "visible");
  await keyboard.press("Escape");
  await keyboard.type("_t", { delay: 50 });
  await editor.sees(".suggest-widget .monaco-list-row", "read_token_file", "visible");
  await keyboard.press("Escape");
  await editor.palette("View: Focus Problems");
  for (const rule of ["missing-section", "thin-handoff", "invalid-parent", "stale-identifier"]) {
    await editor.sees(PROBLEM, rule);
  }
  await editor.palette("View: Revert and Close Editor");
  await editor.palette("View: Toggle Panel Visibility");
  rmSync(typed);

  await editor.open(FAULTY);
  await editor.sees(".codelens-decoration a", "Handoff 2 of 2 in chain shop-42");
  await editor.showView();
  await editor.sees(".pane .monaco-list-row", "load_tokens is gone");
  await editor.sees(".statusbar-item", "Renew tokens");
  await editor.photograph("squiggles");
  await editor.goTo(6, 20);
  await editor.quickFix("the parent");
  await editor.sees(".codelens-decoration a", "Parent");
  await editor.goTo(6, 4);
  await editor.palette("Show or Focus Hover");
  await editor.sees(".monaco-hover:not(.hidden)", "Keep sign-in tokens between runs");
  await editor.photograph("hover");
  await keyboard.press("Escape");

  await editor.sees(".tab.dirty");
  await editor.palette("Handoff: Take Over");
  await editor.report().getByRole("heading", { name: "No longer true" }).waitFor();
  assert.equal(editor.status(), ` M plans/handoffs/${FAULTY}\n`);
  await editor.photograph("briefing");
  await editor.palette("View: Close All Editors");

  await editor.palette("Handoff: Generate");
  await editor.sees(".quick-input-title", "New handoff");
  await keyboard.type("Speed up search");
  await keyboard.press("Enter");
  await editor.sees(".tab.active", "speed-up-search");
  await editor.sees(".pane .monaco-list-row", "Speed up search");
  await editor.photograph("draft");
  await editor.palette("View: Close All Editors");

  // Once both are committed, nothing says which chain is meant.
  editor.git("add", "-A");
  editor.git("commit", "-m", "Hand off");
  await editor.palette("Handoff: Advance");
  await editor.sees(".quick-input-title", "Which handoff do you mean?");
  await editor.photograph("question");
  await keyboard.press("Escape");
  await editor.palette("Handoff: Advance");
  await editor.sees(".quick-input-title", "Which handoff do you mean?", "visible");
  assert.equal(editor.status(), "");
  await editor.pick("token-expiry");
  await editor.answer("What is the next handoff about?", "");
  await seesThirdHandoff(editor);
});

inEditor("a finished step shows its state and its evidence, and can be ticked", async (editor) => {
  writeFileSync(
    join(editor.root, "HANDOFF.md"),
    "# Mail\n\n## Next steps\n\n1. Add `queue_mail`.\n2. Count bounces.\n",
  );
  editor.git("add", "-A");
  editor.git("commit", "-m", "Hand off");
  writeFileSync(join(editor.root, "mail.py"), "def queue_mail(to):\n    return push(to)\n");
  editor.git("add", "-A");
  editor.git("commit", "-m", "Work on delivery");
  await editor.start("HANDOFF.md");
  await editor.sees(".codelens-decoration a", "Verdict: drifted");
  await editor.sees(".view-line", "done");
  await editor.goTo(5, 5);
  await editor.palette("Show or Focus Hover");
  await editor.sees(".monaco-hover:not(.hidden)", "Work on delivery");
  await editor.photograph("steps");
  await editor.page.keyboard.press("Escape");
  await editor.quickFix("Mark this step as done");
  await editor.sees(".view-line", "[x]");
});

inEditor("a note is added from a source file, found again, and its work is finished", async (editor) => {
  editor.git("rm", "-rq", "plans");
  const handoff = join(editor.root, "HANDOFF.md");
  writeFileSync(handoff, "# Mail\n\n## Next steps\n\n1. Count bounces.\n");
  writeFileSync(join(editor.root, "mail.py"), "def queue_mail(to):\n    return push(to)\n");
  editor.git("add", "-A");
  editor.git("commit", "-m", "Hand off");
  await editor.start("HANDOFF.md");
  const { keyboard } = editor.page;
  await editor.sees(".codelens-decoration a", "Take over");
  await editor.open("mail.py");
  await editor.palette("Handoff: Add a Note");
  await editor.sees(".quick-input-title", "What");
  await keyboard.type("A thread in `queue_mail` lost messages.");
  await keyboard.press("Enter");
  await editor.pick("tried");
  await editor.sees(TOAST, "HANDOFF.md");
  assert.match(readFileSync(handoff, "utf8"), /Tried\n\n- A thread in `queue_mail` lost messages/);

  await editor.palette("Handoff: Show What Handoffs Say About This File");
  await editor.sees(".quick-input-list .monaco-list-row", "Still holds");
  await editor.pick("lost messages");
  await editor.sees(".tab.active", "HANDOFF.md");
  await editor.palette("Handoff: Finish the Work");
  await editor.sees(".view-line", "finished:");
  await editor.palette("Handoff: Archive All Finished Work");
  await editor.sees(TOAST, "Archived");
  assert.ok(!existsSync(handoff));
  await editor.palette("Handoff: Search");
  await editor.sees(".quick-input-title", "Search handoffs");
  await keyboard.type("bounces");
  await keyboard.press("Enter");
  await editor.sees(".quick-input-list .monaco-list-row", "its handoff is archived");
});

inEditor("an agent's session is shown, and is offered for a new handoff", async (editor) => {
  const records = [
    { type: "session_meta", payload: { id: "a", cwd: editor.root } },
    { type: "event_msg", payload: { type: "user_message", message: "Retry a busy upload." } },
  ];
  mkdirSync(join(editor.work, "codex/sessions"), { recursive: true });
  writeFileSync(
    join(editor.work, "codex/sessions/rollout-a.jsonl"),
    records.map((it) => JSON.stringify(it)).join("\n"),
  );
  await editor.start(`plans/handoffs/${FAULTY}`);
  await editor.sees(".squiggly-error");
  await editor.palette("Handoff: Show the Agent's Session");
  await editor.report().getByText("Retry a busy upload.").waitFor();
  await editor.palette("View: Close All Editors");
  await editor.palette("Handoff: Generate");
  await editor.sees(".quick-input-title", "New handoff");
  await editor.page.keyboard.press("Enter");
  await editor.sees(".quick-input-title", "Start from the Codex session?");
  await editor.photograph("session");
  await editor.pick("Fill in");
  await editor.sees(".tab.active", "retry-a-busy-upload");
});

inEditor("a wait for the repository's lock is shown until it ends", async (editor) => {
  await editor.start(`plans/handoffs/${FAULTY}`);
  await editor.sees(".squiggly-error");
  // `cat` holds the lock until its input ends.
  const holder = spawn("flock", [editor.root, "cat"]);
  try {
    holder.stdin.write("locked\n");
    await once(holder.stdout, "data");
    await editor.palette("Handoff: Advance");
    await editor.sees(".statusbar-item", "Waiting for flock", "visible");
    await editor.photograph("waiting");
  } finally {
    holder.stdin.end();
  }
  await editor.answer("What is the next handoff about?", "");
  await seesThirdHandoff(editor);
  await editor.sees(".statusbar-item", "Waiting for flock", "hidden");
});

inEditor("a fault in JSON is reported once, and a missing server says what to do", async (editor) => {
  mkdirSync(join(editor.root, "handoff"));
  const file = join(editor.root, "handoff/execution-handoff.json");
  const sound = '"summary": "a", "current_state": {}, "ordered_execution_plan": []';
  writeFileSync(file, `{"objective": 1, ${sound}, "summary": "b"}`);
  editor.configure({});
  await editor.start("handoff/execution-handoff.json");
  await editor.palette("View: Focus Problems");
  await editor.sees(PROBLEM, "invalid-field");
  await editor.sees(PROBLEM, "Duplicate object key");
  assert.equal(await editor.page.locator(PROBLEM, { hasText: /invalid-json|Incorrect type/ }).count(), 0);
  await editor.goTo(1, 4);
  await editor.palette("Show or Focus Hover");
  await editor.sees(".monaco-hover:not(.hidden)", "The end goal");

  editor.configure({ "handoff.serverPath": "/no/handoff" });
  await editor.sees(TOAST, 'could not start "/no/handoff"');
  const crashing = join(editor.work, "crashing");
  writeFileSync(crashing, `#!/bin/sh\nexec timeout 3 ${binary} lsp\n`, { mode: 0o755 });
  editor.configure({ "handoff.serverPath": crashing });
  await editor.sees(TOAST, "keeps stopping");
  await editor.showView();
  await editor.sees(".welcome-view", "server is not running");
  await editor.sees(".statusbar-item", "Handoff has stopped");
  await editor.photograph("crashed");
});

inEditor("an untrusted workspace is checked, and chooses and runs nothing", async (editor) => {
  const [theirs, ran] = [join(editor.root, "server"), join(editor.work, "ran")];
  writeFileSync(theirs, `#!/bin/sh\ntouch ${ran}\n`, { mode: 0o755 });
  editor.configure({ "handoff.serverPath": theirs });
  const before = editor.status();
  await editor.start(`plans/handoffs/${FAULTY}`, []);
  await editor.sees(".squiggly-error");
  // A lens that is redrawn under the pointer misses the click, and leaves a tooltip in the way.
  for (let tries = 0; tries < 5 && !(await editor.find(TOAST, "need a trusted workspace").isVisible()); tries++) {
    await editor.page.mouse.move(0, 0);
    await editor.page.keyboard.press("Escape");
    await editor
      .find(".codelens-decoration a", "Advance")
      .click({ timeout: 5000 })
      .catch(() => {});
    await editor.page.waitForTimeout(2000);
  }
  await editor.sees(TOAST, "need a trusted workspace");
  await editor.palette("Handoff: Show the Briefing");
  await editor.report().getByRole("heading", { name: "No longer true" }).waitFor();
  await editor.photograph("untrusted");
  assert.deepEqual([editor.status(), existsSync(ran)], [before, false]);
  await editor.palette("Open Walkthrough...");
  await editor.pick("Get Started with Handoff");
  await editor.sees(".getting-started-step", "Take it over");
  await editor.photograph("walkthrough");
});
