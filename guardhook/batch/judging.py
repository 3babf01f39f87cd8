"""Applying a policy to chunks of rows, in this process or through an executor."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from ..arguments import nonempty_string, whole_number, wrong_type
from ..evals.base import NO_FIELDS
from ..hooks import listeners, notify
from ..judgement import Judgement, checking
from ..policy import Policy
from ..reading.values import read_text
from ..report import Report
from ..settings import settings
from .parallel import in_order, on_threads
from .rows import columns_named, fields_of, read_row

Rows = list[Any]

_NO_SUCH_COLUMN = object()


class Judge:
    """Turns rows into reports. Called with a chunk, it judges it in the calling process."""

    def __init__(self, policy: Policy, column: str | None, threads: int, executor: Any = None) -> None:
        if executor is not None and not hasattr(executor, "submit"):
            raise wrong_type("executor", "a dask Client or a concurrent.futures executor", executor)
        if not policy.checks:
            raise ValueError("this policy checks only input: to check prompts, run its input policy on them")
        self.policy = policy
        self.column = None if column is None else nonempty_string("column", column)
        self.threads = whole_number("max_parallel_evals", threads, minimum=1)
        self.executor = executor
        self.on_dask = hasattr(executor, "nthreads")
        #: Enough rows to pay for a trip to a worker, and few enough to share out slow checks.
        self.chunk_size = 8 * threads if policy.waits else 500

    def judged(self, chunks: Iterable[Rows]) -> Generator[tuple[Rows, list[Report]], None, None]:
        """Each chunk with its reports, in order. Hooks hear them here, wherever they were made."""
        policy = self.policy
        if self.executor is None:
            outcomes: Iterable[tuple[Rows, list[Report]]] = ((rows, self(rows)) for rows in chunks)
        else:
            outcomes = in_order(self._submit, chunks, 2 * self._workers())
        for rows, reports in outcomes:
            if hooks := (*policy.hooks, *settings.hooks, *listeners):
                token = checking.set((*checking.get(), policy))
                try:
                    for report in reports:
                        notify(hooks, report)
                finally:
                    checking.reset(token)
            yield rows, reports

    def __call__(self, rows: Rows) -> list[Report]:
        policy, column = self.policy, self.column
        name, needs, observe = policy.name or "policy", policy.needs, (*policy.observe, *policy.background)
        reports: list[Any] = []
        waiting: dict[int, Judgement] = {}
        known_names: tuple[Any, ...] | None = None
        known_column = None
        # One object serves row after row: making a new one costs as much as a cheap check.
        judgement, decide = object.__new__(Judgement), Judgement.__init__
        token = checking.set((*checking.get(), policy))
        try:
            for row in rows:
                text = row
                if type(row) is dict:
                    # Looking for the column costs more than cheap checks do, and most rows are alike.
                    if (names := tuple(row)) != known_names:
                        known_names, known_column = names, _sole_column(names, column)
                    text = row.get(known_column)
                if type(text) is str:
                    subject, origin = read_text(text), None
                else:
                    origin = read_row(row, column, policy.extract)
                    subject = origin.subject
                fields = fields_of(row, needs) if needs else NO_FIELDS
                decide(judgement, policy, observe, subject, fields, origin)
                if judgement.waiting:
                    waiting[len(reports)], judgement = judgement, object.__new__(Judgement)
                    reports.append(None)
                else:
                    reports.append(judgement.report(name))
            on_threads(Judgement.run, list(waiting.values()), self.threads)
        finally:
            checking.reset(token)
        for index, judgement in waiting.items():
            reports[index] = judgement.report(name)
        return reports

    def _workers(self) -> int:
        if self.on_dask:
            return max(2, sum(self.executor.nthreads().values()))
        return getattr(self.executor, "_max_workers", None) or os.cpu_count() or 1

    def _submit(self, rows: Rows) -> Any:
        if self.on_dask:
            # Not `pure`: dask would hash the rows. Not scattered: a dead worker would take them along.
            return self.executor.submit(_Task(self, rows), pure=False)
        return self.executor.submit(_Task(self, rows))

    @cached_property
    def packed(self) -> bytes:
        """What a worker needs. Hooks stay behind, so they need not pickle."""
        policy = self.policy
        dumps: Callable[[object], bytes] = pickle.dumps
        if self.on_dask:
            from cloudpickle import dumps  # type: ignore[no-redef,import-untyped,unused-ignore]
        checks = Policy(
            policy.observe,
            guard=policy.guard,
            redact=policy.redact,
            background=policy.background,
            name=policy.name,
            on_error=policy.on_error,
            enforce=policy.enforce,
            extract=policy.extract,
        )
        return dumps((checks, self.column, self.threads))


class _Task:
    """A chunk and its judge. It is opaque to dask, which would search plain arguments for tasks and keys."""

    __name__ = "guardhook"

    def __init__(self, judge: Judge, rows: Rows) -> None:
        self.judge, self.rows = judge, rows

    def __call__(self) -> list[Report]:
        return self.judge(self.rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return _SentTask, (self.judge.packed, settings.max_text_length, self.rows)


@dataclass(repr=False, eq=False)
class _SentTask:
    """A task that has left its process. The judge stays packed, since dask's scheduler pickles it again."""

    judge: bytes
    max_text_length: int
    rows: Rows

    def __call__(self) -> list[Report]:
        settings.max_text_length = self.max_text_length
        return _unpacked(self.judge)(self.rows)


def _sole_column(names: tuple[Any, ...], column: str | None) -> Any:
    found = columns_named(names, column)
    return found[0] if len(found) == 1 else _NO_SUCH_COLUMN


@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> Judge:
    # Cached, so that a worker compiles the checks once and not for every chunk.
    return Judge(*pickle.loads(packed))
