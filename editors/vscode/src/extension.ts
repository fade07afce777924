import * as vscode from "vscode";
import { DidChangeConfigurationNotification } from "vscode-languageclient/node";
import { ACTIONS, Actions, READ_ONLY_COMMANDS } from "./actions";
import { fixAll } from "./fixAll";
import { Overview } from "./overview";
import { Page } from "./page";
import { Pages } from "./pages";
import { registerPrompts } from "./prompts";
import type { Flags } from "./protocol";
import { askForFormat } from "./questions";
import { Server } from "./server";
import { copy, send } from "./share";
import { createStatusBar } from "./statusBar";
import { createTree, Node } from "./tree";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server: Server = (running = new Server(context, () => pages.columnForFiles()));
  const pages = new Pages(server, context.extensionUri);
  const overview = new Overview(server);
  const actions = new Actions(server, pages, overview);
  context.subscriptions.push(
    server,
    pages,
    overview,
    overview.onDidChange(() => {
      pages.refresh();
    }),
    createTree(overview),
    createStatusBar(overview),
    registerPrompts(server),
    ...registerActions(actions),
    ...registerSharing(actions, pages),
    vscode.commands.registerCommand("handoff.fixAll", () => fixAll(server)),
    vscode.commands.registerCommand("handoff.refresh", () => overview.refresh()),
    vscode.commands.registerCommand("handoff.restart", () => {
      server.restart();
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("handoff.serverPath")) {
        server.restart();
      } else if (change.affectsConfiguration("handoff")) {
        const settings = vscode.workspace.getConfiguration("handoff");
        await (await server.client())?.sendNotification(DidChangeConfigurationNotification.type, { settings });
      }
    }),
  );
  server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function registerActions(actions: Actions): vscode.Disposable[] {
  return [
    ...[...ACTIONS, ...READ_ONLY_COMMANDS].map((name) =>
      vscode.commands.registerCommand(`handoff.${name}`, (given?: Flags | Node) =>
        actions.run(name, given instanceof Node ? given.flags : given),
      ),
    ),
    vscode.commands.registerCommand("handoff.generateShort", () =>
      actions.run("generate", undefined, { format: "plain" }),
    ),
    vscode.commands.registerCommand("handoff.generateInFormat", async () => {
      const format = await askForFormat();
      return format && actions.run("generate", undefined, { format });
    }),
    vscode.commands.registerCommand("handoff.advanceWithSession", () =>
      actions.run("advance", undefined, { session: true }),
    ),
    vscode.commands.registerCommand("handoff.archiveFinished", (given?: unknown) =>
      actions.run("archive", given instanceof Node && given.flags ? { root: given.flags.root } : undefined, {
        finished: true,
      }),
    ),
    vscode.commands.registerCommand("handoff.searchFile", async (given?: vscode.Uri) => {
      const uri = given ?? vscode.window.activeTextEditor?.document.uri;
      if (uri?.scheme === "file") {
        await actions.run("search", { current: uri.fsPath, file: uri.fsPath });
      } else {
        void vscode.window.showErrorMessage("Handoff: open a file first.");
      }
    }),
  ];
}

/** Registers the commands that share the page in view, or else a new briefing. */
function registerSharing(actions: Actions, pages: Pages): vscode.Disposable[] {
  return Object.entries({ copy, send }).map(([name, share]) =>
    vscode.commands.registerCommand(`handoff.${name}`, async (given?: unknown) => {
      const shown = (given instanceof Page ? given : pages.active)?.result.controls.for_agent;
      const text = shown ?? (await actions.run("brief"))?.controls.for_agent;
      if (text) {
        await share(text);
      }
    }),
  );
}
