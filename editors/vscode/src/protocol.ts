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
  group: string;
  title: string;
  status: string | null;
  seq: number | null;
  age_days: number | null;
  live: boolean;
  draft: boolean;
  finished: boolean;
  problems: Problem[];
}

export interface Repository {
  root: string;
  /** The path of the handoff that `take-over` would select. */
  handoff: string | null;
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

export interface ActionResult {
  status: "done" | "failed";
  report: string;
  page: string;
  root?: string;
  changes: { from?: string }[];
  dry_run?: boolean;
  notes?: string[];
  results?: Hit[];
  total?: number;
}

export type Result =
  | { status: "question"; question: Question }
  | { status: "error"; message: string; unsaved?: string; root?: string }
  | ActionResult;

/** A command's argument. */
export type Flags = Record<string, unknown>;
