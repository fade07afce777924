// Hands a briefing, or the prompt for the next session, to the clipboard, the chat or an agent's terminal.

import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { withoutIcons } from "./messages";

export async function copy(text: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  void vscode.window.showInformationMessage("Copied as Markdown.");
}

/** Asks where to send `text`. The user still has to press Enter there, so nothing starts by itself. */
export async function send(text: string): Promise<void> {
  const chat = vscode.workspace.getConfiguration("handoff").get<string>("chatCommand", "");
  const hasChat = (await vscode.commands.getCommands(true)).includes(chat);
  const terminals = vscode.window.terminals.filter(({ exitStatus }) => exitStatus === undefined);
  const toChat = (): Thenable<unknown> => vscode.commands.executeCommand(chat, { query: text, isPartialQuery: true });
  const items = [
    ...(hasChat ? [{ label: "$(comment-discussion) Chat", run: toChat }] : []),
    ...terminals.map((terminal) => ({
      label: `$(terminal) Terminal: ${withoutIcons(terminal.name)}`,
      description: terminal === vscode.window.activeTerminal ? "active" : "",
      run: () => sendToTerminal(terminal, text),
    })),
    {
      label: "$(copy) Clipboard",
      detail: terminals.length > 0 ? "" : "An agent that runs in one of the editor's terminals is listed here too.",
      run: () => copy(text),
    },
  ];
  await (await vscode.window.showQuickPick(items, { title: "Send to an agent" }))?.run();
}

/** Types only the path of a file with the text, because a shell would run each line of the text itself. */
async function sendToTerminal(terminal: vscode.Terminal, text: string): Promise<void> {
  const file = join(await mkdtemp(join(tmpdir(), "handoff-")), "briefing.md");
  await writeFile(file, text);
  terminal.show();
  terminal.sendText(`Please read ${file} and continue the work that it describes.`, false);
}
