import * as vscode from "vscode";
import { DidChangeConfigurationNotification } from "vscode-languageclient/node";
import { ACTIONS, READING, run } from "./actions";
import { Overview } from "./overview";
import { Page } from "./page";
import type { Flags } from "./protocol";
import { Server } from "./server";
import { createStatusBar } from "./statusBar";
import { createTree, Node } from "./tree";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const own = (server = new Server(context));
  const page = new Page(vscode.Uri.joinPath(context.extensionUri, "media"));
  const overview = new Overview(own);
  const commands = [...ACTIONS, ...READING].map((name) =>
    vscode.commands.registerCommand(`handoff.${name}`, (given?: Flags | Node) =>
      run(own, page, name, given instanceof Node ? given.flags : given),
    ),
  );
  context.subscriptions.push(
    own,
    page,
    overview,
    ...commands,
    createTree(overview),
    createStatusBar(overview),
    vscode.commands.registerCommand("handoff.refresh", () => overview.refresh()),
    vscode.commands.registerCommand("handoff.restart", () => {
      own.restart();
    }),
    vscode.commands.registerCommand("handoff.fixAll", () =>
      vscode.commands.executeCommand("editor.action.codeAction", { kind: "source.fixAll.handoff", apply: "first" }),
    ),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("handoff.serverPath")) {
        own.restart();
      } else if (change.affectsConfiguration("handoff")) {
        const settings = vscode.workspace.getConfiguration("handoff");
        await (await own.client())?.sendNotification(DidChangeConfigurationNotification.type, { settings });
      }
    }),
  );
  own.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
