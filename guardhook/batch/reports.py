"""A policy's reports on a whole dataset."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, overload

from ..extras import require
from ..policy import Policy
from ..report import Report
from .judging import Judge
from .parallel import chunked
from .rows import cells_of, rows_of
from .summary import Summary, html_table

FAILURES_SHOWN = 10


class Reports(Sequence[Report]):
    """One `Report` for each row, in the rows' order."""

    def __init__(self, policy: Policy, rows: list[Any], reports: list[Report]) -> None:
        self.policy = policy
        self.rows = rows
        self._reports = reports

    @cached_property
    def summary(self) -> Summary:
        summary = Summary(check.name for check in self.policy.checks)
        for report in self._reports:
            summary.add(report)
        return summary

    def to_df(self) -> Any:
        """A pandas frame: each row's own cells, then the columns of `verdict_columns`.

        A row's column that has one of those names is kept as `row.NAME`.
        """
        pandas = require("pandas", "pandas")
        columns = verdict_columns(self.policy)
        verdicts = pandas.DataFrame([verdict_cells(report) for report in self._reports], columns=columns)
        if self.policy.redact:
            verdicts["redacted_text"] = [report.text for report in self._reports]
        own = pandas.DataFrame([cells_of(row) for row in self.rows], index=verdicts.index)
        return pandas.concat(
            [own.rename(columns={name: f"row.{name}" for name in verdicts}), verdicts], axis=1
        )

    @overload
    def __getitem__(self, index: int) -> Report: ...

    @overload
    def __getitem__(self, index: slice) -> Reports: ...

    def __getitem__(self, index: int | slice) -> Report | Reports:
        if isinstance(index, slice):
            return Reports(self.policy, self.rows[index], self._reports[index])
        return self._reports[index]

    def __iter__(self) -> Iterator[Report]:
        return iter(self._reports)

    def __len__(self) -> int:
        return len(self._reports)

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        failures = (
            (index, result.name, result.status, result.reason)
            for index, report in enumerate(self._reports)
            for result in report.failures
        )
        first = list(islice(failures, FAILURES_SHOWN))
        listed = f"<p>First failures</p>{html_table(('Index', 'Check', 'Status', 'Reason'), first)}"
        return self.summary._repr_html_() + (listed if first else "")


def verdict_columns(policy: Policy) -> list[str]:
    return ["passed", "action", *(f"{c.name}.{part}" for c in policy.checks for part in ("status", "reason"))]


def verdict_cells(report: Report) -> list[Any]:
    return [report.passed, report.action, *(cell for r in report.results for cell in (r.status, r.reason))]


def run_policy(
    policy: Policy, data: Iterable[Any], column: str | None, max_parallel_evals: int, executor: Any
) -> Reports:
    judge = Judge(policy, column, max_parallel_evals, executor)
    rows: list[Any] = []
    reports: list[Report] = []
    for chunk, judged in judge.judged(chunked(rows_of(data), judge.chunk_size)):
        rows += chunk
        reports += judged
    return Reports(policy, rows, reports)
