import * as vscode from "vscode";
import { DidChangeConfigurationNotification } from "vscode-languageclient/node";
import { ACTIONS, READ_ONLY_COMMANDS, run } from "./actions";
import { Overview } from "./overview";
import { Page } from "./page";
import type { Flags } from "./protocol";
import { Server } from "./server";
import { createStatusBar } from "./statusBar";
import { createTree, Node } from "./tree";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const instance = (server = new Server(context));
  const page = new Page(vscode.Uri.joinPath(context.extensionUri, "media"));
  const overview = new Overview(instance);
  const commands = [...ACTIONS, ...READ_ONLY_COMMANDS].map((name) =>
    vscode.commands.registerCommand(`handoff.${name}`, (given?: Flags | Node) =>
      run(instance, page, name, given instanceof Node ? given.flags : given),
    ),
  );
  context.subscriptions.push(
    instance,
    page,
    overview,
    ...commands,
    createTree(overview),
    createStatusBar(overview),
    vscode.commands.registerCommand("handoff.advanceWithSession", () =>
      run(instance, page, "advance", undefined, { session: true }),
    ),
    vscode.commands.registerCommand("handoff.archiveFinished", () =>
      run(instance, page, "archive", undefined, { finished: true }),
    ),
    vscode.commands.registerCommand("handoff.searchFile", async (given?: vscode.Uri) => {
      const uri = given ?? vscode.window.activeTextEditor?.document.uri;
      if (uri?.scheme === "file") {
        await run(instance, page, "search", { current: uri.fsPath, file: uri.fsPath });
      } else {
        void vscode.window.showErrorMessage("Handoff: open a file first.");
      }
    }),
    vscode.commands.registerCommand("handoff.refresh", () => overview.refresh()),
    vscode.commands.registerCommand("handoff.restart", () => {
      instance.restart();
    }),
    vscode.commands.registerCommand("handoff.fixAll", () =>
      vscode.commands.executeCommand("editor.action.codeAction", { kind: "source.fixAll.handoff", apply: "first" }),
    ),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("handoff.serverPath")) {
        instance.restart();
      } else if (change.affectsConfiguration("handoff")) {
        const settings = vscode.workspace.getConfiguration("handoff");
        await (await instance.client())?.sendNotification(DidChangeConfigurationNotification.type, { settings });
      }
    }),
  );
  instance.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
