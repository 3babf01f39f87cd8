"""guardrails-ai: a `Guard` for the three checks, and a bare validator for one."""

import os

from guardrails import Guard
from guardrails_ai.contains_string import ContainsString
from guardrails_ai.regex_match import RegexMatch
from guardrails_ai.valid_json import ValidJson
from guardrails_ai.valid_length import ValidLength

from ..harness.workloads import KEYWORD, MAX_LENGTH, PATTERN, Job

# Faster than its default, which runs the validators on an event loop.
os.environ["GUARDRAILS_RUN_SYNC"] = "true"


def decorator(texts: list[str]) -> Job:
    guard = Guard().use(
        ContainsString(KEYWORD, on_fail="noop"),
        RegexMatch(PATTERN, match_type="search", on_fail="noop"),
        ValidLength(max=MAX_LENGTH - 1, on_fail="noop"),
    )
    return lambda: [guard.validate(text).validation_passed for text in texts]


def is_json_1kb(texts: list[str]) -> Job:
    validate = ValidJson().validate
    return lambda: [validate(text, {}).outcome == "pass" for text in texts]


is_json_100kb = is_json_1kb
