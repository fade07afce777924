// Real VS Code, as code-server, with the packaged extension, in Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { URLSearchParams } from "node:url";
import { chromium } from "playwright-core";

export const extension = join(import.meta.dirname, "..");
export const binary = join(extension, "dist", "handoff");

const onPath = (name) => realpathSync(execFileSync("which", [name], { encoding: "utf8" }).trim());
export const prefix = join(execFileSync("which", ["code-server"], { encoding: "utf8" }).trim(), "..", "..");

const SETTINGS = {
  "window.autoDetectColorScheme": true,
  "files.autoSave": "off",
  "chat.disableAIFeatures": true,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "handoff.chatCommand": "standIn.chat",
  "editor.minimap.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
};

export const ROW = ".sidebar .monaco-list-row";
export const FAULTY = "HANDOFF_shop-42_token-expiry_2026-03-04.md";
export const PROBLEM = ".markers-panel .monaco-list-row";
export const TOAST = ".notification-toast";

export function inEditor(name, steps) {
  test(name, async () => {
    const editor = new Editor();
    try {
      await steps(editor);
    } catch (error) {
      if (process.env.SCREENSHOTS) {
        await editor.page?.screenshot({
          path: join(process.env.SCREENSHOTS, `failure-${name.replace(/\W+/g, "-")}.png`),
        });
      }
      throw error;
    } finally {
      await editor.stop();
    }
  });
}

class Editor {
  binary = binary;
  work = realpathSync(mkdtempSync(join(tmpdir(), "handoff-vscode-")));
  root = join(this.work, "shop");
  home = join(this.work, "home");

  constructor() {
    execFileSync(binary, ["demo", this.root]);
    mkdirSync(this.home);
    mkdirSync(join(this.work, "data", "User"), { recursive: true });
    writeFileSync(join(this.work, "data", "User", "settings.json"), JSON.stringify(SETTINGS));
  }

  /** The workspace's own settings. */
  configure(settings) {
    mkdirSync(join(this.root, ".vscode"), { recursive: true });
    writeFileSync(join(this.root, ".vscode", "settings.json"), JSON.stringify(settings));
  }

