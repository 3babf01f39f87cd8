"""A model call made inside a policy's own check or hook is not checked by that policy again."""

from __future__ import annotations

from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .policy import Policy

exemptions: ContextVar[tuple[Exemption, ...]] = ContextVar("guardhook.exemptions", default=())


class Exemption:
    """Holds for the length of its `with` block, also in tasks and threads that were started there."""

    __slots__ = ("_token", "policies")

    def __init__(self, *policies: Policy) -> None:
        self.policies = policies

    def __enter__(self) -> None:
        self._token = exemptions.set((*[each for each in exemptions.get() if each.policies], self))

    def __exit__(self, *exception: object) -> None:
        self.policies = ()  # A task that outlives the block is guarded from here on.
        try:
            exemptions.reset(self._token)
        except ValueError:  # An abandoned coroutine, closed from another context.
            return


def exempt_policies() -> list[Policy]:
    return [policy for exemption in exemptions.get() for policy in exemption.policies]
