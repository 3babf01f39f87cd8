"""Every way to get model text out of an openai or anthropic client, written once for sync and async."""

import inspect
import json
from collections.abc import Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

import anthropic
import httpx2
import openai

ASK = [{"role": "user", "content": "Hello"}]
CHAT = {"model": "mock", "messages": ASK}
PROMPT = {"model": "mock", "prompt": "Hello"}
INPUT = {"model": "mock", "input": "Hello"}
MESSAGE = {**CHAT, "max_tokens": 50}
STREAM = {"stream": True}


def client_for(sdk, provider, is_async=False, **options):
    prefix = "Async" if is_async else ""
    # Loading certificates would take most of a test's time, and loopback needs none.
    options.setdefault("http_client", getattr(httpx2, f"{prefix}Client")(verify=False))
    if sdk == "openai":
        return getattr(openai, f"{prefix}OpenAI")(base_url=provider.openai_url, api_key="dummy", **options)
    if sdk == "azure":
        options |= {"azure_endpoint": provider.url, "api_version": "1", "api_key": "dummy"}
        return getattr(openai, f"{prefix}AzureOpenAI")(**options)
    name, credentials = {
        "anthropic": ("", {"api_key": "dummy"}),
        "bedrock": ("Bedrock", {"aws_region": "us-east-1", "aws_access_key": "dummy", "aws_secret_key": "x"}),
        "vertex": ("Vertex", {"region": "us-east5", "project_id": "p", "access_token": "dummy"}),
    }[sdk]
    return getattr(anthropic, f"{prefix}Anthropic{name}")(base_url=provider.url, **credentials, **options)


async def ready(value):
    return await value if inspect.isawaitable(value) else value


async def each(value):
    if hasattr(value, "__aiter__"):
        async for item in value:
            yield item
    else:
        for item in value:
            yield item


@asynccontextmanager
async def entered(manager):
    if hasattr(manager.__class__, "__aenter__"):
        async with manager as value:
            yield value
    else:
        with manager as value:
            yield value


def dump(value):
    if hasattr(value, "model_dump_json"):
        return value.model_dump_json(warnings=False)
    return value if isinstance(value, str) else json.dumps(value)


# Each of these takes what a route gave, and appends to `got` all that the caller can see in it.


async def whole(value, got):
    got.append(dump(await ready(value)))


async def chunks(value, got):
    async for chunk in each(await ready(value)):
        got.append(dump(chunk))


async def helper(manager, got):
    async with entered(manager) as stream:
        await chunks(stream, got)
        (final,) = [
            name for name in ("completion", "response", "message") if hasattr(stream, f"get_final_{name}")
        ]
        await whole(getattr(stream, f"get_final_{final}")(), got)


async def raw(value, got):
    response = await ready(value)
    got.append(response.http_response.text)
    await whole(response.parse(), got)


async def raw_chunks(value, got):
    await chunks((await ready(value)).parse(), got)


async def lines(manager, got):
    async with entered(manager) as response:
        await chunks(response.iter_lines(), got)


async def lazily_parsed(manager, got):
    async with entered(manager) as response:
        await whole(response.parse(), got)


async def underlying_bytes(value, got):
    stream = await ready(value)
    is_async = hasattr(stream, "__aiter__")
    got.append(
        (await ready(stream.response.aread() if is_async else stream.response.read())).decode("latin-1")
    )


async def http_response(value, got):
    got.append((await ready(value)).text)


async def streams_of_runner(runner, got):
    async for stream in each(runner):
        await chunks(stream, got)


class Route(NamedTuple):
    sdk: str
    start: Callable
    take: Callable
    generates: bool = True
    requests: int = 1

    async def run(self, client, got):
        await self.take(self.start(client), got)
        return got


def _family(sdk, name, find, arguments, has_helpers=True):
    routes = {
        "create": (lambda c: find(c).create(**arguments), whole),
        "stream=True": (lambda c: find(c).create(**arguments, **STREAM), chunks),
        "stream bytes": (lambda c: find(c).create(**arguments, **STREAM), underlying_bytes),
        "raw": (lambda c: find(c).with_raw_response.create(**arguments), raw),
        "raw stream": (lambda c: find(c).with_raw_response.create(**arguments, **STREAM), raw_chunks),
        "lazy": (lambda c: find(c).with_streaming_response.create(**arguments), lazily_parsed),
        "lazy lines": (lambda c: find(c).with_streaming_response.create(**arguments, **STREAM), lines),
    }
    if has_helpers:
        routes["parse"] = (lambda c: find(c).parse(**arguments), whole)
        routes["stream()"] = (lambda c: find(c).stream(**arguments), helper)
    return {f"{name} {key}": Route(sdk, *route) for key, route in routes.items()}


