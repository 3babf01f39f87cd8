"""The floor: the same verdicts from plain Python and the standard library, with no reasons or records."""

import json
import re

from ..harness.jobs import allowed
from ..harness.workloads import KEYWORD, KEYWORDS_10, KEYWORDS_1000, MAX_LENGTH, PATTERN, Job

_search = re.compile(PATTERN).search


def decorator(texts: list[str]) -> Job:
    def answer(text: str) -> bool:
        return KEYWORD in text.lower() and _search(text) is not None and len(text) < MAX_LENGTH

    return lambda: [answer(text) for text in texts]


def batch(texts: list[str]) -> Job:
    rows = [{"text": text} for text in texts]
    return lambda: [
        KEYWORD in (text := row["text"]).lower() and _search(text) is not None and len(text) < MAX_LENGTH
        for row in rows
    ]


def span(texts: list[str]) -> Job:
    """One current span with 8 attributes, and no checks."""
    from opentelemetry import trace

    tracer = trace.get_tracer("by-hand")
    attributes = {f"benchmark.attribute.{number}": "pass" for number in range(8)}

    def record() -> bool:
        with tracer.start_as_current_span("evaluate", attributes=attributes):
            return True

    return lambda: [record() for _ in texts]


def _without(keywords: list[str], texts: list[str]) -> Job:
    return lambda: [not any(map(text.lower().__contains__, keywords)) for text in texts]


def keywords_10(texts: list[str]) -> Job:
    return _without(KEYWORDS_10, texts)


def keywords_1000(texts: list[str]) -> Job:
    return _without(KEYWORDS_1000, texts)


def is_json_1kb(texts: list[str]) -> Job:
    return allowed(json.loads, texts, ValueError)


is_json_100kb = is_json_1kb
