"""The wire formats. None imports its SDK: each reads dicts and SDK objects alike."""

from __future__ import annotations

from typing import Any

from guardhook.reading.format import Format

from .anthropic_messages import MESSAGES
from .bedrock_bodies import MISTRAL_CHAT, VENDOR_BODIES
from .bedrock_converse import CONVERSE
from .gemini_content import GenerateContent
from .gemini_interactions import INTERACTIONS
from .langchain import LangChain
from .ollama import Ollama
from .openai_chat import CHAT
from .openai_chat_events import OpenAIChatEvents
from .openai_completions import COMPLETIONS
from .openai_responses import RESPONSES

FORMATS: tuple[Format, ...] = (
    MISTRAL_CHAT,  # It would pass for a chat completion that has no finish reason.
    CHAT,
    OpenAIChatEvents(),
    RESPONSES,
    MESSAGES,
    COMPLETIONS,
    GenerateContent(),
    INTERACTIONS,
    CONVERSE,
    LangChain(),
    Ollama(),
    *VENDOR_BODIES,
)


def format_of(value: Any) -> Format | None:
    return next((format for format in FORMATS if format.recognises(value)), None)


def format_of_chunk(chunk: Any, latest: Format | None) -> Format | None:
    """`latest` is the format of the chunk before, and the likeliest."""
    if latest is not None and latest.recognises_chunk(chunk):
        return latest
    return next((format for format in FORMATS if format.recognises_chunk(chunk)), None)


def format_of_type(kind: type) -> Format | None:
    return next((format for format in FORMATS if format.builds(kind)), None)
