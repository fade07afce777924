// Moves between the prompts of a draft.

import * as vscode from "vscode";
import type { Server } from "./server";

const DEBOUNCE_MS = 150;

export function registerPrompts(server: Server): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  const updateContext = async (): Promise<void> => {
    const prompts = await server.prompts(vscode.window.activeTextEditor?.document);
    await vscode.commands.executeCommand("setContext", "handoff.hasPrompts", Boolean(prompts?.length));
  };
  const schedule = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => void updateContext(), DEBOUNCE_MS);
  };
  const register = (name: string, isForward: boolean, usual: string): vscode.Disposable =>
    vscode.commands.registerCommand(`handoff.${name}`, async (given?: { isTabKey?: boolean }) => {
      const editor = vscode.window.activeTextEditor;
      const prompts = await server.prompts(editor?.document);
      if (editor && given?.isTabKey && (!prompts || wantsIndent(editor, prompts))) {
        await vscode.commands.executeCommand(usual);
      } else if (editor && prompts?.length) {
        select(editor, prompts, isForward);
      } else {
        void vscode.window.showInformationMessage(prompts ? "No prompt is left." : "Open a handoff first.");
      }
    });
  return vscode.Disposable.from(
    register("nextPrompt", true, "tab"),
    register("previousPrompt", false, "outdent"),
    vscode.window.onDidChangeActiveTextEditor(() => void updateContext()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document === vscode.window.activeTextEditor?.document) {
        schedule();
      }
    }),
    server.onDidChange(schedule),
  );
}

/** Returns whether Tab should indent as usual: several lines, or a list item from its start. */
function wantsIndent({ document, selection }: vscode.TextEditor, prompts: vscode.Range[]): boolean {
  const { text } = document.lineAt(selection.start);
  const marker = /^\s*(?:[-*+]|\d+[.)])\s+/.exec(text)?.[0].length ?? -1;
  const isOnPrompt = prompts.some((prompt) => prompt.isEqual(selection));
  return !isOnPrompt && (!selection.isSingleLine || selection.start.character <= marker);
}

function select(editor: vscode.TextEditor, prompts: vscode.Range[], isForward: boolean): void {
  const { selection } = editor;
  const others = prompts.filter((prompt) => !prompt.isEqual(selection));
  const before = others.filter(({ start }) => start.isBefore(selection.start));
  const after = others.filter((prompt) => !before.includes(prompt));
  const target = [...after, ...before].at(isForward ? 0 : -1);
  if (target) {
    editor.selection = new vscode.Selection(target.start, target.end);
    editor.revealRange(new vscode.Range(target.start, target.start), vscode.TextEditorRevealType.InCenter);
  }
}
