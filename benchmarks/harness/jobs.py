"""Pieces of jobs that several contenders need."""

import os
from collections.abc import Callable
from typing import Any
from urllib.request import urlopen

from .workloads import Job


def prompt_for(text: str) -> str:
    """A short prompt that the mock will answer with this text."""
    with urlopen(f"{os.environ['MOCK_URL']}/replies", text.encode()) as response:
        return response.read().decode()


def allowed(call: Callable[[Any], object], inputs: list[Any], blocked: type[Exception]) -> Job:
    """A job for a guard that gives its verdict by raising."""

    def job() -> list[bool]:
        verdicts = []
        for value in inputs:
            try:
                call(value)
                verdicts.append(True)
            except blocked:
                verdicts.append(False)
        return verdicts

    return job


def chat(client: Any, texts: list[str], blocked: type[Exception]) -> Job:
    """A job that has an OpenAI client fetch each text."""
    conversations = [[{"role": "user", "content": prompt_for(text)}] for text in texts]
    create = client.chat.completions.create
    return allowed(lambda messages: create(model="mock", messages=messages), conversations, blocked)
