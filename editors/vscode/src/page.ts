// One report in a webview. The webview has no addresses and no commands: it only reports which of the
// server's links was clicked, so a handoff's text cannot make it run anything.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { ActionResult, Command } from "./protocol";
import type { Server } from "./server";
import type { PageContent, PageEvent } from "./webview";

export class Page {
  readonly panel: vscode.WebviewPanel;
  private notice = "";
  /** Whether the page can no longer be made, for example because its handoff was deleted. */
  private isBroken = false;
  private isStale = false;
  private isRefreshing = false;
  private isClosed = false;

  constructor(
    private readonly server: Server,
    extension: vscode.Uri,
    column: vscode.ViewColumn,
    public result: ActionResult,
  ) {
    const files = { style: "media/page.css", script: "dist/webview.js" };
    const options = { enableScripts: true, enableFindWidget: true, retainContextWhenHidden: true };
    this.panel = vscode.window.createWebviewPanel("handoff.page", result.controls.title, column, {
      ...options,
      localResourceRoots: [extension],
    });
    const { webview } = this.panel;
    const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(extension, file)).toString();
    webview.onDidReceiveMessage((event: PageEvent) => {
      this.handle(event);
    });
    this.panel.onDidChangeViewState(() => void this.refreshIfStale());
    this.panel.onDidDispose(() => (this.isClosed = true));
    const nonce = randomUUID();
    webview.html = `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
    <link rel="stylesheet" href="${address(files.style)}">
  </head>
  <body><script nonce="${nonce}" src="${address(files.script)}"></script></body>
</html>`;
  }

  show(result: ActionResult): void {
    [this.result, this.notice, this.isBroken] = [result, "", false];
    this.render(true);
    this.panel.reveal();
  }

  /** Makes the page again, as soon as it is visible. */
  async refresh(): Promise<void> {
    this.isStale = true;
    await this.refreshIfStale();
  }

  private async refreshIfStale(): Promise<void> {
    const shown = this.result;
    const { refresh } = shown.controls;
    if (!refresh || !this.isStale || this.isRefreshing || this.isClosed || !this.panel.visible) {
      return;
    }
    [this.isStale, this.isRefreshing] = [false, true];
    const result = await this.server.execute(refresh.command, refresh.arguments[0]);
    this.isRefreshing = false;
    if (result.status !== "question" && this.result === shown) {
      const reason = result.status === "error" && (result.unsaved ? "the handoff has unsaved changes" : result.message);
      const notice = reason ? `This page may be out of date: ${reason}` : "";
      const hasChanged = result.status !== "error" && result.controls.digest !== shown.controls.digest;
      if (hasChanged || notice !== this.notice) {
        [this.result, this.notice] = [hasChanged ? result : shown, notice];
        this.isBroken = result.status === "error" && !result.unsaved;
        this.render(false);
      }
    }
    await this.refreshIfStale();
  }

  private buttons(): vscode.Command[] {
    if (this.isBroken) {
      return [];
    }
    const { for_agent, buttons } = this.result.controls;
    const sharing = [
      { title: "Copy as Markdown", command: "handoff.copy", arguments: [this] },
      { title: "Send to an agent", command: "handoff.send", arguments: [this] },
    ];
    return [...(for_agent ? sharing : []), ...buttons];
  }

  private render(isNew: boolean): void {
    const { page, controls } = this.result;
    const content: PageContent = {
      body: page,
      tooltips: controls.links.map(({ command }) => command.title),
      buttons: this.buttons().map(({ title }) => title),
      notice: this.notice,
      isNew,
    };
    if (!this.isClosed) {
      this.panel.title = controls.title;
      void this.panel.webview.postMessage(content);
    }
  }

  private handle({ kind, index }: PageEvent): void {
    if (kind === "ready") {
      this.render(true);
      return;
    }
    const chosen: vscode.Command | Command | undefined =
      kind === "link" ? this.result.controls.links[index]?.command : this.buttons()[index];
    if (chosen) {
      void vscode.commands.executeCommand(chosen.command, chosen.arguments?.[0]);
    }
  }
}
