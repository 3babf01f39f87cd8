"""`wrap`: a policy on every call that an SDK client makes."""

from __future__ import annotations

from typing import TypeVar, Unpack

from .arguments import flag
from .policy import Checks, Policy, PolicyOptions, policy_from
from .providers import integrations

Client = TypeVar("Client")


def wrap(
    client: Client, *observe: Policy | Checks, allow_unchecked: bool = False, **options: Unpack[PolicyOptions]
) -> Client:
    """Guard `client` in place, and return it. Takes a `Policy`, or the arguments of one.

    Copies of the client inherit the policy. On a client with a guard, a route whose text guardhook
    cannot read raises `UncheckedRouteError`, unless `allow_unchecked` is set.
    """
    integrations().guard_client(
        client, policy_from(observe, options), flag("allow_unchecked", allow_unchecked)
    )
    return client


class UncheckedRouteError(RuntimeError):
    """A guarded client was asked for model text by a route that guardhook cannot read."""

    @classmethod
    def at(cls, route: str) -> UncheckedRouteError:
        return cls(
            f"guardhook cannot check the model text on {route}, and this client has a guard: "
            "use a client that is not wrapped, or pass allow_unchecked=True to wrap()"
        )
