"""A short cut for the commonest reply of all: one chat choice that says something, and stops.

A transcript is half the cost of such a call, and is needed only to change the reply.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from guardhook.frozen import builder
from guardhook.reading.origin import Origin, Redactions
from guardhook.reading.payload import Changes
from guardhook.reading.values import read
from guardhook.reply import Choice, Passage, Reply
from guardhook.settings import settings

from ..records import fields
from .openai_chat import CHAT
from .openai_choices import CHOICE_MACHINERY

_new_choice, _new_reply = builder(Choice), builder(Reply)
_CHOICE_KEYS = CHOICE_MACHINERY | {"message"}


def read_plain_chat(response: Any, schemas: Mapping[str, Any] | None, forced: str | None) -> Origin | None:
    """What reading it in full would give, or `None` if there is more to this chat completion."""
    record = fields(response)
    choices, id, model = record.get("choices"), record.get("id"), record.get("model")
    if type(choices) is not list or len(choices) != 1 or type(id) is not str or type(model) is not str:
        return None
    choice = fields(choices[0])
    if choice.get("finish_reason") != "stop" or not choice.keys() <= _CHOICE_KEYS:
        return None
    message = fields(choice.get("message"))
    text = message.get("content")
    if type(text) is not str or len(text) > settings.max_text_length:
        return None
    for key, value in message.items():
        if value and key != "content" and key != "role":
            return None
    said = _new_choice(text, (), "", "stop", False, False, (Passage("answer", (text,)),))
    origin = _ReadOnDemand(_new_reply((said,), id or None, model or None, None, schemas, forced))
    origin.response = response
    return origin


class _ReadOnDemand(Origin):
    response: Any

    def changes(self, redactions: Redactions, text: str) -> Changes:
        return read(self.response, None, CHAT).changes(redactions, text)

    def fallback(self, text: str) -> Any:
        return read(self.response, None, CHAT).fallback(text)
