// Shows in the status bar the handoff that `take-over` would select in the active file's repository.

import * as vscode from "vscode";
import { failingProblems, fileUri, type Overview } from "./overview";

const MAX_TITLE = 36;

export function createStatusBar(overview: Overview): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("handoff.current", vscode.StatusBarAlignment.Left);
  item.name = "Current Handoff";
  const update = (): void => {
    const active = vscode.window.activeTextEditor?.document.uri.path ?? "";
    const containing = overview.repositories.filter(({ root }) => active.startsWith(vscode.Uri.parse(root).path));
    const repository = containing.sort((a, b) => b.root.length - a.root.length)[0] ?? overview.repositories[0];
    const live = repository?.handoffs.filter((row) => row.live) ?? [];
    if (!repository || live.length === 0 || !vscode.workspace.getConfiguration("handoff").get("statusBar")) {
      item.hide();
      return;
    }
    const current = live.find(({ path }) => path === repository.handoff);
    const title = current?.title ?? `${String(live.length)} live`;
    const problems = failingProblems((current ? [current] : live).flatMap((row) => row.problems)).length;
    const shown = title.length > MAX_TITLE ? `${title.slice(0, MAX_TITLE)}…` : title;
    item.text = `$(arrow-swap) ${shown}${problems > 0 ? ` $(warning) ${String(problems)}` : ""}`;
    item.tooltip = current ? `Current handoff: ${current.path}` : "Several handoffs are live; choose one";
    item.command = current
      ? { title: "Open", command: "vscode.open", arguments: [fileUri(repository, current.path)] }
      : "handoff.tree.focus";
    item.show();
  };
  return vscode.Disposable.from(
    item,
    overview.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidChangeConfiguration(update),
  );
}
