// Keeps one page of each kind, and keeps the files that they open from covering them.

import * as vscode from "vscode";
import { Page } from "./page";
import type { ActionResult } from "./protocol";
import type { Server } from "./server";

export class Pages implements vscode.Disposable {
  private readonly byKind = new Map<string, Page>();

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
  ) {}

  get all(): Page[] {
    return [...this.byKind.values()];
  }

  get active(): Page | undefined {
    return this.all.find(({ panel }) => panel.active);
  }

  show(result: ActionResult): void {
    (this.byKind.get(result.controls.kind) ?? this.create(result)).show(result);
  }

  close(kind: string): void {
    this.byKind.get(kind)?.panel.dispose();
  }

  /** Closes the pages about the files that an action has moved, such as an archived handoff. */
  closeMoved({ changes, controls, dry_run }: ActionResult): void {
    for (const { result, panel } of dry_run ? [] : this.all) {
      if (result.controls.root === controls.root && changes.some(({ from }) => from && from === result.handoff)) {
        panel.dispose();
      }
    }
  }

  refresh(): void {
    for (const page of this.all) {
      void page.refresh();
    }
  }

  /** Returns the column in which to open a file: the active one, unless a page is in view there. */
  columnForFiles(): vscode.ViewColumn {
    const taken = this.all.filter(({ panel }) => panel.visible).map(({ panel }) => panel.viewColumn);
    const { activeTabGroup, all } = vscode.window.tabGroups;
    const free = [activeTabGroup, ...all].find(({ viewColumn }) => !taken.includes(viewColumn));
    return free?.viewColumn ?? vscode.ViewColumn.Beside;
  }

  dispose(): void {
    for (const { panel } of this.all) {
      panel.dispose();
    }
  }

  private create(result: ActionResult): Page {
    const isEmpty = vscode.window.tabGroups.activeTabGroup.tabs.length === 0;
    const column = this.all[0]?.panel.viewColumn ?? (isEmpty ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside);
    const page = new Page(this.server, this.extension, column, result);
    this.byKind.set(result.controls.kind, page);
    page.panel.onDidDispose(() => this.byKind.delete(result.controls.kind));
    return page;
  }
}
