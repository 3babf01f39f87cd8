"""A loopback service for links and `ApiCall`, whose answers are as long as asked."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class _Handler(BaseHTTPRequestHandler):
    """Answers true, in as many bytes as the path says. For 0 it never stops."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200)
        self.end_headers()
        size = int(self.path[1:])
        with suppress(ConnectionError):
            self.wfile.write(b'{"result": true}'.ljust(size) if self.command == "POST" else b"")
            while not size:
                self.wfile.write(b" " * 65536)

    do_HEAD = do_POST

    def log_message(self, *arguments: Any) -> None:
        pass


@contextmanager
def service() -> Iterator[str]:
    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
