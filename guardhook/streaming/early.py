"""Guards that can decide before the answer ends, such as `StartsWith` and `LengthLessThan`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..evals.base import EarlyVerdict, Evaluator
from ..matching.redaction import Redactor
from ..reading.transcript import Lane, Piece


class EarlyGuards:
    def __init__(self, guards: Iterable[Evaluator]) -> None:
        self.guards = [guard for guard in guards if guard.early_verdict() is not None]
        #: The answers on which some guard cannot say yet.
        self.unsure: set[Lane] = set()
        self._followers: dict[Lane, list[tuple[Evaluator, EarlyVerdict]]] = {}

    def failed_by(self, pieces: Iterable[Piece], redactors: Mapping[Lane, Redactor]) -> list[Evaluator]:
        """Show the guards a chunk's answer text, as redaction leaves it."""
        failed = []
        for lane, _, end, _, text in pieces:
            if lane.part != "answer" or lane.aside or not text:
                continue
            redacted = redactors[lane].output(end - len(text), end) if lane in redactors else None
            if lane not in self._followers:
                self._followers[lane] = [(g, follow) for g in self.guards if (follow := g.early_verdict())]
            self.unsure.discard(lane)
            for guard, follow in self._followers[lane]:
                verdict = follow(text if redacted is None else redacted)
                if verdict is None:
                    self.unsure.add(lane)
                elif not verdict:
                    failed.append(guard)
        return failed
