"""Streams that the garbage collector finalises."""

import gc
import subprocess
import sys
import threading

import pytest

from guardhook import evaluate, flush
from guardhook.evals import OneLine
from guardhook.finalizers import MAX_BACKLOG


def leave_in_a_cycle(stream):
    next(stream)
    cycle = [stream]
    cycle.append(cycle)


@pytest.fixture
def manual_collection():
    gc.disable()
    yield
    gc.enable()


def test_a_collection_in_the_middle_of_setting_a_context_variable_crashes_nothing():
    program = """if True:
        import contextvars, gc, guardhook
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider

        trace.set_tracer_provider(TracerProvider())
        answer = guardhook.evaluate(lambda text: True)(lambda: iter("abc"))
        variables = [contextvars.ContextVar(str(number)) for number in range(30)]
        for turn in range(300):
            gc.disable()
            cycle = [answer()]
            next(cycle[0])
            cycle.append(cycle)
            del cycle
            gc.set_threshold(gc.get_count()[0] + 1 + turn % 7)
            gc.enable()
            tokens = [variable.set([turn]) for variable in variables]
            assert all(variable.get() == [turn] for variable in variables)
    """
    assert subprocess.run([sys.executable, "-X", "dev", "-c", program], timeout=60).returncode == 0


def test_one_collection_of_many_streams_takes_few_threads_and_leaves_a_bounded_backlog(
    spans, manual_collection
):
    release, heard, caller = threading.Event(), [], threading.current_thread()

    def hook(report):
        assert threading.current_thread() is caller or release.wait(20)
        heard.append(report)

    answer = evaluate(OneLine(), hooks=[hook])(lambda: iter("abc"))
    for _ in range(1000):
        leave_in_a_cycle(answer())
    threads = threading.active_count()
    gc.collect()
    assert (heard, spans.all) == ([], [])
    list(answer())
    assert threading.active_count() <= threads + 1
    assert len(heard) >= 1000 - MAX_BACKLOG
    release.set()
    assert flush()
    assert len(heard) == len(spans.all) == 1001
