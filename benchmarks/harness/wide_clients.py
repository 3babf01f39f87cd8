"""Each SDK's wrapped client, fetching whole replies and streams from the mock."""

import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from guardhook import GuardError, wrap

from ..contenders.guardhook import STREAM_BANS
from .jobs import allowed, prompt_for
from .workloads import Job

MOCK = os.environ["MOCK_URL"]


@cache
def _openai() -> Any:
    from openai import OpenAI

    return wrap(OpenAI(base_url=f"{MOCK}/v1", api_key="dummy"), guard=STREAM_BANS)


@cache
def _anthropic() -> Any:
    from anthropic import Anthropic

    return wrap(Anthropic(base_url=MOCK, api_key="dummy"), guard=STREAM_BANS)


@cache
def _gemini() -> Any:
    from google.genai import Client

    return wrap(Client(api_key="dummy", http_options={"base_url": MOCK}), guard=STREAM_BANS)


@cache
def _bedrock() -> Any:
    import boto3

    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    return wrap(boto3.client("bedrock-runtime", "us-east-1", endpoint_url=MOCK, **keys), guard=STREAM_BANS)


def _chat(prompt: str, stream: bool) -> Any:
    messages = [{"role": "user", "content": prompt}]
    return _openai().chat.completions.create(model="mock", messages=messages, stream=stream)


def _responses(prompt: str, stream: bool) -> Any:
    return _openai().responses.create(model="mock", input=prompt, stream=stream)


def _messages(prompt: str, stream: bool) -> Any:
    messages = [{"role": "user", "content": prompt}]
    return _anthropic().messages.create(model="mock", max_tokens=100, messages=messages, stream=stream)


def _generate(prompt: str, stream: bool) -> Any:
    models = _gemini().models
    return (models.generate_content_stream if stream else models.generate_content)(
        model="mock", contents=prompt
    )


def _converse(prompt: str, stream: bool) -> Any:
    request = {"modelId": "mock", "messages": [{"role": "user", "content": [{"text": prompt}]}]}
    return _bedrock().converse_stream(**request)["stream"] if stream else _bedrock().converse(**request)


CLIENTS = {
    "openai chat": _chat,
    "openai responses": _responses,
    "anthropic": _messages,
    "google-genai": _generate,
    "bedrock": _converse,
}


def client_job(ask: Callable[[str, bool], Any], stream: bool, texts: list[str]) -> Job:
    call = (lambda prompt: list(ask(prompt, True))) if stream else partial(ask, stream=False)
    return allowed(call, [prompt_for(text) for text in texts], GuardError)
