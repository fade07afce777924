// Applies the safe fixes to the open handoff, and says what came of it.

import * as vscode from "vscode";
import type { Server } from "./server";

export async function fixAll(server: Server): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document || !(await server.prompts(document))) {
    void vscode.window.showInformationMessage("Open the handoff that you want to fix first.");
    return;
  }
  const [action] = await vscode.commands.executeCommand<vscode.CodeAction[]>(
    "vscode.executeCodeActionProvider",
    document.uri,
    new vscode.Range(0, 0, 0, 0),
    "source.fixAll.handoff",
  );
  if (action?.edit) {
    await vscode.workspace.applyEdit(action.edit);
  } else if (!vscode.languages.getDiagnostics(document.uri).some(({ source }) => source === "handoff")) {
    void vscode.window.showInformationMessage("This handoff has nothing to fix.");
  } else if (
    await vscode.window.showInformationMessage(
      "There is no safe fix to apply. The remaining problems need your judgement.",
      "Show Problems",
    )
  ) {
    await vscode.commands.executeCommand("workbench.actions.view.problems");
  }
}
