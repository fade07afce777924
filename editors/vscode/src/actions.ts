// Runs a server command: saves the files that it needs, asks its questions, and shows its report.

import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import { breakLinks } from "./messages";
import type { Page } from "./page";
import type { ActionResult, Flags, Question, Result } from "./protocol";
import { askForWords, showHits } from "./search";
import type { Server } from "./server";

export const ACTIONS = [
  "generate",
  "brief",
  "takeOver",
  "advance",
  "note",
  "close",
  "finish",
  "archive",
  "split",
  "branch",
  "migrate",
  "session",
] as const;
export const READ_ONLY_COMMANDS = ["list", "open", "diff", "search"] as const;
type Name = (typeof ACTIONS)[number] | (typeof READ_ONLY_COMMANDS)[number];

/** The commands whose report opens as a page, with the title of that page. */
const PAGES: Partial<Record<Name, string>> = {
  brief: "Briefing",
  takeOver: "Briefing",
  diff: "Changes by Section",
  close: "Session Closed",
  list: "Handoffs",
  session: "Agent Session",
};

export async function run(server: Server, page: Page, name: Name, given?: Flags, extra?: Flags): Promise<void> {
  if (!vscode.workspace.isTrusted && !READ_ONLY_COMMANDS.some((command) => command === name)) {
    const choice = await vscode.window.showWarningMessage(
      "Handoff's actions write files and may run git, so they need a trusted workspace.",
      "Manage Trust",
    );
    if (choice) {
      await vscode.commands.executeCommand("workbench.trust.manage");
    }
    return;
  }
  const client = await server.client();
  if (!client) {
    await server.showError("The Handoff server is not running.");
    return;
  }
  const flags = await completeFlags(name, given);
  if (!flags) {
    return;
  }
  const answers: Record<string, string> = { ...(flags.answers as Record<string, string> | undefined) };
  const saved = new Set<vscode.TextDocument>();
  for (;;) {
    const dirty = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");
    const unsaved = dirty.map(({ uri }) => uri.fsPath);
    const result = (await client.sendRequest(ExecuteCommandRequest.type, {
      command: `handoff.${name}`,
      arguments: [{ ...flags, ...extra, answers, unsaved, silent: true, page: true }],
    })) as Result;
    if (result.status === "question") {
      const answer = await ask(result.question);
      if (answer === undefined) {
        return;
      }
      answers[result.question.id] = answer;
    } else if (result.status === "error") {
      const file = result.root && result.unsaved && vscode.Uri.joinPath(vscode.Uri.parse(result.root), result.unsaved);
      const needed = dirty.find((document) => file && document.uri.fsPath === file.fsPath && !saved.has(document));
      if (!needed || !(await needed.save())) {
        void vscode.window.showErrorMessage(breakLinks(`Handoff: ${result.message}`));
        return;
      }
      saved.add(needed);
    } else {
      void closeMoved(result);
      void (name === "search" ? showHits(page, result) : show(page, name, result));
      return;
    }
  }
}

/** Closes the tabs of moved files, because saving such a tab would recreate the old file. */
async function closeMoved({ root, changes, dry_run }: ActionResult): Promise<void> {
  const moved = changes.flatMap(({ from }) =>
    root && from && !dry_run ? [vscode.Uri.joinPath(vscode.Uri.parse(root), from).fsPath] : [],
  );
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(
    tabs.filter(
      ({ input, isDirty }) => !isDirty && input instanceof vscode.TabInputText && moved.includes(input.uri.fsPath),
    ),
  );
}

/** Adds the flags that a command from the palette lacks. Returns `undefined` if the user cancels. */
async function completeFlags(name: Name, given?: Flags): Promise<Flags | undefined> {
  const flags = given ?? (await locationFlags());
  if (flags && name === "search") {
    return askForWords(flags);
  }
  if (!flags || name !== "generate" || "title" in flags) {
    return flags;
  }
  const title = await vscode.window.showInputBox({
    title: "New handoff",
    prompt: "What is the work, in a few words? Leave it empty to fill that in later.",
    ignoreFocusOut: true,
  });
  return title === undefined ? undefined : { ...flags, title: title.trim() || null };
}

async function locationFlags(): Promise<Flags | undefined> {
  const active = vscode.window.activeTextEditor?.document.uri;
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (active?.scheme === "file" && (folders.length === 0 || vscode.workspace.getWorkspaceFolder(active))) {
    return { current: active.fsPath };
  }
  if (folders.length === 0) {
    void vscode.window.showErrorMessage("Handoff: open a folder or a handoff first.");
    return undefined;
  }
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  return folder && { root: folder.uri.fsPath };
}

async function ask({ text, options }: Question): Promise<string | undefined> {
  const [title = "", ...details] = text.split("\n");
  if (options.length === 0) {
    const prompt = breakLinks(details.join(" "));
    return vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true });
  }
  // A title has only one line, so the rest of the question is shown below the options.
  const items = [
    ...options.map(({ id, label }) => ({ id, label, description: id })),
    ...(details.length > 0 ? [{ label: "About", kind: vscode.QuickPickItemKind.Separator }] : []),
    ...details.map((line) => ({ label: "", detail: line })),
  ];
  for (;;) {
    const picked = await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true, matchOnDescription: true });
    if (!picked || "id" in picked) {
      return picked?.id;
    }
  }
}

async function show(page: Page, name: Name, result: ActionResult): Promise<void> {
  const title = PAGES[name];
  if (title || result.status === "failed") {
    page.show(result.status === "failed" ? "Not Finished" : (title ?? ""), result.page);
  }
  if (result.status === "failed") {
    void vscode.window.showErrorMessage("Handoff: the files were written, but git failed. See the report.");
  } else if (!title && result.report) {
    const [headline = ""] = result.report.split("\n");
    if (await vscode.window.showInformationMessage(breakLinks(headline.replace(/:$/, ".")), "Show Report")) {
      page.show("Report", result.page);
    }
  }
}
