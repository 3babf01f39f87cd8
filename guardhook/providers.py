"""The one place where the core reaches the integrations."""

from functools import cache
from importlib import import_module
from typing import Any


@cache
def integrations() -> Any:
    return import_module("guardhook.integrations")
