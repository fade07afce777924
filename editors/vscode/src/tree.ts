// The tree view of the chains and streams, with their findings.

import { posix } from "node:path";
import * as vscode from "vscode";
import { failingProblems, fileUri, type Overview } from "./overview";
import type { Flags, Problem, Repository, Row, Severity } from "./protocol";

export class Node extends vscode.TreeItem {
  constructor(
    label: string,
    readonly children: Node[] = [],
    /** The argument of a command that is run on this node. */
    readonly flags?: Flags,
  ) {
    const { None, Expanded } = vscode.TreeItemCollapsibleState;
    super(label, children.length > 0 ? Expanded : None);
  }
}

function severityIcon(severity: Severity): vscode.ThemeIcon {
  const name = severity === "hint" ? "info" : severity;
  const color = { error: "Error", warning: "Warning", info: "Info" }[name];
  return new vscode.ThemeIcon(name, new vscode.ThemeColor(`problems${color}Icon.foreground`));
}

function openCommand(repository: Repository, path: string, line = 1): vscode.Command {
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  return { title: "Open", command: "vscode.open", arguments: [fileUri(repository, path), { selection }] };
}

function problemNode(repository: Repository, problem: Problem): Node {
  return Object.assign(new Node(problem.message.replaceAll("`", "")), {
    tooltip: `${problem.message}\n${problem.rule}, at ${posix.basename(problem.path)}:${String(problem.line)}`,
    iconPath: severityIcon(problem.severity),
    command: openCommand(repository, problem.path, problem.line),
  });
}

function handoffNode(repository: Repository, row: Row): Node {
  const problems = row.problems.map((problem) => problemNode(repository, problem));
  const flags = { root: repository.root, path: row.path };
  const age = row.age_days !== null && (row.age_days > 0 ? `${String(row.age_days)}d` : "today");
  const icon = row.path === repository.handoff ? "debug-start" : row.live ? "circle-filled" : "history";
  const status = row.finished ? "finished" : row.draft ? "draft" : row.status?.toLowerCase();
  const node = new Node(row.seq === null ? row.title : `${String(row.seq)}. ${row.title}`, problems, flags);
  return Object.assign(node, {
    description: [status, age].filter(Boolean).join(" · "),
    tooltip: `${row.title}\n${row.path}`,
    iconPath: new vscode.ThemeIcon(icon),
    contextValue: row.live ? "handoff.live" : "handoff",
    command: openCommand(repository, row.path),
  });
}

function groupNodes(repository: Repository): Node[] {
  const groups = [...new Set(repository.handoffs.map(({ group }) => group))].map((group) => {
    const rows = repository.handoffs.filter((row) => row.group === group);
    const [name = group, folder] = group.split(/ in (.*)/);
    const node = new Node(
      name,
      rows.map((row) => handoffNode(repository, row)),
    );
    return Object.assign(node, { description: folder, id: `${repository.root} ${group}` });
  });
  return [...repository.problems.map((problem) => problemNode(repository, problem)), ...groups];
}

export function createTree(overview: Overview): vscode.Disposable {
  const roots = (): Node[] =>
    overview.repositories.length === 1
      ? overview.repositories.flatMap(groupNodes)
      : overview.repositories.map((repo) => new Node(posix.basename(fileUri(repo, ".").path), groupNodes(repo)));
  const view = vscode.window.createTreeView<Node>("handoff.tree", {
    showCollapseAll: true,
    treeDataProvider: {
      onDidChangeTreeData: overview.onDidChange,
      getChildren: (node) => node?.children ?? roots(),
      getTreeItem: (node) => node,
    },
  });
  const badgeUpdater = overview.onDidChange(() => {
    const all = overview.repositories.flatMap((repo) => [repo, ...repo.handoffs]).flatMap(({ problems }) => problems);
    view.badge = { value: failingProblems(all).length, tooltip: "Errors and warnings in handoffs" };
  });
  return vscode.Disposable.from(view, badgeUpdater);
}
