"""An HTTP server that gives an agent prepared replies, and records its requests."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    """A reply that ends the turn."""

    text: str
    input_tokens: int = 1000


@dataclass
class ToolCall:
    name: str
    arguments: dict | str
    input_tokens: int = 1000


@dataclass
class Request:
    number: int
    path: str
    body: dict

    @property
    def text(self):
        """Every string in the request, as the model would read it."""
        return "\n".join(strings_in(self.body))


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)


class ScriptedModel(ThreadingHTTPServer):
    """Speaks the wire format of `api`, and saves each request in `log_folder`."""

    def __init__(self, api, log_folder):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.api = api
        self.log_folder = log_folder
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = iter([])
        self.latest_turn = None
        self.request_count = 0
        self.lock = threading.Lock()

    def __enter__(self):
        self.log_folder.mkdir()
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def load(self, replies):
        """Starts a new script, from which each turn takes one reply when it arrives."""
        self.replies = iter(replies)

    def record(self, path, body):
        with self.lock:
            self.request_count += 1
            request = Request(self.request_count, path, body)
        log = self.log_folder / f"{request.number:02}.json"
        log.write_text(json.dumps({"path": path, "body": body}, indent=2))
        return request

    def reply_to(self, request):
        # A side request, such as one for a title, must not use up the script.
        if not self.api.is_turn(request):
            return Answer("The work is under way.")
        self.latest_turn = request
        return next(self.replies, None)


class RequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = model.record(self.path, json.loads(body))
        reply = model.reply_to(request)
        if reply is None:
            # The agent is gone if the script ended by killing it.
            with suppress(ConnectionError):
                self.send_error(400, "The script has no reply left")
            return
        content_type, content = model.api.encode(request, reply)
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(content.encode())
