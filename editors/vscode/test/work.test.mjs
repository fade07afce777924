// The editor as the place where the whole work gets done: pages, the view, drafts and closing.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { FAULTY, inEditor, PROBLEM, ROW, TOAST } from "./codeServer.mjs";

const STATUS = ".statusbar-item";
const QUESTION = ".quick-input-title";
const CODE = "import os\n\ndef queue_mail(to):\n    return push(to)\n";
const HOSTILE =
  '[Run](command:handoff.generate) <a data-link="0" href="command:handoff.generate">this</a> `handoff note`';

/** Replaces the demo with a repository of one file, and commits `handoff` as HANDOFF.md. */
function tinyRepository(editor, handoff) {
  rmSync(editor.root, { recursive: true });
  editor.write("mail.py", CODE);
  editor.git("init", "-b", "main");
  editor.git("config", "user.name", "test");
  editor.git("config", "user.email", "test@example.invalid");
  editor.commit("Start");
  if (handoff) {
    editor.write("HANDOFF.md", handoff);
    editor.commit("Hand off");
  }
}

const mailHandoff = (state = "- `queue_mail` works.") =>
  `# Mail\n\n## Goal\n\nSend mail later. ${HOSTILE}\n\n## State\n\n${state}\n\n` +
  "## Next steps\n\n1. Count the bounces in `mail.py:3`.\n2. Tell the support team.\n";

const handoffFiles = (editor) => readdirSync(join(editor.root, "plans/handoffs"));

