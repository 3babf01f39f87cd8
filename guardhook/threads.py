"""Daemon threads for checks that wait.

`ThreadPoolExecutor` will not do: it does not survive `fork`, and one stuck task keeps the
interpreter from exiting.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

IDLE_SECONDS = 10.0

# The inboxes of idle threads. `list.pop` and `list.remove` are atomic, so no lock is needed.
_idle: list[SimpleQueue[Callable[[], None]]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def spawn(function: Callable[..., T], /, *args: Any) -> Future[T]:
    """Start `function(*args)` now, on an idle thread or a new one, with the caller's context.

    Nothing queues here, so tasks that wait on other tasks cannot deadlock. Callers bound how many
    they start.
    """
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    context = copy_context()

    def task() -> None:
        try:
            future.set_result(context.run(function, *args))
        except BaseException as error:
            future.set_exception(error)

    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), name="guardhook", daemon=True).start()
    inbox.put(task)
    return future


def _serve(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        try:
            inbox.get(timeout=IDLE_SECONDS)()
        except Empty:
            try:
                _idle.remove(inbox)
            except ValueError:
                continue  # Claimed just now: a task is on its way.
            return
        _idle.append(inbox)
