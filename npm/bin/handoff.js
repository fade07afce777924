#!/usr/bin/env node
// Runs the binary in this platform's package, which npm installed as an optional dependency.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import process from "node:process";

/**
 * Exits as a shell does for a missing command. The code 1 would mean findings, and a coding agent
 * takes a hook's code 2 as an order to stop.
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  process.stderr.write(`error: ${message}\n`);
  process.exit(127);
}

/** @returns {string} */
function findBinary() {
  const require = createRequire(import.meta.url);
  const name = `handoff-lsp-${process.platform}-${process.arch}`;
  if (!(name in require("../package.json").optionalDependencies)) {
    fail(`handoff has no binary for ${process.platform} on ${process.arch}; build it with cargo`);
  }
  try {
    return require.resolve(`${name}/bin/handoff${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    const libc = process.platform === "linux" ? " It needs glibc, so on Alpine build handoff with cargo." : "";
    fail(
      `the package ${name}, which holds the binary, is not installed. ` +
        `Install handoff-lsp again on this machine, without --omit=optional.${libc}`,
    );
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(`cannot run ${binary}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