inEditor("a briefing opens what it names, is handed to an agent, and follows the code", async (editor) => {
  tinyRepository(editor, mailHandoff());
  editor.write("mail.py", CODE.replace("os", "sys"));
  editor.commit("Tidy the imports");
  const [chat, typed] = [join(editor.work, "chat.json"), join(editor.work, "typed")];
  editor.addStandIns(chat, typed);
  await editor.start("HANDOFF.md");
  await editor.sees(".codelens-decoration a", "Take over");
  await editor.palette("Handoff: Take Over");
  const page = editor.report();
  await page.getByText("Taking over").waitFor();
  await page.getByRole("link", { name: "mail.py:3" }).first().click();
  await editor.sees(".tab.active", "mail.py");
  await editor.sees(STATUS, "Ln 3, Col 1");
  await page.getByRole("link", { name: "Tell the support team" }).click();
  await editor.sees(STATUS, "Ln 14, Col 1");
  await editor.photograph("linked-briefing");

  // The handoff's own link stays text, and a click on it only shows the line that it is on.
  assert.equal(await page.locator("[href]").count(), 0);
  await page.getByText("handoff note", { exact: true }).waitFor();
  await page.getByText("command:handoff.generate").first().click();
  await editor.sees(STATUS, "Ln 5, Col 1");
  assert.ok(!(await editor.find(QUESTION, "New handoff").isVisible()));

  await editor.button("Copy as Markdown");
  await editor.sees(TOAST, "Copied");
  const copied = await editor.page.evaluate("navigator.clipboard.readText()");
  assert.match(copied, /^Taking over HANDOFF.md[^]*\n## Next action\n/);
  await editor.button("Send to an agent");
  await editor.pick("Chat");
  await editor.until(() => existsSync(chat));
  assert.deepEqual(JSON.parse(readFileSync(chat, "utf8")), { query: copied, isPartialQuery: true });
  await editor.button("Send to an agent");
  await editor.pick("Terminal: Stand-in");
  await editor.until(() => existsSync(typed));
  const [, file] = /^Please read (\S+) [^\r\n]*$/.exec(readFileSync(typed, "utf8"));
  assert.equal(readFileSync(file, "utf8"), copied);
  // The terminal may take the focus after it got the text, which would close the palette.
  await editor.sees(".xterm textarea:focus");
  await editor.palette("View: Toggle Panel Visibility");

  editor.write("mail.py", CODE.replace("queue_mail", "enqueue_mail"));
  await page.getByRole("heading", { name: "No longer true" }).waitFor();
  await page
    .getByRole("link", { name: editor.git("rev-parse", "--short=7", "HEAD").trim() })
    .last()
    .click();
  await editor.sees(".tab.active", "Commit");
  await editor.report().getByText("+import sys").waitFor();
  await editor.photograph("commit");
});

inEditor("the handoff to resume comes first, and Advance continues what was taken over", async (editor) => {
  tinyRepository(editor);
  for (let day = 10; day < 22; day++) {
    const mark = day < 18 ? "**Work finished:** 2026-01-30\n" : "";
    const header = `**Date:** 2026-01-${day}\n**Status:** IN PROGRESS\n${mark}**Chain:** \`work-${day}\` seq \`1\`\n`;
    const body = `## The Goal\n\nDo part ${day}.\n\n## Where We're Going\n\n1. Review part ${day}.\n`;
    editor.write(`plans/handoffs/HANDOFF_part-${day}.md`, `# Part ${day} of the long migration\n\n${header}\n${body}`);
  }
  editor.commit("Hand off");
  await editor.start("mail.py");
  await editor.sees(STATUS, /Part 21 .* · current/);
  await editor.showView();
  await editor.sees(ROW, "Next: Review part 21");
  const rows = await editor.page.locator(ROW).allInnerTexts();
  assert.match(rows.slice(0, 3).join("|"), /To resume\s*status: in progress\|\d+\w+ · Part 21[^|]*\|Verdict: current/);
  assert.match(rows.at(-1), /Completed or replaced\s*8/);
  await editor.photograph("view");

  await editor.palette("Handoff: List");
  await editor.report().getByRole("heading", { name: "To resume" }).waitFor();
  await editor.photograph("list");
  await editor.report().getByRole("link", { name: "Part 19" }).click();
  await editor.sees(".tab.active", "HANDOFF_part-19.md");
  await editor.palette("View: Close All Editors");

  await editor.palette("Handoff: Take Over");
  await editor.pick("part-19");
  await editor.report().getByText("Taking over").waitFor();
  await editor.sees(STATUS, "Part 19");
  await editor.palette("View: Close All Editors");
  await editor.palette("Handoff: Advance");
  await editor.answer("What is the next handoff about?", "Check the totals");
  await editor.sees(ROW, "draft · today · Check the totals");
  await editor.sees(".codelens-decoration a", "Handoff 2 of 2 in chain work-19");
});

inEditor("a first handoff is offered, filled in with Tab, and closed", async (editor) => {
  tinyRepository(editor);
  await editor.start("mail.py");
  const { keyboard } = editor.page;
  await editor.palette("Handoff: Take Over");
  await editor.find(`${TOAST} .monaco-button`, "Generate a Handoff").click();
  await editor.answer("New handoff", "Queue the mail");
  await editor.sees(".tab.active", "queue-the-mail");
  await editor.goTo(1, 1);
  const count = Number(/(\d+).prompts/.exec(await editor.find(".view-line", /prompts.left/).innerText())[1]);
  const file = join(editor.root, "plans/handoffs", handoffFiles(editor)[0]);
  assert.equal(await editor.page.locator(".codelens-decoration", { hasText: "standalone" }).count(), 0);

  await editor.palette("Handoff: Advance");
  await editor.sees(TOAST, "still a draft");
  assert.equal(handoffFiles(editor).length, 1);
  await editor.palette("Handoff: Close the Session");
  await editor.sees(QUESTION, "not written yet");
  await editor.pick("go back to the draft");
  assert.equal(editor.git("rev-list", "--count", "HEAD"), "1\n");

  await editor.sees(STATUS, "selected");
  const first = await editor.position();
  const second = await editor.move("Tab");
  await editor.move("Tab");
  assert.deepEqual([await editor.move("Shift+Tab"), await editor.move("Shift+Tab")], [second, first]);
  for (let number = 1; number <= count; number++) {
    await keyboard.insertText(`Answer ${number}: run \`make test\` to check that the queue sends ${number} mails.`);
    if (number < count) await editor.move("Tab");
  }
  await editor.palette("File: Save");
  await editor.sees(".tab.dirty", undefined, "detached");
  assert.equal(
    execFileSync(editor.binary, ["check", file], { cwd: editor.root, encoding: "utf8" }).includes("["),
    false,
  );
  await editor.palette("Handoff: Apply Every Safe Fix");
  await editor.sees(TOAST, "nothing to fix");

  await editor.open("mail.py");
  await keyboard.insertText("# Unsaved.\n");
  editor.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'lint: line 1'\necho 'is too long'\nexit 1\n", 0o755);
  await editor.palette("Handoff: Close the Session");
  await editor.sees(QUESTION, "unsaved changes in mail.py");
  await editor.pick("Yes, save them");
  await editor.pick("this session's work");
  await editor.report().getByText("is too long").waitFor();
  await editor.photograph("hook");
  rmSync(join(editor.root, ".git/hooks/pre-commit"));
  await editor.button("Try again");
  await editor.pick("this session's work");
  const prompt = editor.report().locator("pre", { hasText: "plans/handoffs" });
  assert.ok(await prompt.evaluate((block) => block.scrollWidth <= block.clientWidth));
  await editor.photograph("closed");
  assert.match(editor.git("show", "HEAD:mail.py"), /Unsaved/);
  await prompt.getByRole("link").first().click();
  await editor.sees(".tab.active", "queue-the-mail");
});

inEditor("a double click on Advance writes one draft, which leaves when it is archived or deleted", async (editor) => {
  await editor.start(`plans/handoffs/${FAULTY}`);
  await editor.showView();
  for (const title of ["Archived draft", "Deleted draft"]) {
    const isArchived = title.startsWith("Archived");
    if (isArchived) {
      await editor.find(ROW, "Renew tokens").hover();
      await editor.find(`${ROW} .action-label[aria-label^=Advance]:visible`).dblclick();
    } else {
      await editor.palette("Handoff: Generate");
    }
    await editor.answer(isArchived ? "What is the next handoff about?" : "New handoff", title);
    await editor.sees(".tab.active", title.toLowerCase().replace(" ", "-"));
    const drafts = handoffFiles(editor).filter((name) => name.includes("draft"));
    assert.equal(drafts.length, 1);
    await editor.page.keyboard.insertText("A first sentence.");
    await editor.sees(ROW, title);
    await editor.palette("View: Focus Problems");
    await editor.sees(PROBLEM, drafts[0]);
    if (isArchived) {
      await editor.palette("Handoff: Archive");
      await editor.pick("the work is finished");
    } else {
      rmSync(join(editor.root, "plans/handoffs", drafts[0]));
    }
    for (const [selector, text] of [
      [ROW, title],
      [STATUS, title],
      [PROBLEM, drafts[0]],
    ]) {
      await editor.find(selector, text).waitFor({ state: "detached", timeout: 20_000 });
    }
  }
  await editor.palette("Handoff: Take Over");
  await editor.sees(`${TOAST} .monaco-button`, "Generate a Handoff");
});

inEditor("a broken parent is briefed, and the quick fixes leave the commits in the briefing", async (editor) => {
  await editor.start(`plans/handoffs/${FAULTY}`);
  await editor.sees(".squiggly-error");
  await editor.palette("Handoff: Take Over");
  await editor.report().getByText("The link to the earlier handoffs is broken").waitFor();
  const commits = async () => [
    ...new Set((await editor.report().innerText()).match(/\b[0-9a-f]{7}\b|\d+ commits? since/g)),
  ];
  const before = await commits();
  await editor.palette("View: Close All Editors");
  await editor.open(FAULTY);
  await editor.palette("View: Focus Problems");
  for (const [rule, fix] of [
    ["invalid-parent", "the parent"],
    ["stale-identifier", "Change to"],
    ["missing-section", "Insert the missing section"],
  ]) {
    await editor.goToProblem(rule);
    await editor.quickFix(fix);
    await editor.sees(PROBLEM, rule, "detached");
  }
  await editor.palette("File: Save");
  await editor.palette("Handoff: Take Over");
  await editor.report().getByText("Taking over").waitFor();
  assert.ok(before.length > 1);
  assert.deepEqual((await commits()).sort(), before.sort());
  assert.equal(await editor.report().getByText("is broken").count(), 0);
});

inEditor("a name that is mentioned eleven times is one problem with one fix", async (editor) => {
  const state = Array.from({ length: 11 }, (_, index) => `- \`queue_mail\` passes check ${index}.`);
  tinyRepository(editor, mailHandoff(state.join("\n")));
  editor.write("mail.py", CODE.replace("queue_mail", "enqueue_mail"));
  editor.commit("Say enqueue");
  await editor.start("HANDOFF.md");
  await editor.palette("View: Focus Problems");
  await editor.sees(PROBLEM, "11 times");
  assert.equal(await editor.page.locator(PROBLEM, { hasText: /queue_mail|\[Ln 1[0-9],/ }).count(), 1);
  await editor.photograph("repeats");
  // A hover has only the diagnostics that were underlined when it opened.
  await editor.sees(".squiggly-warning");
  await editor.goTo(9, 6);
  await editor.palette("Show or Focus Hover");
  await editor.sees(".monaco-hover:not(.hidden)", "is defined in");
  assert.equal((await editor.find(".monaco-hover:not(.hidden)").innerText()).split("Say enqueue").length, 2);
  await editor.page.keyboard.press("Escape");
  await editor.goTo(12, 6);
  await editor.quickFix("in all 11 places");
  await editor.sees(PROBLEM, "queue_mail", "detached");
});

inEditor("several folders are told apart, and the view returns after a crash", async (editor) => {
  const shop = editor.root;
  renameSync(shop, `${shop}-main`);
  editor.write("mail.py", "");
  tinyRepository(editor, mailHandoff());
  const pids = join(editor.work, "pid");
  editor.write("../server", `#!/bin/sh\necho $$ >${pids}\nexec ${editor.binary} "$@"\n`, 0o755);
  const folders = [{ path: "shop-main" }, { path: "shop" }];
  editor.write(
    "../both.code-workspace",
    JSON.stringify({ folders, settings: { "handoff.serverPath": join(editor.work, "server") } }),
  );
  await editor.start("HANDOFF.md", undefined, { workspace: join(editor.work, "both.code-workspace") });
  await editor.sees(STATUS, "shop: Mail · current");
  await editor.showView();
  await editor.sees(ROW, "shop-main");
  await editor.photograph("folders");
  process.kill(Number(readFileSync(pids, "utf8")), "SIGKILL");
  editor.write("HANDOFF.md", mailHandoff().replace("# Mail", "# Post"));
  await editor.sees(ROW, "Post");
  await editor.find(STATUS, "shop: Post").click();
  await editor.report().getByText("Send mail later.").waitFor();
});
