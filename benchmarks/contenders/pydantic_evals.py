"""pydantic-evals' online decorator on a coroutine, which spares it a thread for each call."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

from opentelemetry.logs import get_logger_provider
from opentelemetry.sdk.logs import LoggerProvider
from pydantic_evals.evaluators import Contains, Evaluator, EvaluatorContext
from pydantic_evals.online import OnlineEvalConfig, OnlineEvaluator, wait_for_evaluations

from ..harness.workloads import KEYWORD, MAX_LENGTH, PATTERN, Job

_search = re.compile(PATTERN).search


@dataclass
class Matches(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> bool:
        return _search(ctx.output) is not None


@dataclass
class Short(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> bool:
        return len(ctx.output) < MAX_LENGTH


def decorator(texts: list[str]) -> Job:
    passes: list[int] = []

    async def sink(results: Any, failures: Any, context: EvaluatorContext) -> None:
        passes[context.inputs["index"]] += sum(result.value for result in results)

    # Log events cost it time even when nothing receives them.
    config = OnlineEvalConfig(
        default_sink=sink, emit_otel_events=isinstance(get_logger_provider(), LoggerProvider)
    )
    checks = [Contains(KEYWORD, case_sensitive=False), Matches(), Short()]

    # Past `max_concurrency` it drops evaluations.
    @config.evaluate(*(OnlineEvaluator(evaluator=check, max_concurrency=len(texts)) for check in checks))
    async def answer(index: int) -> str:
        return texts[index]

    async def job() -> list[bool]:
        passes[:] = [0] * len(texts)
        for index in range(len(texts)):
            await answer(index)
        await wait_for_evaluations()
        return [count == len(checks) for count in passes]

    loop = asyncio.new_event_loop()
    return lambda: loop.run_until_complete(job())
