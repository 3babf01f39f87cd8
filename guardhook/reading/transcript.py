"""Where a format writes down what the model said, in one go or chunk by chunk."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from operator import attrgetter
from typing import Any

from ..frozen import builder
from ..reply import Choice, Part, Passage, Reply, ToolCall, texts_of
from ..result import CheckError
from ..settings import settings
from .payload import Path

_new_choice, _new_reply = builder(Choice), builder(Reply)
_is_tool_call = attrgetter("is_tool_call")
_NO_TEXT = (Passage("answer", ("",)),)


class Lane:
    """A passage while it is being written."""

    def __init__(self, choice: Hashable, part: Part, aside: bool) -> None:
        self.choice = choice
        self.part = part
        self.aside = aside
        self.is_tool_call = part == "tool_arguments" and not aside
        self.sealed = False
        self.closed = False
        self.size = 0
        self.blocks: dict[Hashable, tuple[int, list[str]]] = {}  # Each block's offset and pieces.
        self.block: Hashable = None
        self.seams: set[int] = set()  # Where each block but the first starts.
        self.name = ""  # From here on, for tool calls.
        self.call_id: str | None = None
        self.hosted = False

    def passage(self) -> Passage:
        blocks = []
        for _, pieces in self.blocks.values():
            blocks.append("".join(pieces))
        return Passage(self.part, tuple(blocks) or ("",), self.sealed, self.aside)

    def tool_call(self) -> ToolCall:
        return ToolCall(self.name, "".join(self.passage().blocks) or "{}", self.call_id, self.hosted)


# A string in a response or chunk: its lane, its range there, its path, and the text that it adds.
# A string that repeats earlier text adds less than its range.
Piece = tuple[Lane, int, int, Path, str]


class Transcript:
    """Collects pieces of text into lanes. `choice` and `block` are any keys that the format likes."""

    #: Set by a format whose source alters chunks after yielding them. It gives a copy that will not change.
    detach: Callable[[Any], Any] | None = None

    def __init__(self) -> None:
        self.lanes: dict[Hashable, Lane] = {}
        self.pieces: list[Piece] = []
        self.newly_closed: list[Lane] = []
        self.endings: dict[Hashable, tuple[str | None, bool, bool]] = {}
        self.open_choices: dict[Hashable, set[Lane]] = {}
        self.id: str | None = None
        self.model: str | None = None
        #: The format has seen the chunk that ends a stream.
        self.ended = False
        self.aborted = False
        self.held = False
        #: Whatever a format must remember from one chunk to the next.
        self.notes: dict[Hashable, Any] = {}
        self.room = settings.max_text_length
        self._refused: set[Hashable] = set()
        self._reasoning: dict[Hashable, list[Lane]] = {}  # By choice, the lanes that may still be open.
        self._turn = 0

    def answer(
        self, text: Any, path: Path, choice: Hashable = 0, block: Hashable = 0, *, sealed: bool = False
    ) -> None:
        """More of the answer. `sealed` says that it cannot be redacted. `None` adds nothing."""
        if text is not None and text != "":
            lane = self.lanes.get(choice) or self._lane(choice, choice, "answer")
            self._add(lane, block, text, path, sealed)

    def reasoning(
        self, text: Any, path: Path, choice: Hashable = 0, block: Hashable = 0, *, sealed: bool = False
    ) -> None:
        if text is not None and text != "":
            lane = self._lane(self._key("reasoning", choice, block), choice, "reasoning")
            self._add(lane, 0, text, path, sealed)

    def aside(
        self, part: Part, key: Hashable, text: Any, path: Path, choice: Hashable = 0, *, sealed: bool = False
    ) -> None:
        """Text that bans must read but that is no part of the answer or reasoning as users know them.

        Close it as soon as it is complete, since its undecided tail holds up the stream.
        """
        if text is not None and text != "":
            lane = self._lane(self._key("aside", choice, key), choice, part, aside=True)
            self._add(lane, 0, text, path, sealed)

    def tool_call(
        self,
        block: Hashable,
        name: str | None,
        arguments: Any,
        choice: Hashable = 0,
        id: str | None = None,
        *,
        hosted: bool = False,
    ) -> None:
        """A tool call, or more of one. `arguments` is text; any of the three may be `None`."""
        lane = self._lane(self._key("tool_arguments", choice, block), choice, "tool_arguments")
        if name and name != lane.name:
            lane.name += name
            self._open(lane)
        lane.call_id = id or lane.call_id
        lane.hosted |= hosted
        self._add(lane, 0, "" if arguments is None else arguments, (), True)

    def restate(
        self,
        part: Part,
        text: Any,
        path: Path,
        choice: Hashable = 0,
        block: Hashable = 0,
        *,
        sealed: bool = False,
    ) -> None:
        """A block's whole text so far, from a chunk that repeats it. Whatever is new in it is added."""
        if text is None or text == "":
            return
        lane = self._lane(self._key(part, choice, block), choice, part)
        if part != "answer":
            block = 0
        start, pieces = lane.blocks.get((self._turn, block), (lane.size, []))
        if len(pieces) > 1:
            pieces[:] = ["".join(pieces)]
        known = pieces[0] if pieces else ""
        lane.sealed |= sealed or part == "tool_arguments"
        if text == known:
            self.pieces.append((lane, start, start + len(text), path, ""))
        elif isinstance(text, str) and text.startswith(known) and start + len(known) == lane.size:
            self._add(lane, block, text[len(known) :], path, sealed)
            self.pieces[-1] = (lane, start, lane.size, path, text[len(known) :])
        else:
            key = ("restated", len(self.lanes))
            self.aside(part, key, text, path, choice, sealed=lane.sealed)
            self.close("aside", key, choice)

    def close(self, part: Part | str, block: Hashable, choice: Hashable = 0) -> None:
        """A block of reasoning, a tool call or (with "aside" and its key) an aside is complete."""
        lane = self.lanes.get(self._key(part, choice, block))
        if lane and part != "answer":
            self._close(lane)

    def refuse(self, choice: Hashable = 0) -> None:
        """The provider marked this choice as a refusal, or filtered it."""
        self._refused.add(choice)

    def finish(
        self, reason: str, choice: Hashable = 0, *, truncated: bool = False, refused: bool = False
    ) -> None:
        """The model has stopped writing this choice, for the provider's `reason`."""
        self.endings[choice] = (reason, truncated, refused)
        for lane in list(self.open_choices.get(choice, ())):
            self._close(lane)
        self.open_choices.pop(choice, None)

    def identify(self, id: Any, model: Any) -> None:
        """Call this before adding a chunk's text."""
        if id and id != self.id and isinstance(id, str):
            if self.id and self.finished:
                # An agent's loop streams one response after another, and each reuses the block keys.
                self._turn += 1
                self.ended = False
                self.endings.clear()
            self.id = id
        if model and isinstance(model, str):
            self.model = model

    def end(self) -> None:
        """This chunk is the last of its response."""
        self.ended = True

    def hold(self) -> None:
        """This chunk is speech, which may run ahead of its transcript: the rest waits for the verdict."""
        self.held = True

    def abort(self) -> None:
        """This chunk is the provider's word that the stream has failed."""
        self.aborted = True

    @property
    def finished(self) -> bool:
        return self.ended or (bool(self.endings) and not self.open_choices)

    def by_choice(self) -> dict[Hashable, list[Lane]]:
        """The lanes, in the order of `reply`'s choices and passages."""
        choices: dict[Any, list[Lane]] = {}
        for lane in self.lanes.values():
            choices.setdefault(lane.choice, []).append(lane)
        for choice in self.endings:
            choices.setdefault(choice, [])
        if len(choices) < 2:
            return choices or {0: []}
        # A faulty server may number one choice 0 and the next "1".
        return {key: choices[key] for key in sorted(choices, key=lambda key: (type(key).__name__, key))}

    def reply(self, tool_schemas: Mapping[str, Any] | None = None, forced_tool: str | None = None) -> Reply:
        choices = []
        for key, lanes in self.by_choice().items():
            passages = tuple(map(Lane.passage, lanes)) or _NO_TEXT
            calls = tuple(map(Lane.tool_call, filter(_is_tool_call, lanes)))
            answer, reasoning = texts_of(passages)
            reason, truncated, refused = self.endings.get(key, (None, False, False))
            refused = refused or key in self._refused
            choices.append(_new_choice(answer, calls, reasoning, reason, truncated, refused, passages))
        return _new_reply(tuple(choices), self.id, self.model, None, tool_schemas, forced_tool)

    def spend(self, characters: int) -> None:
        self.room -= characters
        if self.room < 0:
            raise CheckError(too_long())

    def _key(self, part: str, choice: Hashable, block: Hashable) -> Hashable:
        return choice if part == "answer" else (choice, part, block, self._turn)

    def _lane(self, key: Hashable, choice: Hashable, part: Part, aside: bool = False) -> Lane:
        lane = self.lanes.get(key)
        if lane is None:
            lane = self.lanes[key] = Lane(choice, part, aside)
            self._open(lane)
        return lane

    def _open(self, lane: Lane) -> None:
        if lane.part == "reasoning":
            self._reasoning.setdefault(lane.choice, []).append(lane)
        elif not lane.aside:
            # Most formats never say that the reasoning is over, and its tail would hold up the rest.
            for sibling in self._reasoning.pop(lane.choice, ()):
                self._close(sibling)
        lane.closed = False
        self.open_choices.setdefault(lane.choice, set()).add(lane)

    def _close(self, lane: Lane) -> None:
        if not lane.closed:
            lane.closed = True
            self.open_choices[lane.choice].discard(lane)
            self.newly_closed.append(lane)

    def _add(self, lane: Lane, block: Hashable, text: Any, path: Path, sealed: bool) -> None:
        if not isinstance(text, str):
            raise CheckError(f"the response holds {type(text).__name__} where text belongs")
        start, size = lane.size, len(text)
        self.spend(size)
        if lane.closed and size:
            self._open(lane)
        block = (self._turn, block)
        if block != lane.block:
            if block in lane.blocks:
                raise CheckError("the stream interleaves the blocks of one answer")
            if start:
                lane.seams.add(start)
            lane.block = block
            lane.blocks[block] = (start, [])
        lane.blocks[block][1].append(text)
        lane.size = start + size
        if sealed:
            lane.sealed = True
        self.pieces.append((lane, start, start + size, path, text))


def too_long() -> str:
    return f"the text is past the limit of {settings.max_text_length:,} characters (max_text_length)"
