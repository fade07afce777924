// Shows reports in a single webview, which runs no scripts and loads only its style sheet.

import * as vscode from "vscode";

export class Page implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;

  constructor(private readonly media: vscode.Uri) {}

  /** `body` is HTML from the server, which has already escaped the handoff's text. */
  show(title: string, body: string): void {
    const panel = (this.panel ??= this.create());
    const style = panel.webview.asWebviewUri(vscode.Uri.joinPath(this.media, "page.css"));
    panel.title = title;
    panel.webview.html = `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${panel.webview.cspSource}">
    <link rel="stylesheet" href="${style.toString()}">
  </head>
  <body><main>${body}</main></body>
</html>`;
    panel.reveal();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private create(): vscode.WebviewPanel {
    const options = { enableFindWidget: true, localResourceRoots: [this.media] };
    const panel = vscode.window.createWebviewPanel("handoff.page", "Handoff", vscode.ViewColumn.Beside, options);
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }
}
