// Keeps an up-to-date list of the workspace's handoffs.

import { posix } from "node:path";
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
  /** The repositories of the last command, and of the last take-over. */
  lastRoot: string | undefined;
  takenRoot: string | undefined;
  state: "loading" | "stopped" | "empty" | "listed" = "loading";

  constructor(private readonly server: Server) {
    this.subscription = server.onDidChange(() => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.refresh(), DEBOUNCE_MS);
    });
  }

  /** Whether a handoff has to be shown with the name of its folder. */
  get hasSeveralFolders(): boolean {
    return this.repositories.length > 1 || (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  }

  async refresh(): Promise<void> {
    this.request?.cancel();
    const { token } = (this.request = new vscode.CancellationTokenSource());
    const client = await this.server.client();
    const response = client?.sendRequest<{ repositories: Repository[] }>("handoff/overview", token);
    const repositories = await response?.then(
      ({ repositories }) => repositories,
      () => undefined,
    );
    if (!token.isCancellationRequested) {
      // Without an answer nothing is known, so neither the old list nor "no handoff" is shown.
      this.repositories = repositories ?? [];
      this.state = !repositories ? "stopped" : repositories.length > 0 ? "listed" : "empty";
      void vscode.commands.executeCommand("setContext", "handoff.state", this.state);
      this.changed.fire();
    }
  }

  select(root: string, isTakenOver: boolean): void {
    [this.lastRoot, this.takenRoot] = [root, isTakenOver ? root : this.takenRoot];
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscription.dispose();
    this.changed.dispose();
  }
}

export function fileUri({ root }: { root: string }, path: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.parse(root), path);
}

/** Returns the problems that would make `handoff check` fail. */
export function failingProblems(problems: Problem[]): Problem[] {
  return problems.filter(({ severity }) => severity === "error" || severity === "warning");
}

export function folderName(repository: Repository): string {
  return posix.basename(fileUri(repository, ".").path);
}