  write(path, text, mode) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text, { mode });
  }

  /** Adds an extension with a chat command and a terminal, each of which writes what it gets to a file. */
  addStandIns(chat, typed) {
    const manifest = { name: "stand-in", publisher: "test", version: "1.0.0", engines: { vscode: "^1.91.0" } };
    const start = { main: "main.js", activationEvents: ["onStartupFinished"] };
    this.write("../extensions/test.stand-in-1.0.0/package.json", JSON.stringify({ ...manifest, ...start }));
    this.write(
      "../extensions/test.stand-in-1.0.0/main.js",
      `const [vscode, { appendFileSync }] = [require("vscode"), require("fs")];
      exports.activate = () => {
        vscode.commands.registerCommand("standIn.chat", (given) => appendFileSync("${chat}", JSON.stringify(given)));
        const handleInput = (text) => appendFileSync("${typed}", text);
        const pty = { onDidWrite: new vscode.EventEmitter().event, open() {}, close() {}, handleInput };
        vscode.window.createTerminal({ name: "Stand-in", pty });
      };`,
    );
  }

  async start(file, flags = ["--disable-workspace-trust"], place = { folder: this.root }) {
    writeFileSync(join(this.work, "config.yaml"), "auth: none\n");
    const own = ["config=config.yaml", "user-data-dir=data", "extensions-dir=extensions"];
    const entry = join(prefix, "share", "code-server", "out", "node", "entry.js");
    const command = [entry, ...own.map((flag) => `--${flag.replace("=", `=${this.work}/`)}`)];
    const node = join(prefix, "bin", "node");
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}", HOME: this.home, CODEX_HOME: join(this.work, "codex") };
    execFileSync(node, [...command, "--install-extension", join(extension, "handoff.vsix")], { env });
    const serving = ["--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check", ...flags];
    this.server = spawn(node, [...command, ...serving], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    let host;
    for await (const line of createInterface(this.server.stdout)) {
      if ((host = /listening on http:\/\/([^/]+)/.exec(line)?.[1])) break;
    }
    this.server.stdout.resume();
    this.browser = await chromium.launch({ executablePath: onPath("chromium") });
    const permissions = ["clipboard-read", "clipboard-write"];
    this.page = await this.browser.newPage({ viewport: { width: 1360, height: 760 }, permissions });
    this.page.setDefaultTimeout(60_000);
    const payload = JSON.stringify([["openFile", `vscode-remote://${host}${join(this.root, file)}`]]);
    await this.page.goto(`http://${host}/?${new URLSearchParams({ ...place, payload })}`);
    await this.sees(".view-lines");
  }

  async stop() {
    await this.browser?.close();
    if (this.server) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.work, { recursive: true, force: true, maxRetries: 5 });
  }

  find(selector, hasText) {
    return this.page.locator(selector, { hasText }).first();
  }

  async sees(selector, text, state = "attached") {
    await this.find(selector, text).waitFor({ state });
  }

  async pick(text) {
    await this.find(".quick-input-list .monaco-list-row:visible", text).click();
  }

  async quickOpen(typed, text) {
    await this.page.keyboard.press("F1");
    await this.find(".quick-input-widget input:visible").fill(typed);
    await this.pick(text);
  }

  async palette(title) {
    await this.quickOpen(`>${title}`, title);
  }

  async open(name) {
    await this.quickOpen(name, name);
    await this.sees(".tab.active", name);
  }

  async goTo(line, column) {
    await this.quickOpen(`:${line}:${column}`, `${line}`);
  }

  /** Moves the mouse away afterwards, because the tooltip of a row would cover the next one. */
  async goToProblem(text) {
    await this.find(PROBLEM, text).dblclick();
    await this.page.mouse.move(0, 0);
  }

  /** Applies the first quick fix. A request can be cancelled while the window starts, so this asks again. */
  async quickFix(title) {
    const menu = this.find(".action-widget .monaco-list-row.focused");
    for (let attempt = 0; attempt < 10 && !(await menu.isVisible()); attempt++) {
      await this.page.keyboard.press("Control+.");
      await menu.waitFor({ timeout: 5000 }).catch(() => {});
    }
    await this.sees(".action-widget .monaco-list-row.focused", title);
    await this.page.keyboard.press("Enter");
  }

  async answer(question, text) {
    await this.sees(".quick-input-title", question, "visible");
    await this.find(".quick-input-widget input:visible").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async showView() {
    await this.find(".activitybar [aria-label^=Handoffs]").click();
  }

  async until(condition) {
    for (let tries = 0; !(await condition()); tries++) {
      assert.ok(tries < 600, `never became true: ${condition}`);
      await this.page.waitForTimeout(100);
    }
  }

  async position() {
    return /Ln \d+, Col \d+/.exec(await this.find(".statusbar-item", /Ln \d+, Col/).innerText())[0];
  }

  /** Presses a key that moves the cursor to another line, and returns the new position. */
  async move(key) {
    const line = async () => (await this.position()).split(",")[0];
    const before = await line();
    await this.page.keyboard.press(key);
    await this.until(async () => (await line()) !== before);
    return this.position();
  }

  /** The text of the page that is in view. */
  report(part = "main") {
    return this.page.locator("iframe.webview:visible").contentFrame().frameLocator("#active-frame").locator(part);
  }

  async button(name) {
    await this.report("nav").getByRole("button", { name }).click();
  }

  commit(subject) {
    this.git("add", "-A");
    this.git("commit", "-m", subject);
  }

  git(...words) {
    const author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    return execFileSync("git", [...author, ...words], { cwd: this.root, encoding: "utf8" });
  }

  status() {
    return this.git("status", "--porcelain", "-uall");
  }

  /** In a light and a dark theme, into the folder that SCREENSHOTS names. */
  async photograph(name) {
    for (const [theme, kind] of process.env.SCREENSHOTS ? Object.entries({ dark: "vs-dark", light: "vs" }) : []) {
      await this.page.emulateMedia({ colorScheme: theme });
      await this.sees(`.monaco-workbench.${kind}`);
      await this.page.waitForTimeout(1500);
      await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${theme}.png`) });
    }
  }
}
