"""The mock, in a process of its own so that its CPU time is not counted. It runs until its input closes."""

import sys
from collections import deque

from support.server import Request, Server

replies: list[str] = []


def respond(request: Request) -> tuple[int, dict[str, str], object]:
    if request.path == "/replies":
        replies.append(request.body.decode())
        return 200, {}, b"reply-%d" % (len(replies) - 1)
    if request.path == "/v1/chat/completions":
        text = replies[int(request.json["messages"][-1]["content"].removeprefix("reply-"))]
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return (
            200,
            {},
            {
                "id": "c",
                "object": "chat.completion",
                "created": 0,
                "model": "mock",
                "choices": [choice],
                "usage": usage,
            },
        )
    if request.path == "/verdict":
        return 200, {}, {"result": request.json["result"], "reason": "as asked"}
    if request.path.startswith("/page"):
        return 200, {}, b""
    return 404, {}, {"error": "not found"}


if __name__ == "__main__":
    with Server(respond) as server:
        server.requests = deque(maxlen=0)
        print(server.url, flush=True)
        sys.stdin.read()
