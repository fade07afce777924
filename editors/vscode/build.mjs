// Builds handoff.vsix, with the server inside. HANDOFF_BINARY names one that is built already.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const here = import.meta.dirname;
const project = join(here, "..", "..");
const dist = join(here, "dist");

/** @returns {string} */
function releaseBinary() {
  const output = execFileSync("cargo", ["build", "--release", "--locked", "--message-format=json-render-diagnostics"], {
    cwd: project,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    maxBuffer: Infinity,
  });
  const messages = output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return messages.findLast((message) => message.executable).executable;
}

/**
 * The server reports a wrong value, with its level and its fix. So that nothing is reported twice,
 * the editor gets a schema that only describes and suggests.
 * @param {Record<string, any>} schema
 * @returns {Record<string, any>}
 */
function advisory({ title, description, properties, items, additionalProperties, enum: examples }) {
  const members = properties && Object.entries(properties).map(([key, own]) => [key, advisory(own)]);
  return {
    title,
    description,
    examples,
    properties: members && Object.fromEntries(members),
    items: items && advisory(items),
    additionalProperties: additionalProperties ? advisory(additionalProperties) : undefined,
  };
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
const binary = process.env.HANDOFF_BINARY ?? releaseBinary();
copyFileSync(binary, join(dist, process.platform === "win32" ? "handoff.exe" : "handoff"));
copyFileSync(join(project, "LICENSE"), join(here, "LICENSE"));
for (const name of readdirSync(join(project, "syntaxes"))) {
  const whole = JSON.parse(readFileSync(join(project, "syntaxes", name), "utf8"));
  writeFileSync(join(dist, name), JSON.stringify(name.endsWith(".schema.json") ? advisory(whole) : whole));
}
await build({
  entryPoints: [join(here, "src", "extension.ts")],
  outfile: join(dist, "extension.js"),
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
await build({ entryPoints: [join(here, "src", "webview.ts")], outdir: dist, bundle: true, minify: true });
await createVSIX({
  cwd: here,
  packagePath: join(here, "handoff.vsix"),
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
});
