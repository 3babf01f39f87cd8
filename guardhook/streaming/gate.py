"""Deciding which chunks of a guarded stream may be delivered yet.

The gate only ever releases early or stops early. The verdict comes from judging the whole text, so
wherever the gate is unsure, it holds everything to the end.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..evals.base import Evaluator
from ..evals.search import Ban
from ..matching.redaction import Redactor
from ..reading.origin import redacted_pieces
from ..reading.payload import with_changes
from ..reading.transcript import Lane, Piece
from ..reply import Choice, Reply
from .early import EarlyGuards
from .reader import ChunkReader
from .sentry import Sentry

if TYPE_CHECKING:
    from ..call import Call

# What a held chunk with no text counts for against the limit on a stream's length.
EMPTY_CHUNK_COST = 100
# A held chunk takes far more memory than its text.
MAX_HELD_CHUNKS = 1_000_000
# A passage that goes on after it was closed is scanned again. Past this much of that, the stream is held.
MAX_RESCAN = 1_000_000


class Gate:
    """Chunks go from `_held`, once the bans clear them, to `_staged`, and from there to `ready`."""

    def __init__(self, call: Call, reader: ChunkReader, ready: deque[Any]) -> None:
        self._call, self._reader, self._transcript, self._ready = call, reader, reader.transcript, ready
        policy = self._policy = call.policy
        bans = [check for check in (*policy.redact, *policy.guard) if isinstance(check, Ban)]
        others = [check for check in policy.guard if not isinstance(check, Ban)]
        tool_guards = [check for check in others if check.tools_only and not check.waits]
        self._early = EarlyGuards(others)
        self._tool_checks = [*bans, *tool_guards]
        self._needs_whole_text = len(others) > len(self._early.guards) + len(tool_guards)
        self._holds_all = self._needs_whole_text and policy.stream == "hold"
        # A retry is possible only while nothing has been delivered, so opening chunks wait for text.
        self._awaits_text = call.retries_left
        self._stages = bool(self._early.guards) or self._holds_all or self._awaits_text
        #: The checks that have already failed, whatever follows.
        self.offended: list[Evaluator] = []
        self._held: deque[tuple[Any, list[Piece]]] = deque()
        self._staged: list[Any] = []
        self._sentries: dict[Lane, Sentry] = {}
        self._redactors: dict[Lane, Redactor] = {}
        self._closed: list[Sentry] = []
        self._calls_tools = False
        self._rescanned = 0
        self._unsure = False

    def push(self, chunk: Any, pieces: list[Piece], last: bool) -> bool:
        """Take a chunk, and release what can be. True means that the stream must stop here.

        The verdict follows the `last` chunk at once, so that one releases nothing.
        """
        transcript = self._transcript
        if self._held or self._staged:
            if not (pieces and pieces[-1][4]):
                self._reader.spend(EMPTY_CHUNK_COST)
            if len(self._held) + len(self._staged) >= MAX_HELD_CHUNKS:
                self._reader.give_up(f"the stream is past the limit of {MAX_HELD_CHUNKS:,} held chunks")
        self._held.append((chunk, pieces))
        if self._reader.problem:
            if self._policy.on_error == "block":
                return True
            if transcript.room < 0:
                self._ready.extend(self.remainder({}))
                self._held.clear()
                self._staged.clear()
                return False
        if self._unsure or last or transcript.held:
            return False
        try:
            for lane, _, _, _, text in pieces:
                sentry = self._sentries.get(lane)
                if sentry is None or (sentry.finished and (text or not lane.closed)):
                    sentry = self._post_sentry(lane, sentry)
                if text and sentry.feed(text):
                    self._inspect(sentry)
            if transcript.newly_closed:
                self._close_lanes()
            # The chunks that end a reply wait for its verdict, unless the consumer has a tool to run.
            if not self.offended and (not transcript.endings or self._calls_tools or not transcript.finished):
                self._release()
        except Exception:
            self._unsure = True
        return bool(self.offended)

    def undelivered(self) -> list[Any]:
        return [*self._staged, *(chunk for chunk, _ in self._held)]

    def remainder(self, redactors: Mapping[Lane, Redactor]) -> list[Any]:
        """All that has not been released, with these redactions."""
        return [*self._staged, *(self._redacted(chunk, pieces, redactors) for chunk, pieces in self._held)]

    def _post_sentry(self, lane: Lane, earlier: Sentry | None) -> Sentry:
        sentry = self._sentries[lane] = Sentry(self._policy, lane)
        if earlier is not None:
            self._rescanned += earlier.fed
            self._unsure |= self._rescanned > MAX_RESCAN
            sentry.catch_up(earlier.fed)
        if lane.part == "answer" and not lane.aside:
            self._calls_tools = False
        return sentry

    def _inspect(self, sentry: Sentry) -> None:
        self.offended += sentry.offended()
        if sentry.redactor is not None and sentry.redactor.hit:
            self._redactors[sentry.lane] = sentry.redactor
            self._unsure |= sentry.redactor.leftover

    def _close_lanes(self) -> None:
        transcript = self._transcript
        self._closed += [self._sentries[lane] for lane in transcript.newly_closed if lane in self._sentries]
        self._calls_tools |= any(lane.is_tool_call for lane in transcript.newly_closed)
        transcript.newly_closed.clear()
        # Some servers go on after a finish reason. So the last tails wait for the stream's real end,
        # unless they would hold up another choice or a tool call.
        if transcript.finished and not self._calls_tools:
            return
        for sentry in self._closed:
            if sentry.lane.closed and not sentry.finished:
                sentry.finish()
                self._inspect(sentry)
                if sentry.lane.is_tool_call and not self._may_run(sentry.lane):
                    sentry.cleared = -1
        self._closed.clear()

    def _may_run(self, lane: Lane) -> bool:
        call = self._call
        choice = Choice(tool_calls=(lane.tool_call(),), passages=(lane.passage(),))
        reply = Reply((choice,), tool_schemas=call.tool_schemas, forced_tool=call.forced_tool)
        statuses = [(check, check.judge(reply, call.fields).status) for check in self._tool_checks]
        self.offended += [check for check, status in statuses if status == "fail"]
        # A guard on the whole reply may object to the call too, and a tool runner won't wait for it.
        return not self._needs_whole_text and all(status != "error" for _, status in statuses)

    def _release(self) -> None:
        held, sentries = self._held, self._sentries
        while held and not self._unsure:
            chunk, pieces = held[0]
            for piece in pieces:
                if piece[2] > sentries[piece[0]].cleared:
                    return
            if self._redactors:
                chunk = self._redacted(chunk, pieces, self._redactors)
            if self._stages:
                self.offended += self._early.failed_by(pieces, self._redactors)
                if self.offended:
                    return
                self._stage(chunk, bool(pieces))
            else:
                self._ready.append(chunk)
            held.popleft()

    def _stage(self, chunk: Any, has_text: bool) -> None:
        self._staged.append(chunk)
        self._awaits_text &= not has_text
        if not (self._holds_all or self._awaits_text or self._early.unsure):
            self._ready.extend(self._staged)
            self._staged.clear()

    def _redacted(self, chunk: Any, pieces: list[Piece], redactors: Mapping[Lane, Redactor]) -> Any:
        return with_changes(chunk, redacted_pieces(chunk, pieces, redactors, self._reader.format))
