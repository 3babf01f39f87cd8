"""Reading the messages of a request, in any provider's spelling."""

from __future__ import annotations

from typing import Any

from guardhook.reading.format import Message
from guardhook.reading.payload import Path


def messages_in(value: Any, path: Path) -> list[Message] | None:
    """The messages in a list of them, which sits at `path`. `None` if the value is no such list."""
    return None
