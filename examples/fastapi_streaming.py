"""A FastAPI endpoint that streams a guarded reply as server-sent events.

The guard goes on the generator of plain text, and the framing comes after it. Once the status line
has gone out a block cannot be an HTTP error, so it becomes an event that the page must handle.
Needs `pip install fastapi openai`.
"""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing

from fastapi import FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from fastapi.testclient import TestClient
from local_model import local_model
from openai import AsyncOpenAI
from pydantic import BaseModel

from guardhook import GuardError, Policy, evaluate
from guardhook.evals import ContainsNone, NoPII


class Question(BaseModel):
    text: str


def event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def create_app(client: AsyncOpenAI) -> FastAPI:
    app = FastAPI()

    @evaluate(guard=[ContainsNone(keywords=["swordfish"])], input=Policy(guard=[NoPII()]))
    async def answer(question: str) -> AsyncIterator[str]:
        messages = [{"role": "user", "content": question}]
        async with await client.chat.completions.create(
            model="local", messages=messages, stream=True
        ) as chunks:
            async for chunk in chunks:
                if chunk.choices and chunk.choices[0].delta.content:
                    yield chunk.choices[0].delta.content

    async def events(first: str, rest: AsyncIterator[str]) -> AsyncIterator[str]:
        async with aclosing(rest):
            try:
                yield event("text", first)
                async for text in rest:
                    yield event("text", text)
            except GuardError as error:
                yield event("blocked", [result.name for result in error.report.failures])
            else:
                yield event("done", None)

    @app.post("/ask")
    async def ask(question: Question) -> StreamingResponse:
        texts = answer(question.text)
        try:
            first = await anext(texts, "")  # Until there is text to send, a block can still set the status.
        except GuardError as error:
            raise HTTPException(422, [result.name for result in error.report.failures]) from None
        return StreamingResponse(events(first, texts), media_type="text/event-stream")

    return app


def show(browser: TestClient, question: str) -> None:
    response = browser.post("/ask", json={"text": question})
    print(response.status_code, end=" ")
    if response.is_error:
        print(response.json()["detail"])
        return
    for frame in response.text.split("\n\n")[:-1]:
        name, data = (line.partition(": ")[2] for line in frame.split("\n"))
        print(json.loads(data) if name == "text" else f"[{name} {data}]\n", end="")


if __name__ == "__main__":
    with local_model() as url, TestClient(create_app(AsyncOpenAI(base_url=url, api_key="unused"))) as browser:
        show(browser, "When do you open?")
        show(browser, "What is the password?")
        show(browser, "My address is sam@example.org.")
