// Finds the binary, starts it, and says what to do when it is missing or has crashed.

import { existsSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import * as vscode from "vscode";
import {
  CloseAction,
  type DynamicFeature,
  ErrorAction,
  ExecuteCommandRequest,
  LanguageClient,
  type LanguageClientOptions,
  type Range,
  type StaticFeature,
} from "vscode-languageclient/node";
import { COMMAND_NAMES } from "./commandNames";
import { breakLinks } from "./messages";
import type { Flags, Result } from "./protocol";

/** The server is given up on if it crashes more often than this within `CRASH_WINDOW_MS`. */
const MAX_RESTARTS = 2;
const CRASH_WINDOW_MS = 3 * 60_000;

/** Leaves registering commands to the extension, so that they work the same from a code lens and the palette. */
class Client extends LanguageClient {
  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    if (!("registrationType" in feature) || feature.registrationType.method !== ExecuteCommandRequest.method) {
      super.registerFeature(feature);
    }
  }

  /** Logs the library's errors without a pop-up, because a user cannot act on them. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Server implements vscode.Disposable {
  private readonly log = vscode.window.createOutputChannel("Handoff", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  private running: Promise<Client | undefined> = Promise.resolve(undefined);
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly columnForFiles: () => vscode.ViewColumn,
  ) {}

  /** Waits for the client to start. Returns `undefined` if it is not running. */
  async client(): Promise<LanguageClient | undefined> {
    const client = await this.running;
    return client?.isRunning() ? client : undefined;
  }

  /** Sends a command once. If the server stops meanwhile, the result is an error like any other. */
  async execute(command: string, flags: Flags): Promise<Result> {
    const dirty = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");
    const unsaved = dirty.map(({ uri }) => uri.fsPath);
    const own = { unsaved, silent: true, page: true, guided: true, automatic: !vscode.workspace.isTrusted };
    const client = await this.client();
    const reply = client?.sendRequest(ExecuteCommandRequest.type, { command, arguments: [{ ...flags, ...own }] });
    const result = (await reply?.catch((error: unknown) => {
      this.log.error(String(error));
    })) as Result | undefined;
    return result ?? { status: "error", message: "the server stopped before it answered. Try again." };
  }

  /** Returns the unanswered prompts of a document, or `undefined` if it is not a handoff. */
  async prompts(document?: vscode.TextDocument): Promise<vscode.Range[] | undefined> {
    const client = await this.client();
    if (!client || document?.uri.scheme !== "file") {
      return undefined;
    }
    const identifier = client.code2ProtocolConverter.asTextDocumentIdentifier(document);
    const ranges = await client.sendRequest<Range[] | null>("handoff/prompts", identifier).catch(() => null);
    return ranges?.map((range) => client.protocol2CodeConverter.asRange(range));
  }

  restart(): void {
    this.running = this.stop().then(() => this.start());
    void this.running.then(() => {
      this.changed.fire();
    });
  }

  async stop(): Promise<void> {
    await (await this.client())?.dispose().catch((error: unknown) => {
      this.log.warn(String(error));
    });
  }

  dispose(): void {
    this.log.dispose();
    this.changed.dispose();
  }

  async showError(message: string): Promise<void> {
    const choice = await vscode.window.showErrorMessage(breakLinks(message), "Restart", "Open Settings", "Show Log");
    if (choice === "Restart") {
      this.restart();
    } else if (choice === "Open Settings") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "handoff.serverPath");
    } else if (choice === "Show Log") {
      this.log.show();
    }
  }

  /** Returns the server's path. VS Code ignores an untrusted workspace's `serverPath`, as package.json asks. */
  private binary(): string {
    const chosen = vscode.workspace.getConfiguration("handoff").get<string>("serverPath", "").trim();
    return chosen || (existsSync(this.bundled()) ? this.bundled() : "handoff");
  }

  private bundled(): string {
    return this.context.asAbsolutePath(`dist/handoff${process.platform === "win32" ? ".exe" : ""}`);
  }

  private async start(): Promise<Client | undefined> {
    const command = this.binary();
    // An agent in the editor's terminal can then run `handoff` too. One that is installed comes first.
    const variables = this.context.environmentVariableCollection;
    variables.persistent = false;
    variables.append("PATH", delimiter + dirname(this.bundled()));
    // Start in the extension's folder, so that a program named `handoff` in the workspace is never run.
    const server = { command, args: ["lsp"], options: { cwd: this.context.extensionPath } };
    const client = new Client("handoff", "Handoff", server, this.options());
    client.onNotification("handoff/overviewChanged", () => {
      this.changed.fire();
    });
    client.onDidChangeState(() => {
      this.changed.fire();
    });
    try {
      await client.start();
      return client;
    } catch {
      void this.showError(
        `Handoff could not start "${command}". Install handoff, or set "handoff.serverPath" to its full path.`,
      );
      return undefined;
    }
  }

  private options(): LanguageClientOptions {
    let crashes: number[] = [];
    const { codeLens, inlayHints } = vscode.workspace.getConfiguration("handoff") as Record<string, unknown>;
    return {
      documentSelector: [
        ...["markdown", "json", "jsonc", "yaml", "plaintext"].map((language) => ({ scheme: "file", language })),
        { scheme: "file", pattern: "**/{handoff.toml,CURRENT,.pending-resume}" },
      ],
      initializationOptions: {
        codeLens,
        inlayHints,
        showsPages: true,
        diagnosticsInHover: true,
        commandNames: COMMAND_NAMES,
      },
      outputChannel: this.log,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          crashes = [...crashes.filter((time) => time > Date.now() - CRASH_WINDOW_MS), Date.now()];
          if (crashes.length <= MAX_RESTARTS) {
            return { action: CloseAction.Restart, handled: true };
          }
          void this.showError("The Handoff server keeps stopping, so handoffs are not checked. The log may say why.");
          this.changed.fire();
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
      middleware: {
        window: {
          showDocument: async ({ uri, selection }) => {
            const { start, end } = selection ?? new vscode.Range(0, 0, 0, 0);
            await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(uri), {
              selection: new vscode.Range(start.line, start.character, end.line, end.character),
              viewColumn: this.columnForFiles(),
              preview: false,
            });
            return { success: true };
          },
        },
        // Drop what VS Code already provides: JSON syntax errors, and the completions from our schemas.
        handleDiagnostics: (uri, diagnostics, next) => {
          const isValidated = vscode.workspace.getConfiguration("json", uri).get<boolean>("validate.enable");
          next(
            uri,
            diagnostics.filter(({ code }) => !(isValidated && code === "invalid-json")),
          );
        },
        provideCompletionItem: async (document, position, context, token, next) => {
          const list = await next(document, position, context, token);
          const fromSchema = [vscode.CompletionItemKind.Property, vscode.CompletionItemKind.EnumMember];
          if (list && "items" in list && /(execution-handoff|\.project-memory-state)\.json$/.test(document.uri.path)) {
            list.items = list.items.filter(({ kind }) => kind === undefined || !fromSchema.includes(kind));
          }
          return list;
        },
      },
    };
  }
}
