// Asks what to search the handoffs for, and offers the statements that were found.

import * as vscode from "vscode";
import { breakLinks, withoutIcons } from "./messages";
import type { Pages } from "./pages";
import type { ActionResult, Flags, Hit } from "./protocol";

/** Adds the words to search for. Returns `undefined` if the user cancels. */
export async function askForWords(flags: Flags): Promise<Flags | undefined> {
  if ("words" in flags || "file" in flags) {
    return flags;
  }
  const words = await vscode.window.showInputBox({
    title: "Search handoffs",
    prompt: "Which words? Archived handoffs and earlier versions are searched too.",
    ignoreFocusOut: true,
  });
  return words?.trim() ? { ...flags, words: [words] } : undefined;
}

/** Opens the statement that the user picks. One that only git has is shown in the report. */
export async function showHits(pages: Pages, result: ActionResult): Promise<void> {
  const { results = [], total = 0, notes = [] } = result;
  if (results.length === 0) {
    void vscode.window.showInformationMessage(breakLinks([result.report, ...notes].join(" ")));
    return;
  }
  const items = [
    ...results.map((hit) => ({
      hit,
      label: withoutIcons(hit.text),
      detail: withoutIcons([verdict(hit), hit.date, `${hit.path}:${String(hit.line)}`].filter(Boolean).join(" · ")),
    })),
    { hit: undefined, label: "Show these as a page", detail: withoutIcons(notes.join("; ")) },
  ];
  const title = `What handoffs say (${String(results.length)} of ${String(total)})`;
  const picked = await vscode.window.showQuickPick(items, { title, matchOnDetail: true });
  if (picked?.hit?.commit === null && result.root) {
    const { worktree, path, line } = picked.hit;
    const root = worktree ? vscode.Uri.file(worktree) : vscode.Uri.parse(result.root);
    const selection = new vscode.Range(line - 1, 0, line - 1, 0);
    await vscode.window.showTextDocument(vscode.Uri.joinPath(root, path), { selection });
  } else if (picked) {
    pages.show(result);
  }
}

function verdict({ holds, reason }: Hit): string {
  return `${holds === null ? "May not hold" : holds ? "Still holds" : "No longer holds"}: ${reason}`;
}
