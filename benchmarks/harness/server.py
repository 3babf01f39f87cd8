"""The mock, in a process of its own so that its CPU time is not counted. It runs until its input closes."""

import re
import sys
from collections import deque

from support.bedrock_wire import bedrock_reply
from support.gemini_wire import gemini_reply
from support.provider import Provider, Say
from support.scripts import Script
from support.server import Request

from .texts import chunks

# Long, because the SDKs take seconds to parse 1 MB in short chunks.
CHUNK_LENGTH = 512


class Mock(Provider):
    """Gives a prompt for each text posted to /replies, and answers it with that text in any SDK's format."""

    def __init__(self) -> None:
        super().__init__()
        self.requests = deque(maxlen=0)
        self.texts: list[str] = []
        self.answer_as_provider, self.respond = self.respond, self.route

    def route(self, request: Request) -> tuple[int, dict[str, str], object]:
        if request.path == "/replies":
            self.texts.append(request.body.decode())
            return 200, {}, b"reply-%d" % (len(self.texts) - 1)
        if request.path == "/verdict":
            return 200, {}, {"result": request.json["result"], "reason": "as asked"}
        if request.path.startswith("/page"):
            return 200, {}, b""
        prompt = re.search(rb'"reply-(\d+)"', request.body)
        if prompt is None:
            return 404, {}, {"error": "not found"}
        text = self.texts[int(prompt[1])]
        if request.path.endswith(("/completions", "/responses", "/messages")):
            self.say(Say(text, step=CHUNK_LENGTH))
            return self.answer_as_provider(request)
        script = Script("|".join(chunks(text, CHUNK_LENGTH)))
        if request.path.startswith("/model/"):
            return bedrock_reply(script, "mock", request.path.rpartition("/")[2])
        return gemini_reply(script, request)


if __name__ == "__main__":
    with Mock() as mock:
        print(mock.url, flush=True)
        sys.stdin.read()
