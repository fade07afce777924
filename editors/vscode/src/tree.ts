// The tree view of the handoffs: the one to resume, the other open ones, and the finished ones folded away.

import { posix } from "node:path";
import * as vscode from "vscode";
import { failingProblems, fileUri, folderName, type Overview } from "./overview";
import type { Flags, Problem, Repository, Resume, Row, Severity } from "./protocol";

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

const SECTIONS: Record<Row["section"], string> = {
  resume: "To resume",
  open: "Other open work",
  finished: "Completed or replaced",
};

const VERDICT_ICONS: Record<Resume["verdict"], string> = {
  current: "pass",
  unverified: "question",
  drifted: "git-compare",
  overtaken: "circle-slash",
};

export class Node extends vscode.TreeItem {
  constructor(
    label: string,
    readonly children: Node[] = [],
    /** The argument of a command that is run on this node. */
    readonly flags?: Flags,
  ) {
    super(label, children.length > 0 ? Expanded : None);
  }

  folded(isFolded = true): this {
    this.collapsibleState = isFolded && this.children.length > 0 ? Collapsed : this.collapsibleState;
    return this;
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

function formatAge(days: number): string {
  const [unit, length] = days < 60 ? ["d", 1] : days < 730 ? ["mo", 30.4] : ["y", 365];
  return days > 0 ? `${String(Math.round(days / length))}${unit}` : "today";
}

function statusOf(row: Row): string | undefined {
  const written = row.status?.toLowerCase().replaceAll("_", " ");
  return row.finished ? "finished" : row.draft ? "draft" : written === "none" ? undefined : written;
}

function iconName({ draft, finished }: Row, isResumed: boolean, isOpen: boolean): string {
  if (draft) {
    return "edit";
  } else if (isResumed) {
    return "debug-start";
  } else if (finished) {
    return "check";
  }
  return isOpen ? "circle-large" : "history";
}

function resumeNodes(repository: Repository, { path, verdict, reasons, next_step: step }: Resume): Node[] {
  const nodes: Node[] = [
    Object.assign(new Node(`Verdict: ${verdict}`), {
      description: reasons[0]?.replaceAll("`", ""),
      tooltip: reasons.join("\n"),
      iconPath: new vscode.ThemeIcon(VERDICT_ICONS[verdict]),
      command: { title: "Show the Briefing", command: "handoff.brief", arguments: [{ root: repository.root, path }] },
    }),
  ];
  if (step) {
    const [iconPath, command] = [new vscode.ThemeIcon("arrow-right"), openCommand(repository, step.path, step.line)];
    nodes.push(Object.assign(new Node(`Next: ${step.text}`), { tooltip: step.text, iconPath, command }));
  }
  return nodes;
}

function handoffNode(repository: Repository, row: Row): Node {
  const resume = repository.resume?.path === row.path ? repository.resume : undefined;
  const earlier = repository.handoffs.filter(({ under }) => under === row.path).reverse();
  const history = Object.assign(
    new Node(
      "Earlier handoffs",
      earlier.map((other) => handoffNode(repository, other)),
    ),
    {
      description: String(earlier.length),
      iconPath: new vscode.ThemeIcon("history"),
      id: `${repository.root} before ${row.path}`,
    },
  );
  const children = [
    ...(resume ? resumeNodes(repository, resume) : []),
    ...row.problems.filter(({ severity }) => severity !== "hint").map((problem) => problemNode(repository, problem)),
    ...(earlier.length > 0 ? [history.folded()] : []),
  ];
  const status = statusOf(row);
  const age = row.age_days === null ? undefined : formatAge(row.age_days);
  const failing = failingProblems(row.problems).length;
  const isOpen = row.section !== "finished" && !row.under;
  const icon = iconName(row, resume !== undefined, isOpen);
  // A narrow view cuts off the end of a row, so the short facts come before the title.
  const isNotable = row.draft || (isOpen && !resume && !/^(in.progress|active|open)$/.test(status ?? ""));
  const label = [isNotable && status, age, row.title].filter(Boolean).join(" · ");
  const facts = [!isNotable && status, row.seq !== null && row.seq > 1 && `handoff ${String(row.seq)}`];
  return Object.assign(new Node(label, children, { root: repository.root, path: row.path }).folded(!resume), {
    id: `${repository.root} ${row.section} ${row.path}`,
    description: facts.filter(Boolean).join(" · "),
    tooltip: [row.title, [row.format, status, row.date].filter(Boolean).join(" · "), row.path].join("\n"),
    iconPath: new vscode.ThemeIcon(icon, failing > 0 ? new vscode.ThemeColor("list.warningForeground") : undefined),
    contextValue: row.live || isOpen ? `handoff.live.${row.format}` : "handoff",
    command: openCommand(repository, row.path),
  });
}

function repositoryNodes(repository: Repository): Node[] {
  const sections = Object.entries(SECTIONS).flatMap(([section, title]) => {
    const all = repository.handoffs.filter((row) => row.section === section);
    // A draft is what its author is working on, so it comes before the others of its day.
    const order = (row: Row): string => `${row.date ?? ""} ${String(row.draft)}`;
    const rows = all.filter(({ under }) => !under).sort((a, b) => order(b).localeCompare(order(a)));
    const children = rows.map((row) => handoffNode(repository, row));
    const node = Object.assign(new Node(title, children, { root: repository.root }).folded(section === "finished"), {
      id: `${repository.root} ${section}`,
      description:
        section === "resume"
          ? rows
              .flatMap((row) => statusOf(row) ?? [])
              .map((status) => `status: ${status}`)
              .join("")
          : String(rows.length),
      contextValue: all.some(({ finished }) => finished) ? "finished" : "section",
    });
    return rows.length > 0 ? [node] : [];
  });
  const unreadable = repository.remarks.split("\n").filter(Boolean);
  return [
    ...unreadable.map((line) => Object.assign(new Node(line), { iconPath: severityIcon("warning") })),
    ...sections,
    ...repository.problems.map((problem) => problemNode(repository, problem)),
  ];
}

export function createTree(overview: Overview): vscode.Disposable {
  const roots = (): Node[] =>
    !overview.hasSeveralFolders
      ? overview.repositories.flatMap(repositoryNodes)
      : overview.repositories.map((repo) =>
          Object.assign(new Node(folderName(repo), repositoryNodes(repo)), {
            id: repo.root,
            iconPath: new vscode.ThemeIcon("repo"),
          }),
        );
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
