"""athina's evaluators, called directly with `guard`: it has no decorator."""

from functools import partial
from typing import Any

from athina import evals

from ..harness import workloads as work
from ..harness.texts import ORDER_SCHEMA
from ..harness.workloads import Job

THREE_CHECKS = [
    evals.Contains(work.KEYWORD),
    evals.Regex(work.PATTERN),
    evals.LengthLessThan(work.MAX_LENGTH),
]


def decorator(texts: list[str]) -> Job:
    first, second, third = (check.guard for check in THREE_CHECKS)
    return lambda: [first(text=t).passed and second(text=t).passed and third(text=t).passed for t in texts]


def batch(texts: list[str]) -> Job:
    """`run_batch` always uploads the rows. The mock refuses them, which spares it a second upload."""
    rows = [{"text": text} for text in texts]

    def job() -> list[bool]:
        columns = [check.run_batch(rows, max_parallel_evals=1).eval_results for check in THREE_CHECKS]
        return [not (a["failure"] or b["failure"] or c["failure"]) for a, b, c in zip(*columns, strict=True)]

    return job


def _alone(check: Any, texts: list[str]) -> Job:
    return lambda: [check.guard(text=text).passed for text in texts]


def schema_1kb(texts: list[str]) -> Job:
    check = evals.JsonSchema(ORDER_SCHEMA)
    return lambda: [check.guard(actual_json=text).passed for text in texts]


schema_100kb = schema_1kb
keywords_10 = partial(_alone, evals.ContainsNone(work.KEYWORDS_10))
keywords_1000 = partial(_alone, evals.ContainsNone(work.KEYWORDS_1000))
is_json_1kb = is_json_100kb = partial(_alone, evals.IsJson())
