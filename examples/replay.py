"""Replay recorded replies through a decorated function, and print each check's pass rate.

    python examples/replay.py examples/replies.jsonl [--policy FILE] [--show CHECK]

Each line of the file is a JSON object with a `response`, and optionally a `query`. The figures are
read from the exported spans, as a dashboard would read them.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from opentelemetry import trace
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from guardhook import GuardError, Policy, evals, evaluate, flush
from guardhook.telemetry.attributes import printable, verdicts_in

STATUSES = ("pass", "fail", "error", "skipped")


def default_policy():
    return Policy(
        evals.LengthBetween(min_length=1, max_length=2000),
        evals.OneLine(),
        evals.IsJson(),
        evals.ContainsJson(),
        evals.ContainsLink(),
        evals.ContainsEmail(),
        evals.ContainsNone(
            keywords=["as an AI", "language model"], whole_word=True, display_name="NoDisclaimer"
        ),
        guard=[evals.NoSecrets(), evals.NoHiddenText()],
        redact=[evals.NoPII()],
        name="replay",
    )


def read_rows(path):
    """Each row, with its line number."""
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
            except ValueError:
                row = None
            if not isinstance(row, dict) or "response" not in row:
                raise ValueError(f'{path}:{number}: expected a JSON object with a "response"')
            yield number, row


def replay(path, policy):
    """Returns guardhook's spans, each with the line that it came from."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider(ALWAYS_ON, span_limits=SpanLimits(max_span_attributes=10_000))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)

    @evaluate(policy)
    def answer(**fields):
        return row["response"]

    lines = {}
    for number, row in read_rows(path):
        with provider.get_tracer("replay").start_as_current_span("row") as span, suppress(GuardError):
            lines[span.get_span_context().trace_id] = number
            answer(**{name: value for name, value in row.items() if name != "response"})
    if not flush(timeout=300):
        print("Some background checks did not finish, and are not counted.", file=sys.stderr)
    spans = exporter.get_finished_spans()
    return [(lines[s.context.trace_id], s) for s in spans if s.instrumentation_scope.name == "guardhook"]


def summarize(spans, show):
    counts, actions = defaultdict(Counter), Counter()
    for line, span in spans:
        if not {"guardhook.background", "guardhook.retried"} & span.attributes.keys():
            actions[span.attributes["guardhook.action"]] += 1
        for name, status, reason in verdicts_in(span.attributes):
            counts[printable(name)][status] += 1
            if name in show and status in ("fail", "error"):
                print(printable(f"line {line}: {name} {status}: {reason}"))

    width = max(map(len, ["check", *counts]))
    print(f"{'check':<{width}}  pass rate" + "".join(f"{status:>9}" for status in STATUSES))
    for name, count in counts.items():
        judged = count.total() - count["skipped"]
        rate = f"{count['pass'] / judged:.1%}" if judged else "-"
        print(f"{name:<{width}}  {rate:>9}" + "".join(f"{count[status]:>9}" for status in STATUSES))
    print(f"\n{actions.total()} replies" + "".join(f", {action} {n}" for action, n in actions.most_common()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="JSON lines, each with a response")
    parser.add_argument("--policy", type=Path, help="a policy file to use in place of the built-in checks")
    parser.add_argument("--show", action="append", default=[], metavar="CHECK", help="list its failures")
    arguments = parser.parse_args()
    try:
        policy = Policy.from_file(arguments.policy) if arguments.policy else default_policy()
        spans = replay(arguments.file, policy)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    summarize(spans, arguments.show)


if __name__ == "__main__":
    main()
