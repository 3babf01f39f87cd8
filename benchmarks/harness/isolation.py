"""Keeps measured code from calling home: telemetry off, a scratch HOME, and no address but the mock's."""

import os
import socket
import sys
from collections.abc import Callable

MOCK_HOST = "127.0.0.1"


def quiet_environment(home: str, mock_url: str) -> dict[str, str]:
    """A whole environment, so that no real key, proxy or exporter setting is inherited."""
    with open(os.path.join(home, ".guardrailsrc"), "w") as settings:
        settings.write("enable_metrics=false\n")
    return {
        "PATH": os.environ["PATH"],
        "HOME": home,
        "PYTHONHASHSEED": "0",
        "MOCK_URL": mock_url,
        "API_BASE_URL": mock_url,
        "OPENAI_BASE_URL": f"{mock_url}/v1",
        "OPIK_URL_OVERRIDE": mock_url,
        "OPENAI_API_KEY": "dummy",
        "ANONYMIZED_TELEMETRY": "False",
        "AWS_EC2_METADATA_DISABLED": "true",
        "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "OPIK_ANALYTICS_ENABLE": "false",
        "OPIK_SENTRY_ENABLE": "false",
        "RAGAS_DO_NOT_TRACK": "true",
    }


def allow_only_the_mock() -> None:
    """Refuse every other connection and every name look-up, for the rest of this process.

    It covers Python's `socket` module, not native code with sockets of its own. An audit hook would
    cover no more, and would slow the libraries that raise many audit events.
    """
    mock = (MOCK_HOST, int(os.environ["MOCK_URL"].rpartition(":")[2]))
    for method in ("connect", "connect_ex", "sendto"):
        _restrict(socket.socket, method, lambda *args: args[-1] == mock)
    _restrict(socket.socket, "sendmsg", lambda *args: len(args) < 5)  # The fifth is an address.
    for look_up in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
        _restrict(socket, look_up, lambda host=None, *_: host in (MOCK_HOST, MOCK_HOST.encode()))
    for reverse_look_up in ("gethostbyaddr", "getnameinfo"):
        _restrict(socket, reverse_look_up, lambda *_: False)


def _restrict(owner: object, name: str, allows: Callable[..., bool]) -> None:
    original = getattr(owner, name)

    def restricted(*args: object, **kwargs: object) -> object:
        if allows(*args):
            return original(*args, **kwargs)
        message = f"the benchmark refused {name}{args}"
        print(message, file=sys.stderr)  # Telemetry code swallows its errors.
        raise PermissionError(message)

    setattr(owner, name, restricted)
