"""An npm registry on the loopback address, which serves the given tarballs and nothing else."""

import json
import tarfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def serve(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def serve_registry(tarballs):
    bodies = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = bodies.get(self.path, b"{}")
            self.send_response(200 if self.path in bodies else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with serve(Handler) as url:
        for file in tarballs:
            with tarfile.open(file) as archive:
                manifest = json.load(archive.extractfile("package/package.json"))
            name, version = manifest["name"], manifest["version"]
            manifest["dist"] = {"tarball": f"{url}/{file.name}"}
            listing = {
                "name": name,
                "dist-tags": {"latest": version},
                "versions": {version: manifest},
            }
            bodies[f"/{name}"] = json.dumps(listing).encode()
            bodies[f"/{file.name}"] = file.read_bytes()
        yield url
