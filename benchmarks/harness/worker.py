"""One contender's process: `python -m benchmarks.harness.worker CONTENDER PROVIDERS`.

It checks its verdicts and prints its workloads' names. Then, for each name that it reads, it prints the
CPU seconds that one text took in a short sample.
"""

import io
import sys
import warnings
from functools import partial
from importlib import import_module
from statistics import median
from time import process_time

from .isolation import allow_only_the_mock
from .workloads import WORKLOADS, Job

SAMPLE_SECONDS = 0.02
PAIRED_TURNS = 3
WITH_PROVIDERS = ("decorator", "span")


def checked_jobs(contender: str, providers: str) -> dict[str, tuple[Job, int]]:
    """Each case's job and its number of texts. A wrong verdict ends the process."""
    cases = vars(import_module(f"benchmarks.contenders.{contender}"))
    jobs = {}
    for work in WORKLOADS if providers == "none" else WITH_PROVIDERS:
        if work in cases:
            passing, failing = WORKLOADS[work]()
            job = cases[work](passing)
            if job() != [True] * len(passing):
                sys.exit(f"{contender}, {work}: a good text did not pass")
            if failing and cases[work](failing)() != [False] * len(failing):
                sys.exit(f"{contender}, {work}: a bad text did not fail")
            jobs[work] = job, len(passing)
    return jobs


def sample(job: Job) -> float:
    runs, started = 0, process_time()
    while (spent := process_time() - started) < SAMPLE_SECONDS:
        job()
        runs += 1
    return spent / runs


def added(job: Job, bare: Job) -> float:
    """What a job costs over a bare one. They take turns, so that both meet the same noise."""

    def timed(which: Job) -> float:
        started = process_time()
        which()
        return process_time() - started

    return median((timed(job) - timed(bare) - timed(bare) + timed(job)) / 2 for _ in range(PAIRED_TURNS))


def main(contender: str, providers: str) -> None:
    allow_only_the_mock()
    # Some peers print as they work, or warn as they are imported.
    answer = partial(print, file=sys.stdout, flush=True)
    sys.stdout = io.StringIO()
    warnings.showwarning = lambda *_: None
    if providers != "none":
        from .telemetry import install

        recorded = install(providers)
    jobs = checked_jobs(contender, providers)
    if providers != "none" and not recorded():
        sys.exit(f"{contender} recorded nothing with the {providers} provider")
    answer(*jobs)
    for line in sys.stdin:
        job, count = jobs[work := line.strip()]
        is_guarded_client = work.startswith("client_") and work != "client_bare"
        answer((added(job, jobs["client_bare"][0]) if is_guarded_client else sample(job)) / count)


if __name__ == "__main__":
    main(*sys.argv[1:])
