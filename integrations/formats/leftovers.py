"""Reading what a format has no place for, so that no text in a response goes unread."""

from __future__ import annotations

import re
from collections.abc import Container, Hashable
from enum import Enum
from typing import Any

from guardhook.reading.payload import Path
from guardhook.reading.structured import to_json
from guardhook.reading.transcript import Transcript

from ..message_content import MEDIA_TYPES, fields_of, word

_MACHINERY = re.compile(
    r"(?:.*_)?(?:id|type|signature|token|status)|.*(?:Id|Type|Signature|Token)|role|encrypted_\w+|base64"
)


def read_leftovers(
    value: Any,
    path: Path,
    out: Transcript,
    choice: Hashable = 0,
    *,
    known: Container[str] = (),
    sealed: bool = False,
    flowing: bool = False,
) -> None:
    """Give bans every string in `value`, apart from machinery, media and the fields that are `known`.

    `flowing` says that the next chunk may go on with the same strings.
    """
    if isinstance(value, str):
        if not isinstance(value, Enum):
            key = tuple(step for step in path if isinstance(step, str)) if flowing else len(out.lanes)
            out.aside("answer", key, value, path, choice, sealed=sealed)
            if not flowing:
                out.close("aside", key, choice)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            read_leftovers(item, (*path, index), out, choice, sealed=sealed, flowing=flowing)
    elif value is not None and (fields := fields_of(value)):
        is_media = word(fields.get("type")) in MEDIA_TYPES
        for name, item in fields.items():
            if name in known or (is_media and name not in ("transcript", "annotations")):
                continue
            if not (isinstance(item, str) and _MACHINERY.fullmatch(str(name))):
                read_leftovers(item, (*path, name), out, choice, sealed=sealed, flowing=flowing)


def read_arguments(value: Any, out: Transcript, choice: Hashable = 0) -> None:
    """Give bans the input of a tool that the provider runs itself, or a second copy of a call's."""
    if value:
        key = len(out.lanes)
        out.aside("tool_arguments", key, as_text(value), (), choice, sealed=True)
        out.close("aside", key, choice)


def read_call(out: Transcript, name: Any, arguments: Any, id: Any, choice: Hashable = 0) -> None:
    """A tool call that arrives in one piece."""
    block = ("whole", len(out.lanes))
    out.tool_call(block, name, as_text(arguments), choice, id)
    out.close("tool_arguments", block, choice)


def as_text(arguments: Any) -> str | None:
    return (
        arguments
        if arguments is None or isinstance(arguments, str)
        else to_json(arguments, skip_unknown=True)
    )


def reparsed(parsed: Any, old: str, new: str) -> Any:
    """What an SDK parsed from the text `old`, now that the text is `new`. May raise `CheckError`."""
    from guardhook.reading.structured import rewritten

    # A chunk that happens to be a number is parsed too.
    return None if isinstance(parsed, int | float) else rewritten(parsed, old, new)
