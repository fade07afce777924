// Packs `handoff-lsp` and the package with one platform's binary into the folder OUT. Publishes nothing.
//
//   node npm/pack.js OUT BINARY [PLATFORM]    PLATFORM is this machine's unless it is given

import { execSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];
const here = import.meta.dirname;
const project = join(here, "..");

/**
 * @param {string} destination
 * @param {object} manifest
 * @param {Record<string, string>} files Maps each path in the package to the file to copy there.
 */
function pack(destination, manifest, files) {
  const folder = mkdtempSync(join(tmpdir(), "handoff-npm-"));
  try {
    for (const [path, source] of Object.entries({ ...files, LICENSE: join(project, "LICENSE") })) {
      cpSync(source, join(folder, path), { dereference: true });
      chmodSync(join(folder, path), path.startsWith("bin/") ? 0o755 : 0o644);
    }
    writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2) + "\n");
    const env = { ...process.env, npm_config_pack_destination: destination };
    execSync("npm pack --loglevel error", { cwd: folder, env, stdio: "inherit" });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const [out, binary, platform = `${process.platform}-${process.arch}`] = process.argv.slice(2);
if (!out || !binary || !PLATFORMS.includes(platform)) {
  process.stderr.write(`usage: node npm/pack.js OUT BINARY [${PLATFORMS.join("|")}]\n`);
  process.exit(2);
}
mkdirSync(out, { recursive: true });
const version = /^version = "(.+)"/m.exec(readFileSync(join(project, "Cargo.toml"), "utf8"))?.[1];
const main = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));
const [os, cpu] = platform.split("-");

pack(
  resolve(out),
  {
    name: `${main.name}-${platform}`,
    version,
    description: `The ${platform} binary of ${main.name}`,
    license: main.license,
    os: [os],
    cpu: [cpu],
    libc: os === "linux" ? ["glibc"] : undefined,
    // Yarn would otherwise keep the binary in an archive, where it cannot be run.
    preferUnplugged: true,
  },
  { [os === "win32" ? "bin/handoff.exe" : "bin/handoff"]: binary },
);
const optionalDependencies = Object.fromEntries(PLATFORMS.map((name) => [`${main.name}-${name}`, version]));
pack(
  resolve(out),
  { ...main, version, optionalDependencies },
  { "bin/handoff.js": join(here, "bin", "handoff.js"), "README.md": join(project, "README.md") },
);
