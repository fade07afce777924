"""A minimal LSP client for timing a language server."""

import json
import re
import subprocess
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE


class Editor:
    def __init__(self, command, root, file):
        self.server = subprocess.Popen(
            command, cwd=root, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        self.document, self.version, self.requests = {"uri": file.as_uri()}, 1, 0
        self.lines = file.read_text().split("\n")
        folders = [{"uri": root.as_uri(), "name": "root"}]
        start = {
            "processId": None,
            "capabilities": {},
            "rootUri": root.as_uri(),
            "workspaceFolders": folders,
        }
        sync = self.request("initialize", start)["capabilities"]["textDocumentSync"]
        self.is_incremental = sync["change"] == 2
        self.send(method="initialized", params={})
        opened = {"languageId": "markdown", "version": 1, "text": file.read_text()}
        self.send(
            method="textDocument/didOpen",
            params={"textDocument": self.document | opened},
        )
        self.diagnostics()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.kill()
        self.server.wait()

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def read_until(self, is_wanted):
        while True:
            header = b""
            while (line := self.server.stdout.readline()) != b"\r\n":
                assert line, "the server has ended"
                header += line
            message = json.loads(
                self.server.stdout.read(int(re.search(rb"Length: (\d+)", header)[1]))
            )
            if is_wanted(message):
                return message
            if "id" in message and "method" in message:
                self.send(id=message["id"], result=None)

    def request(self, method, params):
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        return self.read_until(
            lambda it: it.get("id") == self.requests and "method" not in it
        )["result"]

    def diagnostics(self):
        """Waits for the diagnostics of the current version, and stores them in `latest`."""

        def is_current(message):
            matches = message.get("method") == "textDocument/publishDiagnostics"
            matches = matches and message["params"]["uri"] == self.document["uri"]
            return matches and message["params"].get("version") in (
                None,
                self.version,
            )

        self.latest = self.read_until(is_current)["params"]["diagnostics"]

    def replace(self, line, start, end, text):
        """Edits one line, and returns the seconds until the new diagnostics arrive."""
        self.lines[line] = self.lines[line][:start] + text + self.lines[line][end:]
        self.version += 1
        span = {
            "start": {"line": line, "character": start},
            "end": {"line": line, "character": end},
        }
        change = (
            {"range": span, "text": text}
            if self.is_incremental
            else {"text": "\n".join(self.lines)}
        )
        params = {
            "textDocument": self.document | {"version": self.version},
            "contentChanges": [change],
        }
        started = time.perf_counter()
        self.send(method="textDocument/didChange", params=params)
        self.diagnostics()
        return time.perf_counter() - started

    def time_request(self, method, line, character):
        """Returns the seconds until the response arrives, or `None` if it is empty."""
        params = {
            "textDocument": self.document,
            "position": {"line": line, "character": character},
        }
        started = time.perf_counter()
        response = self.request(f"textDocument/{method}", params)
        return time.perf_counter() - started if response else None

    def megabytes(self, field="VmRSS"):
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return int(re.search(field + r":\s+(\d+)", status)[1]) // 1024
