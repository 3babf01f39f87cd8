"""Waiting for background work, on request and at exit."""

from __future__ import annotations

import atexit
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from time import monotonic

from . import finalizers
from .hooks import flushable
from .settings import settings
from .telemetry.providers import installed_providers


def flush(timeout: float = 30.0) -> bool:
    """Wait for background checks, then flush the OpenTelemetry providers and the hooks.

    Returns false if `timeout` seconds were not enough. Nothing is cancelled: the work goes on.
    """
    deadline = monotonic() + timeout
    # Some time is kept back, so that a stuck check doesn't cost the results that did come in.
    done = finish_background(timeout - min(timeout / 5, 1.0))
    left = max(0.0, deadline - monotonic())
    flushes = [partial(provider.force_flush, int(left * 1000)) for provider in installed_providers()]
    flushes += [partial(hook.flush, left) for hook in list(flushable.values())]
    return _side_by_side(flushes, left) and done


def finish_background(timeout: float) -> bool:
    """Wait until every background check has run and been reported."""
    from concurrent.futures import wait

    deadline = monotonic() + timeout
    done = not wait(finalizers.deferred.copy(), timeout).not_done
    if "guardhook.background" in sys.modules:
        from .background import report_finished
        from .worker import worker

        done &= worker.drain(max(0.0, deadline - monotonic()))
        done &= _side_by_side([report_finished], deadline - monotonic())
    return done


def _side_by_side(tasks: Sequence[Callable[[], object]], timeout: float) -> bool:
    """Run tasks on threads, since exporters are free to ignore the time-out that they are given."""
    from concurrent.futures import wait

    from .threads import spawn

    futures = []
    for task in tasks:
        try:
            futures.append(spawn(task))
        except RuntimeError:  # Python 3.12 starts no threads at exit.
            with suppress(Exception):
                task()
    finished, unfinished = wait(futures, max(timeout, 0.05))
    return not unfinished and all(not f.exception() and f.result() is not False for f in finished)


@cache
def flush_at_exit() -> None:
    """Arrange, once, for background work to get `exit_timeout` seconds when the process ends."""
    allowance: list[float] = []

    def drain() -> None:
        started = monotonic()
        flush(max(0.0, settings.exit_timeout - sum(allowance)))
        allowance.append(monotonic() - started)

    # threading's hook runs before any provider's own exit handler shuts it down, and also in the
    # children of multiprocessing, which skip atexit. atexit catches what threads submit after that.
    with suppress(RuntimeError):
        threading._register_atexit(drain)  # type: ignore[attr-defined]
    atexit.register(drain)
