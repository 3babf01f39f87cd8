"""Turning reports into span attributes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ..evals.base import WORST_FIRST
from ..report import Report
from . import names

MAX_REASON_LENGTH = 1_000
DEFAULT_ATTRIBUTE_LIMIT = 128
# Left free for what the application or a span processor adds.
SPARE_ATTRIBUTES = 8


def exportable(text: str, limit: int = MAX_REASON_LENGTH) -> str:
    """Shortened, and without the lone surrogates that would make a whole OTLP batch fail."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    return text if text.isascii() else text.encode(errors="replace").decode()


def attributes_for(reports: Sequence[Report], span: Any = None) -> dict[str, Any]:
    """The attributes for a call's input report, its reply's report, or both in that order."""
    last = reports[-1]
    attributes: dict[str, Any] = {}
    failed = []
    for report in reports:
        is_input = report.stage == "input"
        prefix = names.INPUT_EVAL_PREFIX if is_input else names.EVAL_PREFIX
        for result in report.results:
            key = prefix + result.name
            attributes[key + ".status"] = result.status
            if result.reason:
                attributes[key + ".reason"] = exportable(result.reason)
            if result.score is not None:
                attributes[key + ".score"] = result.score
            if result.status in ("fail", "error"):
                failed.append(names.INPUT_PREFIX + result.name if is_input else result.name)
    summary = _summary(reports[0], last)
    summary[names.PASSED] = not failed
    if failed:
        summary[names.FAILED] = failed
    if len(attributes) > SPARE_ATTRIBUTES:
        room = _limit() - SPARE_ATTRIBUTES - len(summary) - len(getattr(span, "attributes", None) or ())
        if len(attributes) > room:
            summary[names.OMITTED] = len(attributes) - max(room, 0)
            attributes = _most_telling(attributes, max(room, 0))
    return summary | attributes


def _summary(first: Report, last: Report) -> dict[str, Any]:
    summary: dict[str, Any] = {names.ACTION: first.action if last.action == "allow" else last.action}
    if first.stage == "input":
        summary[names.INPUT_ACTION] = first.action
        if first.message_index is not None:
            summary[names.INPUT_MESSAGE_INDEX] = first.message_index
    if not (first if last.action == "allow" and first.action != "allow" else last).enforced:
        summary[names.ENFORCED] = False
    if not last.complete:
        summary[names.INCOMPLETE] = True
    if last.attempt > 1 or last.retried:
        summary[names.ATTEMPT] = last.attempt
    if last.retried:
        summary[names.RETRIED] = True
    if last.stage == "background":
        summary[names.BACKGROUND] = True
    if last.response_id:
        summary[names.RESPONSE_ID] = exportable(last.response_id)
    if last.model:
        summary[names.RESPONSE_MODEL] = exportable(last.model)
    if last.prompt is not None:
        summary[names.PROMPT_CONTENT] = last.prompt
    if last.content is not None:
        summary[names.REPLY_CONTENT] = last.content
    return summary


def _most_telling(attributes: dict[str, Any], room: int) -> dict[str, Any]:
    """The SDK drops what is past its limit blindly. Here failures go first, and statuses before reasons."""

    def rank(key: str) -> tuple[bool, bool]:
        check, _, detail = key.rpartition(".")
        return WORST_FIRST[attributes[check + ".status"]] > WORST_FIRST["error"], detail != "status"

    return {key: attributes[key] for key in sorted(attributes, key=rank)[:room]}


def _limit() -> int:
    limit = os.environ.get("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT") or os.environ.get("OTEL_ATTRIBUTE_COUNT_LIMIT")
    return int(limit) if limit and limit.isdigit() else DEFAULT_ATTRIBUTE_LIMIT