def _stored(start, take=whole):
    return Route("openai", start, take, generates=False)


def _post(cast_to):
    return lambda c: c.post("/chat/completions", body=CHAT, cast_to=cast_to)


ROUTES = {
    **_family("openai", "chat", lambda c: c.chat.completions, CHAT),
    **_family("openai", "completions", lambda c: c.completions, PROMPT, False),
    **_family("openai", "responses", lambda c: c.responses, INPUT),
    **_family("openai", "beta responses", lambda c: c.beta.responses, INPUT, False),
    **_family("anthropic", "messages", lambda c: c.messages, MESSAGE),
    **_family("anthropic", "beta messages", lambda c: c.beta.messages, MESSAGE),
    "chat copy": Route("openai", lambda c: c.copy().chat.completions.create(**CHAT), whole),
    "chat with_options": Route(
        "openai", lambda c: c.with_options(timeout=9).chat.completions.create(**CHAT), whole
    ),
    "post object": Route("openai", _post(object), whole),
    "post str": Route("openai", _post(str), whole),
    "post response": Route("openai", _post(httpx2.Response), http_response),
    "chat retrieve": _stored(lambda c: c.chat.completions.retrieve("c_1")),
    "chat update": _stored(lambda c: c.chat.completions.update("c_1", metadata={})),
    "chat list": _stored(lambda c: c.chat.completions.list(), chunks),
    "chat messages": _stored(lambda c: c.chat.completions.messages.list("c_1"), chunks),
    "responses retrieve": _stored(lambda c: c.responses.retrieve("r_1")),
    "responses retrieve stream": _stored(lambda c: c.responses.retrieve("r_1", stream=True), chunks),
    "responses resume": _stored(lambda c: c.responses.stream(response_id="r_1"), helper),
    "responses cancel": _stored(lambda c: c.responses.cancel("r_1")),
    "responses input_items": _stored(lambda c: c.responses.input_items.list("r_1"), chunks),
    "responses compact": Route("openai", lambda c: c.responses.compact(**INPUT), whole, generates=False),
    "conversation items": _stored(lambda c: c.conversations.items.list("c_1"), chunks),
    "azure": Route("azure", lambda c: c.copy().chat.completions.create(**CHAT), whole),
    "azure stream()": Route("azure", lambda c: c.chat.completions.stream(**CHAT), helper),
    "messages with_options": Route(
        "anthropic", lambda c: c.with_options(timeout=9).messages.create(**MESSAGE), whole
    ),
    "messages post": Route(
        "anthropic", lambda c: c.post("/v1/messages", body=MESSAGE, cast_to=object), whole
    ),
    "thread": Route(
        "anthropic", lambda c: c.beta.messages.thread(model="mock", max_tokens=9).send(*ASK), whole
    ),
    "thread stream": Route(
        "anthropic", lambda c: c.beta.messages.thread(model="mock", max_tokens=9).stream(*ASK), helper
    ),
    "tool_runner": Route("anthropic", lambda c: c.beta.messages.tool_runner(**MESSAGE, tools=[]), chunks),
    "tool_runner stream": Route(
        "anthropic", lambda c: c.beta.messages.tool_runner(**MESSAGE, tools=[], **STREAM), streams_of_runner
    ),
    "batch results": Route("anthropic", lambda c: c.messages.batches.results("batch_1"), chunks, False, 2),
    "beta batch results": Route(
        "anthropic", lambda c: c.beta.messages.batches.results("batch_1"), chunks, False, 2
    ),
    "bedrock": Route("bedrock", lambda c: c.copy().messages.create(**MESSAGE), whole),
    "bedrock stream()": Route("bedrock", lambda c: c.messages.stream(**MESSAGE), helper),
    "vertex": Route("vertex", lambda c: c.copy().messages.create(**MESSAGE), whole),
    "vertex stream()": Route("vertex", lambda c: c.messages.stream(**MESSAGE), helper),
}
