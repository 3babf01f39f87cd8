"""A real HTTP server on loopback, driven by one function."""

import json
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Hangup(Exception):
    """Raised by a streamed body to drop the connection in mid-response."""


class Server(ThreadingHTTPServer):
    """`respond(request)` returns `(status, headers, body)`.

    The body is bytes, a dict or list to send as JSON, or an iterator of bytes to stream.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, respond=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.requests = []
        self.connections = 0
        self.client_left = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def process_request(self, request, client_address):
        self.connections += 1
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        if isinstance(sys.exception(), ConnectionError):
            self.client_left.set()
        elif not isinstance(sys.exception(), Hangup):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, self.headers, sent)
        self.server.requests.append(request)
        status, headers, body = self.server.respond(request)
        if isinstance(body, dict | list):
            headers, body = {"content-type": "application/json", **headers}, json.dumps(body).encode()
        whole = isinstance(body, bytes)
        framing = {"content-length": len(body)} if whole else {"transfer-encoding": "chunked"}
        self.send_response(status)
        for name, value in {**framing, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "HEAD":
            return
        if whole:
            self.wfile.write(body)
            return
        for piece in filter(None, body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *args):
        pass
