"""opik's metrics in a bare loop, with tracking off. It has no length metric, so that check is by hand."""

from functools import partial

from opik.evaluation.metrics import Contains, IsJson, RegexMatch

from ..harness import workloads as work
from ..harness.workloads import KEYWORD, MAX_LENGTH, PATTERN, Job


def decorator(texts: list[str]) -> Job:
    contains, regex = Contains(reference=KEYWORD, track=False).score, RegexMatch(PATTERN, track=False).score
    return lambda: [
        contains(output=text).value == 1 and regex(output=text).value == 1 and len(text) < MAX_LENGTH
        for text in texts
    ]


def _without(keywords: list[str], texts: list[str]) -> Job:
    # Lowering the text once is faster than letting each metric do it.
    scores = [Contains(case_sensitive=True, reference=keyword, track=False).score for keyword in keywords]
    return lambda: [not any(score(output=text).value for score in scores) for text in map(str.lower, texts)]


def is_json_1kb(texts: list[str]) -> Job:
    score = IsJson(track=False).score
    return lambda: [score(output=text).value == 1 for text in texts]


batch = decorator
is_json_100kb = is_json_1kb
keywords_10 = partial(_without, work.KEYWORDS_10)
keywords_1000 = partial(_without, work.KEYWORDS_1000)
