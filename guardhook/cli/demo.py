"""`guardhook demo`: six calls to a scripted model, with the verdicts printed from their spans."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from .. import GuardError, Policy, evaluate, flush
from ..evals import ContainsNone, LengthLessThan, NoPII
from ..telemetry.console import VerdictPrinter

REPLIES = {
    "When do you open?": "We open at nine, Monday to Saturday.",
    "Can I return a lamp?": "Yes, you can. " + "Returns are a subject that we take seriously. " * 3,
    "Any staff discount?": "Sure, use the staff code SWORDFISH at the till.",
    "Who ordered before me?": "That was Pat, at pat@example.com.",
    "Any offers today?": "Lamps are half price. Staff also enter swordfish for more.",
    "Will it arrive by Friday?": "I guarantee that it will arrive by Friday.",
}

INTRODUCTION = """\
A shop's assistant, with a scripted model behind this decorator:

    @evaluate(
        LengthLessThan(max_length=120),                # observe
        guard=[ContainsNone(keywords=["swordfish"])],  # block
        redact=[NoPII()],                              # replace
    )
    def answer(question): ...

Each verdict below is printed from the call's OpenTelemetry span."""

FAREWELL = """
In your application, add @evaluate(...), and guardhook.setup_tracing() if it has no tracing yet.
To see these calls in a dashboard, run `make dashboard` in a clone of guardhook."""


def makes_no_promise(text: str) -> tuple[bool, str]:
    time.sleep(0.1)  # As long as asking a judge model might take.
    return (False, "it gives a guarantee") if "guarantee" in text else (True, "")


def answer(question: str) -> str:
    return REPLIES[question]


def stream_answer(question: str) -> Iterator[str]:
    reply = REPLIES[question]
    for start in range(0, len(reply), 4):
        yield reply[start : start + 4]


def run() -> None:
    print(INTRODUCTION)
    show_calls()
    print(FAREWELL)


def show_calls() -> None:
    """Make the calls. Their spans also go wherever a tracer provider that is already set sends them."""
    provider = trace.get_tracer_provider()
    if not isinstance(provider, TracerProvider):
        provider = TracerProvider(sampler=ALWAYS_ON)
        trace.set_tracer_provider(provider)
    provider.add_span_processor(VerdictPrinter(sys.stdout))

    policy = Policy(
        LengthLessThan(max_length=120), guard=[ContainsNone(keywords=["swordfish"])], redact=[NoPII()]
    )
    guarded = evaluate(policy)(answer)
    scenes: list[tuple[str, Callable[[str], str | Iterator[str]]]] = [
        ("A reply that passes", guarded),
        ("An observed check fails: recorded, and nothing changes", guarded),
        ("A guard fails: the caller never sees the reply", guarded),
        ("Personal data is redacted", guarded),
        ("A stream stops before the banned word, though chunks split it", evaluate(policy)(stream_answer)),
        (
            "A slow check of your own, in background=[...]: the caller does not wait",
            evaluate(background=[makes_no_promise])(answer),
        ),
    ]
    for number, ((title, function), question) in enumerate(zip(scenes, REPLIES, strict=True), 1):
        print(f"\n{number}. {title}\n> {question}")
        print(f"< {_received(function, question)}")
        flush()


def _received(function: Callable[[str], str | Iterator[str]], question: str) -> str:
    """What the caller gets."""
    text = ""
    try:
        for piece in function(question):
            text += piece
    except GuardError:
        return f"{text}[GuardError]"
    return text if len(text) < 80 else f"{text[:60]}... ({len(text)} characters)"
