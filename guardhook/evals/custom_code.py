"""A verdict from Python source, which runs in a sandbox unless it is trusted."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from ..arguments import flag, nonempty_string, seconds, whole_number
from ..extras import require
from ..matching.json_text import as_text, parse
from ..result import CheckError, Result
from .base import EVERY_FIELD, Evaluator, Fields
from .function import FunctionCheck

_SURROGATE = re.compile(r"[\ud800-\udfff]")


class CustomCodeEval(Evaluator):
    """Passes when `main(**kwargs)` in `code` returns true. `kwargs` has `text` and the fields.

    The sandbox allows `timeout` seconds and `max_memory` bytes, and no files, environment or
    network. `trusted=True` runs ordinary Python in this process, with no limits.
    """

    needs = frozenset({EVERY_FIELD})
    code: str
    trusted: bool
    timeout: float
    max_memory: int

    def __init__(
        self,
        code: str,
        display_name: str | None = None,
        *,
        trusted: bool = False,
        timeout: float = 1.0,
        max_memory: int = 256_000_000,
    ) -> None:
        super().__init__(
            display_name,
            code=_source(code),
            trusted=flag("trusted", trusted),
            timeout=seconds("timeout", timeout),
            max_memory=whole_number("max_memory", max_memory, minimum=1),
        )
        self.waits = not trusted  # The sandbox is another process.
        main: Callable[..., Any]
        if trusted:
            namespace: dict[str, Any] = {"__name__": "custom_code"}
            exec(compile(code, "<custom code>", "exec", dont_inherit=True), namespace)
            main = namespace["main"]
        else:
            require("pydantic_monty", "sandbox")
            main = partial(_run_in_sandbox, code, timeout, max_memory)
        self._function = FunctionCheck(lambda text, /, **fields: main(text=text, **fields))

    def check(self, text: str, fields: Fields) -> Result:
        result = self._function.check(text, fields)
        return self.passed if result is self._function.passed else replace(result, name=self.name)


def _source(code: str) -> str:
    try:
        statements = ast.parse(nonempty_string("code", code)).body
    except SyntaxError as error:
        problem = f"code must be valid Python: {error.msg} on line {error.lineno}"
    else:
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in statements):
            return code
        problem = "code must define a function main(**kwargs) at its top level"
    raise ValueError(problem)


def _run_in_sandbox(code: str, timeout: float, max_memory: int, /, text: str, **fields: Any) -> Any:
    import pydantic_monty as monty

    kwargs = {"text": _SURROGATE.sub("\ufffd", text)}
    for name, value in fields.items():
        with suppress(CheckError):  # Only plain data crosses: never a live object of the application's.
            (kwargs[name],) = parse(_SURROGATE.sub("\ufffd", as_text(name, [value])))
    limits: monty.ResourceLimits = {"max_feed_duration_secs": timeout, "max_memory": max_memory}
    try:
        with _workers(os.getpid()).checkout(limits=limits, os_policy={"sleep": "zero"}) as session:
            return session.feed_run(
                f"{code}\nmain(**_kwargs)", inputs={"_kwargs": kwargs}, print_callback=lambda *printed: None
            )
    except monty.MontyCrashedError as error:
        kind = "TimeoutError" if error.timed_out else "a crash"
    except monty.MontyError as error:
        kind = type(error.exception()).__name__
    limit = {
        "TimeoutError": f" (limit: {timeout:g} seconds)",
        "MemoryError": f" (limit: {max_memory:,} bytes)",
    }
    raise CheckError(f"the code ended with {kind}{limit.get(kind, '')}")


@cache
def _workers(process: int) -> Any:
    """A pool for each process, since a forked child must neither use nor close its parent's."""
    import pydantic_monty

    return pydantic_monty.Monty().__enter__()
