// Helps to show notifications and labels that hold a handoff's text.

import * as vscode from "vscode";

/** Breaks links in a handoff's text, because notifications and prompts make `[words](command:...)` clickable. */
export function breakLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** Keeps a text such as `$(date)` from being shown as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** Shows why an action has nothing to work on, with a button that writes a handoff. */
export async function offerGenerate(message: string, root?: string): Promise<void> {
  if (await vscode.window.showInformationMessage(breakLinks(message), "Generate a Handoff")) {
    await vscode.commands.executeCommand("handoff.generate", root ? { root } : undefined);
  }
}
