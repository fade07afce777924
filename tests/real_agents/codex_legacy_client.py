"""Runs one prompt in a new Codex thread whose transcript has the legacy dialect.

`codex exec` always starts a paginated thread. Only a client of the app server can choose.
"""

import json
import subprocess
import sys


def send(server, **message):
    print(json.dumps(message), file=server.stdin, flush=True)


def receive(server, key, value):
    """Reads up to the message whose `key` has this value, and returns that message."""
    for line in server.stdout:
        message = json.loads(line)
        if "error" in message:
            sys.exit(line)
        if message.get(key) == value:
            return message
    sys.exit(f"The app server ended before it sent {value}.")


def call(server, method, **params):
    send(server, id=method, method=method, params=params)
    return receive(server, "id", method)["result"]


def main(prompt):
    with subprocess.Popen(
        ["codex", "app-server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        call(
            server,
            "initialize",
            clientInfo={"name": "handoff_tests", "version": "1"},
            capabilities={"experimentalApi": True},
        )
        send(server, method="initialized")
        thread = call(
            server,
            "thread/start",
            historyMode="legacy",
            config={"bypass_hook_trust": True},
        )["thread"]
        text = {"type": "text", "text": prompt}
        call(server, "turn/start", threadId=thread["id"], input=[text])
        receive(server, "method", "turn/completed")
        server.communicate()
    sys.exit(server.returncode)


if __name__ == "__main__":
    main(sys.argv[1])
