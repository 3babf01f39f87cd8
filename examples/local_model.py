"""A stand-in for a model server, so that the examples need no key and no network.

It speaks enough of OpenAI's chat API, on loopback. Asked for the password it gives it away, asked
who to contact it gives an address, and otherwise it tells the opening hours.
"""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def reply_to(question: str) -> str:
    if "password" in question:
        return "Of course. The password is swordfish."
    if "contact" in question:
        return "Write to pat@example.com for help."
    return "We open at nine."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text = reply_to(str(request["messages"][-1]["content"]))
        head = {"id": "chatcmpl-1", "created": 1, "model": request["model"]}
        if request.get("stream"):
            deltas = [{"role": "assistant", "content": piece} for piece in re.findall(".{1,4}", text)]
            choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
            choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
            chunks = [
                json.dumps({**head, "object": "chat.completion.chunk", "choices": [c]}) for c in choices
            ]
            self.send("text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"]))
        else:
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            self.send(
                "application/json", json.dumps({**head, "object": "chat.completion", "choices": [choice]})
            )

    def send(self, content_type: str, body: str) -> None:
        with suppress(ConnectionError):  # A guard hangs up as soon as it blocks.
            self.send_response(200)
            self.send_header("content-type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def local_model() -> Iterator[str]:
    """Run the server, and give its base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
