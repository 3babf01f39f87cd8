"""Where a reply's text came from, and so how to put redacted text or a fallback in its place."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..reply import Subject
from ..result import CheckError
from ..settings import settings
from .format import Format
from .payload import Changes, Path
from .structured import from_json, rewritten, to_json
from .transcript import Lane, Piece, Transcript, too_long

if TYPE_CHECKING:
    from ..matching.redaction import Redactor

# The redactors that changed something, by the index of their choice and of their passage in it.
Redactions = Mapping[tuple[int, int], "Redactor"]


class Origin:
    """A value that was read. This base class is for one that is its own text, or has none."""

    def __init__(self, subject: Subject, path: Path = ()) -> None:
        self.subject = subject
        self.path = path

    def changes(self, redactions: Redactions, text: str) -> Changes:
        """What redaction alters in the value, whose answer is now `text`. May raise `CheckError`."""
        return {self.path: text}

    def fallback(self, text: str) -> Any:
        """`text` in the shape of the value. May raise `CheckError`."""
        return text


class Structured(Origin):
    def __init__(self, value: Any, path: Path = (), *, skip_unknown: bool = False) -> None:
        self.value = value
        self.json = to_json(value, skip_unknown=skip_unknown)
        if len(self.json) > settings.max_text_length:
            raise CheckError(too_long())
        super().__init__(self.json, path)

    def changes(self, redactions: Redactions, text: str) -> Changes:
        return {self.path: rewritten(self.value, self.json, text)}

    def fallback(self, text: str) -> Any:
        return from_json(type(self.value), text)


class Transcribed(Origin):
    """A payload whose strings are in a transcript. `format` is `None` for a request's message."""

    def __init__(self, subject: Subject, payload: Any, transcript: Transcript, format: Format | None) -> None:
        super().__init__(subject)
        self.payload = payload
        self.transcript = transcript
        self.format = format

    def changes(self, redactions: Redactions, text: str) -> Changes:
        redactors = by_lane(self.transcript, redactions)
        return redacted_pieces(self.payload, self.transcript.pieces, redactors, self.format)

    def fallback(self, text: str) -> Any:
        if self.format is None:
            return text
        return self.format.fallback(text, type(self.payload), self.payload, self.transcript.model)


def by_lane(transcript: Transcript, redactions: Redactions) -> dict[Lane, Redactor]:
    lanes = list(transcript.by_choice().values())
    return {lanes[choice][passage]: redactor for (choice, passage), redactor in redactions.items()}


def redacted_pieces(
    payload: Any, pieces: Iterable[Piece], redactors: Mapping[Lane, Redactor], format: Format | None
) -> Changes:
    """The changes that put the redactors' output in place of these pieces of a response or chunk."""
    texts: Changes = {}
    for lane, start, end, path, _ in pieces:
        redactor = redactors.get(lane)
        if redactor is not None and (text := redactor.output(start, end)) is not None:
            texts[path] = text
    changes: Changes = {}
    if format is not None and redactors:
        changes |= format.scrub_summary(payload)
        for path, text in texts.items():
            changes |= format.scrub(payload, path, text)
    return changes | texts
