"""Keeping locks out of the garbage collector.

An abandoned stream may be finalised at any allocation, even one made under a lock that recording
its report would take again. Such work goes to another thread.
"""

from __future__ import annotations

import gc
from collections.abc import Callable
from threading import get_ident
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from concurrent.futures import Future

deferred: set[Future[None]] = set()
_collecting_thread: int | None = None


def watch_collector() -> None:
    if _on_collection not in gc.callbacks:
        gc.callbacks.append(_on_collection)


def collecting() -> bool:
    return _collecting_thread is not None and _collecting_thread == get_ident()


def defer(function: Callable[..., None], *args: Any) -> None:
    from .threads import spawn

    try:
        future = spawn(function, *args)
    except RuntimeError:  # The interpreter is exiting, and starts no threads.
        return
    deferred.add(future)
    future.add_done_callback(deferred.discard)


def _on_collection(phase: str, info: object) -> None:
    global _collecting_thread
    _collecting_thread = get_ident() if phase == "start" else None
