// The handoffs of the workspace, kept current.

import * as vscode from "vscode";
import type { Problem, Repository } from "./protocol";
import type { Server } from "./server";

/** The server reports each keystroke in a handoff. */
const PAUSE_MS = 300;

export class Overview implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly listening: vscode.Disposable;
  private request: vscode.CancellationTokenSource | undefined;
  private timer: NodeJS.Timeout | undefined;
  readonly onDidChange = this.changed.event;
  repositories: Repository[] = [];

  constructor(private readonly server: Server) {
    this.listening = server.onDidChange(() => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.refresh(), PAUSE_MS);
    });
  }

  async refresh(): Promise<void> {
    this.request?.cancel();
    const { token } = (this.request = new vscode.CancellationTokenSource());
    const client = await this.server.client();
    const asked = client?.sendRequest<{ repositories: Repository[] }>("handoff/overview", token);
    // One that failed or was cancelled leaves the last on screen.
    const repositories = await asked?.then(
      ({ repositories }) => repositories,
      () => this.repositories,
    );
    if (!token.isCancellationRequested) {
      this.repositories = repositories ?? [];
      this.changed.fire();
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listening.dispose();
    this.changed.dispose();
  }
}

export function fileOf(repository: Repository, path: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.parse(repository.root), path);
}

/** Those that would fail a check. */
export function failing(problems: Problem[]): Problem[] {
  return problems.filter(({ severity }) => severity === "error" || severity === "warning");
}
