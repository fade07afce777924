// Runs a server command: saves the files that it needs, asks its questions, and shows its report.

import * as vscode from "vscode";
import { advisedCommands } from "./commandNames";
import { breakLinks, offerGenerate } from "./messages";
import { fileUri, type Overview } from "./overview";
import type { Pages } from "./pages";
import type { ActionResult, Failure, Flags } from "./protocol";
import { ask, askForTitle, askForTranscript } from "./questions";
import { askForWords, showHits } from "./search";
import type { Server } from "./server";

export const ACTIONS = [
  "generate",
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
  "init",
] as const;
export const READ_ONLY_COMMANDS = ["brief", "list", "open", "diff", "search", "showCommit"] as const;
type Name = (typeof ACTIONS)[number] | (typeof READ_ONLY_COMMANDS)[number];

/** The actions that are about the work that was taken over, whichever folder it is in. */
const CONTINUING: Name[] = ["advance", "note", "close", "finish", "brief", "diff"];

export class Actions {
  /** The actions that have begun, so that a double click runs one only once. */
  private readonly running = new Set<Name>();

  constructor(
    private readonly server: Server,
    private readonly pages: Pages,
    private readonly overview: Overview,
  ) {}

  /** Returns the result, or `undefined` if the command failed or the user cancelled it. */
  async run(name: Name, given?: Flags, extra?: Flags): Promise<ActionResult | undefined> {
    const isReadOnly = READ_ONLY_COMMANDS.some((command) => command === name);
    if (!isReadOnly && !vscode.workspace.isTrusted) {
      void askForTrust();
      return undefined;
    }
    if (!(await this.server.client())) {
      void this.server.showError("The Handoff server is not running.");
      return undefined;
    }
    if (!isReadOnly && this.running.has(name)) {
      return undefined;
    }
    this.running.add(name);
    try {
      const flags = await this.completeFlags(name, given);
      const result = flags && (await this.execute(name, { ...flags, ...extra }));
      if (result?.status === "error") {
        const lacksSession = result.message.startsWith("found no session");
        void (lacksSession ? this.retryWithTranscript(name, { ...flags, ...extra }) : showFailure(result));
        return undefined;
      }
      if (result && name !== "open") {
        void closeMoved(result);
        this.pages.closeMoved(result);
        this.overview.select(result.controls.root, name === "takeOver");
        void this.show(name, result);
      }
      return result;
    } finally {
      this.running.delete(name);
    }
  }

  private async retryWithTranscript(name: Name, flags: Flags): Promise<void> {
    const session = await askForTranscript();
    if (session) {
      await this.run(name, { ...flags, session });
    }
  }

  /** Sends the command again after each answer, and after saving a file that it needs. */
  private async execute(name: Name, flags: Flags): Promise<ActionResult | Failure | undefined> {
    const answers: Record<string, string> = { ...(flags.answers as Record<string, string> | undefined) };
    const saved = new Set<vscode.TextDocument>();
    for (;;) {
      const result = await this.server.execute(`handoff.${name}`, { ...flags, answers });
      if (result.status === "question") {
        const answer = await ask(result.question);
        if (answer === undefined) {
          return undefined;
        }
        answers[result.question.id] = answer;
        continue;
      }
      const file = result.status === "error" && result.unsaved && fileIn(result.root, result.unsaved);
      const needed = vscode.workspace.textDocuments.find(({ isDirty, uri }) => isDirty && uri.fsPath === file);
      if (!needed || saved.has(needed) || !(await needed.save())) {
        return result;
      }
      saved.add(needed);
    }
  }

  /** Adds the flags that a command from the palette lacks. Returns `undefined` if the user cancels. */
  private async completeFlags(name: Name, given?: Flags): Promise<Flags | undefined> {
    const flags = given ?? (await this.locate(name));
    if (flags && name === "search") {
      return askForWords(flags);
    }
    if (!flags || name !== "generate" || "title" in flags) {
      return flags;
    }
    const title = await askForTitle();
    return title === undefined ? undefined : { ...flags, title: title.trim() || null };
  }

  /** Finds what a command from the palette is about: the page or the file in view, or else a folder. */
  private async locate(name: Name): Promise<Flags | undefined> {
    const shown = this.pages.active?.result;
    if (shown) {
      const { root } = shown.controls;
      return { root, current: shown.handoff && vscode.Uri.joinPath(vscode.Uri.file(root), shown.handoff).fsPath };
    }
    const active = vscode.window.activeTextEditor?.document.uri;
    const folders = vscode.workspace.workspaceFolders ?? [];
    if (active?.scheme === "file" && (folders.length === 0 || vscode.workspace.getWorkspaceFolder(active))) {
      return { current: active.fsPath };
    }
    if (folders.length === 0) {
      void askForFolder();
      return undefined;
    }
    if (this.overview.takenRoot && CONTINUING.includes(name)) {
      return { root: this.overview.takenRoot };
    }
    const [only, ...others] = this.overview.repositories;
    if (only && others.length === 0 && name !== "generate" && name !== "init") {
      return { root: only.root };
    }
    const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
    return folder && { root: folder.uri.fsPath };
  }

  private async show(name: Name, result: ActionResult): Promise<void> {
    const { kind, summary, root } = result.controls;
    if (name === "search") {
      const isEmpty = result.total === 0 && !result.notes?.length && this.overview.state === "empty";
      await (isEmpty ? offerGenerate("There is no handoff to search here.", root) : showHits(this.pages, result));
    } else if (result.status === "failed" || (kind !== "report" && !result.declined)) {
      this.pages.show(result);
    } else if (summary) {
      // The page of an earlier attempt no longer holds.
      this.pages.close("report");
      const notes = (result.notes ?? []).map((note) => `Note: ${note}.`);
      const message = breakLinks([summary.replace(/[:.]?$/, "."), ...notes].join(" "));
      if (await vscode.window.showInformationMessage(message, ...(result.declined ? [] : ["Show Report"]))) {
        this.pages.show(result);
      }
    }
  }
}

function fileIn(root: string | undefined, path: string): string | undefined {
  return root && fileUri({ root }, path).fsPath;
}

async function showFailure({ message, no_handoff, root }: Failure): Promise<void> {
  if (no_handoff) {
    await offerGenerate(no_handoff, root);
    return;
  }
  const chosen = await vscode.window.showErrorMessage(breakLinks(`Handoff: ${message}`), ...advisedCommands(message));
  if (chosen) {
    await vscode.commands.executeCommand(chosen.command);
  }
}

async function askForTrust(): Promise<void> {
  const message = "Handoff's actions write files and may run git, so they need a trusted workspace.";
  if (await vscode.window.showWarningMessage(message, "Manage Trust")) {
    await vscode.commands.executeCommand("workbench.trust.manage");
  }
}

async function askForFolder(): Promise<void> {
  if (await vscode.window.showInformationMessage("Open a folder or a handoff first.", "Open Folder")) {
    await vscode.commands.executeCommand("vscode.openFolder");
  }
}

/** Closes the tabs of moved files, because saving such a tab would recreate the old file. */
async function closeMoved({ root, changes, dry_run }: ActionResult): Promise<void> {
  const moved = changes.flatMap(({ from }) => (from && !dry_run ? [fileIn(root, from)] : []));
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(
    tabs.filter(
      ({ input, isDirty }) => !isDirty && input instanceof vscode.TabInputText && moved.includes(input.uri.fsPath),
    ),
  );
}
