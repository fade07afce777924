// Keeps an up-to-date list of the workspace's handoffs.

import * as vscode from "vscode";
import type { Problem, Repository } from "./protocol";
import type { Server } from "./server";

/** Refreshes are delayed, because the server reports a change for each keystroke in a handoff. */
const DEBOUNCE_MS = 300;

export class Overview implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly subscription: vscode.Disposable;
  private request: vscode.CancellationTokenSource | undefined;
  private timer: NodeJS.Timeout | undefined;
  readonly onDidChange = this.changed.event;
  repositories: Repository[] = [];

  constructor(private readonly server: Server) {
    this.subscription = server.onDidChange(() => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.refresh(), DEBOUNCE_MS);
    });
  }

  async refresh(): Promise<void> {
    this.request?.cancel();
    const { token } = (this.request = new vscode.CancellationTokenSource());
    const client = await this.server.client();
    const response = client?.sendRequest<{ repositories: Repository[] }>("handoff/overview", token);
    // If the request fails or is cancelled, keep showing the previous result.
    const repositories = await response?.then(
      ({ repositories }) => repositories,
      () => this.repositories,
    );
    if (!token.isCancellationRequested) {
      this.repositories = repositories ?? [];
      const hasHandoffs = this.repositories.some(({ handoffs }) => handoffs.length > 0);
      void vscode.commands.executeCommand("setContext", "handoff.hasHandoffs", hasHandoffs);
      this.changed.fire();
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscription.dispose();
    this.changed.dispose();
  }
}

export function fileUri(repository: Repository, path: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.parse(repository.root), path);
}

/** Returns the problems that would make `handoff check` fail. */
export function failingProblems(problems: Problem[]): Problem[] {
  return problems.filter(({ severity }) => severity === "error" || severity === "warning");
}
