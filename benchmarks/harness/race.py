"""Runs the contenders' processes side by side, timing one case at a time, in rounds."""

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import monotonic
from typing import NamedTuple

from .isolation import quiet_environment

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 40
# A slow case sits out the later rounds, once it has had both of these.
LEAST_ROUNDS, CASE_SECONDS = 3, 4.0

#: A contender, a workload and the providers.
Case = tuple[str, str, str]
#: CPU seconds for one text.
Costs = dict[Case, float]


class Contender(NamedTuple):
    name: str
    python: str = sys.executable
    #: A process for each: "none", "tracer", or a tracer with "logs" or "metrics".
    providers: tuple[str, ...] = ("none",)
    #: Statements to time in a fresh interpreter, by the name of the workload.
    imports: tuple[tuple[str, str], ...] = ()


def _start(python: str, module: str, *arguments: str, environment: dict[str, str]) -> subprocess.Popen[str]:
    command = [python, "-m", f"benchmarks.harness.{module}", *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, env=environment, cwd=environment["HOME"]
    )


def _answer(process: subprocess.Popen[str]) -> str:
    return process.stdout.readline().strip() or sys.exit(f"stopped early: {' '.join(process.args)}")


@contextmanager
def mocked_environment() -> Iterator[dict[str, str]]:
    """Start the mock, and give the environment variables for code that is to be measured."""
    with TemporaryDirectory() as home:
        own = {"HOME": home, "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")])}
        with _start(sys.executable, "server", environment=own) as server:
            yield {**quiet_environment(home, _answer(server)), "PYTHONPATH": str(ROOT)}


def _sample(worker: subprocess.Popen[str], work: str) -> float:
    print(work, file=worker.stdin, flush=True)
    return float(_answer(worker))


def _time_import(contender: Contender, statement: str, environment: dict[str, str]) -> float:
    # The guard loads `socket` before the clock starts. That head start goes to the peers alone.
    guard = "from benchmarks.harness.isolation import allow_only_the_mock; allow_only_the_mock()"
    lines = [
        "" if contender.name == "guardhook" else guard,
        "from time import process_time; started = process_time()",
        statement,
        "print(process_time() - started)",
    ]
    command = [contender.python, "-c", "\n".join(lines)]
    return float(subprocess.check_output(command, env=environment, cwd=environment["HOME"]))


def race(contenders: Iterable[Contender]) -> Costs:
    """Exits if any contender gives a wrong verdict."""
    samplers: dict[Case, Callable[[], float]] = {}
    with mocked_environment() as environment, ExitStack() as workers:
        for contender in contenders:
            print(f"Checking the verdicts of {contender.name}", file=sys.stderr)
            for providers in contender.providers:
                module = contender.name.replace("-", "_").replace(" ", "_")
                worker = _start(contender.python, "worker", module, providers, environment=environment)
                workers.enter_context(worker)
                for work in _answer(worker).split():
                    samplers[contender.name, work, providers] = partial(_sample, worker, work)
            for work, statement in contender.imports:
                samplers[contender.name, work, "none"] = partial(
                    _time_import, contender, statement, environment
                )

        print(f"Timing {len(samplers)} cases in {ROUNDS} rounds", file=sys.stderr)
        samples: dict[Case, list[float]] = {case: [] for case in samplers}
        spent: Counter[Case] = Counter()
        for done in range(ROUNDS):
            # By workload, so that the cases which are compared meet the same noise.
            for case in sorted(samplers, key=lambda case: case[1:]):
                if done < LEAST_ROUNDS or spent[case] < CASE_SECONDS:
                    started = monotonic()
                    samples[case].append(samplers[case]())
                    spent[case] += monotonic() - started
        return {case: _cost(case, samples[case]) for case in samples}


def _cost(case: Case, samples: list[float]) -> float:
    """The best sample, except for clients: one lucky sample would swamp a difference between two costs."""
    return median(samples) if case[1].startswith("client_") else min(samples)
