// Asks the user for what a command needs.

import * as vscode from "vscode";
import { breakLinks, withoutIcons } from "./messages";
import type { Question } from "./protocol";

/** The formats that `generate` can write. */
const FORMATS = {
  plain: "One HANDOFF.md, or whatever the repository already uses",
  chain: "A new file for each session, linked to the one before",
  stream: "One file for each line of work, updated in place",
  execution: "A plan of steps in JSON",
  wai: "A handoff of a wai project",
  phase: "The state of a workflow in phases",
  team: "The template in handoff.toml",
};

export async function askForFormat(): Promise<string | undefined> {
  const items = Object.entries(FORMATS).map(([label, description]) => ({ label, description }));
  return (await vscode.window.showQuickPick(items, { title: "Which format should the handoff have?" }))?.label;
}

export async function askForTitle(): Promise<string | undefined> {
  return vscode.window.showInputBox({
    title: "New handoff",
    prompt: "What is the work, in a few words? Leave it empty to fill that in later.",
    ignoreFocusOut: true,
  });
}

export async function askForTranscript(): Promise<string | undefined> {
  const message = "No session of Claude Code, Codex or Gemini CLI was found for this folder.";
  const isWanted = await vscode.window.showInformationMessage(message, "Choose a Transcript");
  return isWanted && (await vscode.window.showOpenDialog({ title: "Choose an agent's transcript" }))?.[0]?.fsPath;
}

/** Asks one of the server's questions. Returns `undefined` if the user cancels. */
export async function ask({ text, options }: Question): Promise<string | undefined> {
  const [title = "", ...details] = text.split("\n");
  if (options.length === 0) {
    const prompt = breakLinks(details.join(" "));
    return vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true });
  }
  // A title has only one line, so the rest of the question is shown below the options.
  const items = [
    ...options.map(({ id, label }) => ({ id, label: withoutIcons(label), description: id })),
    ...(details.length > 0 ? [{ label: "About", kind: vscode.QuickPickItemKind.Separator }] : []),
    ...details.map((line) => ({ label: "", detail: withoutIcons(line) })),
  ];
  for (;;) {
    const picked = await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true, matchOnDescription: true });
    if (!picked || "id" in picked) {
      return picked?.id;
    }
  }
}
