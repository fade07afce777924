// The types that the server sends. docs/actions.md and docs/protocol.md describe each field.

export type Severity = "error" | "warning" | "info" | "hint";

export interface Problem {
  path: string;
  line: number;
  rule: string;
  severity: Severity;
  message: string;
}

export interface Row {
  path: string;
  format: string;
  /** The part of the view that the row belongs to. */
  section: "resume" | "open" | "finished";
  /** The path of the later handoff that this one is shown under. */
  under: string | null;
  date: string | null;
  title: string;
  status: string | null;
  seq: number | null;
  age_days: number | null;
  live: boolean;
  draft: boolean;
  finished: boolean;
  problems: Problem[];
}

/** The handoff that `take-over` would select, or offer first. */
export interface Resume {
  path: string;
  verdict: "current" | "unverified" | "drifted" | "overtaken";
  reasons: string[];
  next_step: { path: string; line: number; text: string } | null;
}

export interface Repository {
  root: string;
  /** The path of the handoff that `take-over` would select without asking. */
  handoff: string | null;
  resume: Resume | null;
  /** One line for each file that could not be read. */
  remarks: string;
  handoffs: Row[];
  /** The problems in pointer files and indexes. */
  problems: Problem[];
}

export interface Question {
  id: string;
  text: string;
  options: { id: string; label: string }[];
}

/** A statement that a search has found. */
export interface Hit {
  path: string;
  line: number;
  text: string;
  date: string | null;
  /** The commit that has the statement, if no file has it any more. */
  commit: string | null;
  worktree: string | null;
  holds: boolean | null;
  reason: string;
}

export interface Command {
  title: string;
  command: string;
  arguments: [Flags];
}

/** What can be done on a page. */
export interface Controls {
  root: string;
  kind: string;
  title: string;
  summary: string | null;
  links: { command: Command }[];
  buttons: Command[];
  for_agent: string | null;
  refresh: Command | null;
  digest: string;
}

export interface ActionResult {
  status: "done" | "failed";
  report: string;
  page: string;
  controls: Controls;
  handoff?: string | null;
  declined?: boolean;
  root?: string;
  changes: { from?: string }[];
  dry_run?: boolean;
  notes?: string[];
  results?: Hit[];
  total?: number;
}

export interface Failure {
  status: "error";
  message: string;
  unsaved?: string;
  no_handoff?: string;
  root?: string;
}

export type Result = { status: "question"; question: Question } | Failure | ActionResult;

/** A command's argument. */
export type Flags = Record<string, unknown>;
