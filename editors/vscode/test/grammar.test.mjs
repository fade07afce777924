import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { extension, prefix } from "./codeServer.mjs";

test("the grammar marks a handoff's header and prompts, and nothing of ordinary Markdown", () => {
  const markdown = "share/code-server/lib/vscode/extensions/markdown-basics/syntaxes/markdown.tmLanguage.json";
  const flags = ["--grammar", join(prefix, markdown), "test/grammar.md"];
  execFileSync(join(extension, "node_modules/.bin/vscode-tmgrammar-test"), flags, {
    cwd: extension,
    encoding: "utf8",
    stdio: "pipe",
  });
});
