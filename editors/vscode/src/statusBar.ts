// Shows in the status bar the handoff to resume in the active file's repository, with its verdict.

import * as vscode from "vscode";
import { withoutIcons } from "./messages";
import { failingProblems, folderName, type Overview } from "./overview";
import type { Repository } from "./protocol";

const MAX_TITLE = 36;

export function createStatusBar(overview: Overview): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("handoff.current", vscode.StatusBarAlignment.Left);
  item.name = "Current Handoff";
  const update = (): void => {
    const repository = activeRepository(overview);
    const resume = repository?.resume;
    const row = repository?.handoffs.find(({ path }) => path === resume?.path);
    if (!vscode.workspace.getConfiguration("handoff").get("statusBar")) {
      item.hide();
    } else if (overview.state === "stopped") {
      item.text = "$(error) Handoff has stopped";
      item.tooltip = "Handoffs are not checked. Click to restart the server.";
      item.command = "handoff.restart";
      item.show();
    } else if (repository && resume && row) {
      const title = row.title.length > MAX_TITLE ? `${row.title.slice(0, MAX_TITLE)}…` : row.title;
      const name = withoutIcons(overview.hasSeveralFolders ? `${folderName(repository)}: ${title}` : title);
      const problems = failingProblems(row.problems).length;
      item.text = `$(arrow-swap) ${name} · ${resume.verdict}${problems > 0 ? ` $(warning) ${String(problems)}` : ""}`;
      const choice = repository.handoff ? "To resume" : "The latest of several open handoffs";
      item.tooltip = [`${choice}: ${row.path}`, ...resume.reasons, "Click for the briefing."].join("\n");
      const flags = { root: repository.root, path: row.path };
      item.command = { title: "Show the Briefing", command: "handoff.brief", arguments: [flags] };
      item.show();
    } else {
      item.hide();
    }
  };
  return vscode.Disposable.from(
    item,
    overview.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidChangeConfiguration(update),
  );
}

/** Returns the repository of the active file, or else of the last command, or else the first with work. */
function activeRepository({ repositories, lastRoot }: Overview): Repository | undefined {
  const last = lastRoot ? `${vscode.Uri.file(lastRoot).path}/` : "";
  const active = vscode.window.activeTextEditor?.document.uri.path ?? last;
  const containing = repositories.filter(({ root }) => active.startsWith(vscode.Uri.parse(root).path));
  return containing.sort((a, b) => b.root.length - a.root.length)[0] ?? repositories.find(({ resume }) => resume);
}
